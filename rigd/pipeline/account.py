"""The account of frames: each is analysed, repeated, unusable or dropped, and stands for a time."""

import logging
import statistics
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from rigd.records import Frame, Trouble, UnreadableFrame
from rigd.store.batch import Batch, Minute
from rigd.times import SECOND_US
from rigd.vision.troubles import Unusable, advice
from rigd.vision.view import View

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Totals:
    analysed: int = 0
    unusable: int = 0
    dropped: int = 0
    repeated: int = 0
    sightings: int = 0

    def __str__(self) -> str:
        return (
            f"{self.analysed} frames analysed, {self.unusable} unusable and {self.dropped} dropped,"
            f" with {self.sightings} sightings"
        ) + (f" ({self.repeated} more frames were repeats)" if self.repeated else "")


class Account:
    """Counts frames into the minutes of a batch, and into the run's totals."""

    def __init__(self, fps: float) -> None:
        self.totals = Totals()
        self.unusable: Unusable | None = None  # why the latest frame was
        self.noted = Trouble(0)  # all that frames were used in spite of
        self.warn: Callable[[str], None] = log.warning
        self._periods_us: deque[float] = deque([SECOND_US / max(fps, 1)], maxlen=5)
        self._previous_us: int | None = None

    def count_analysed(self, batch: Batch, frame: Frame, view: View) -> None:
        minute, period_us = self._enter(batch, frame)
        minute.height, minute.width = frame.pixels.shape
        minute.frames += 1
        minute.observed_us += period_us
        minute.clear_share_sum += view.visibility.clear_share if view.visibility else 0
        self._note(minute, view.troubles)
        self.totals.analysed += 1
        self.unusable = None

    def count_repeat(self, batch: Batch, frame: Frame) -> None:
        """A repeat shows nothing new, but the frame that it repeats stands for its time too."""
        if self.unusable:
            self.count_unusable(batch, frame, self.unusable)
            return
        minute, period_us = self._enter(batch, frame)
        minute.observed_us += period_us * (minute.frames > 0)
        self._note(minute, Trouble.REPEATS)
        self.totals.repeated += 1

    def count_unusable(self, batch: Batch, frame: Frame | UnreadableFrame, why: Unusable) -> None:
        minute, _ = self._enter(batch, frame)
        minute.unusable += 1
        minute.troubles |= why.trouble.value
        self.totals.unusable += 1
        if str(why) != str(self.unusable):
            self.warn(f"{frame.file or 'a frame'} is unusable: {why}")
        self.unusable = why

    def count_dropped(self, batch: Batch, count: int, time_us: int) -> Minute:
        minute = batch.minute(time_us)
        minute.dropped += count
        self.totals.dropped += count
        return minute

    def _enter(self, batch: Batch, frame: Frame | UnreadableFrame) -> tuple[Minute, int]:
        if frame.file is not None:
            batch.files.append(frame.file)
        minute = self.count_dropped(batch, frame.dropped_before, frame.time_us)
        return minute, self._period_us(frame)

    def _note(self, minute: Minute, troubles: Trouble) -> None:
        """Record what a frame was used in spite of, and log each kind once."""
        minute.troubles |= troubles.value
        if troubles not in self.noted:
            for line in advice(troubles & ~self.noted):
                self.warn(line)
            self.noted |= troubles

    def _period_us(self, frame: Frame | UnreadableFrame) -> int:
        """The time that a frame stands for: the usual time between frames, up to a second."""
        previous_us, self._previous_us = self._previous_us, frame.time_us
        if previous_us is None or frame.time_us <= previous_us:
            return round(statistics.median(self._periods_us))
        period_us = min((frame.time_us - previous_us) / (1 + frame.dropped_before), SECOND_US)
        self._periods_us.append(period_us)
        usual_us = statistics.median_low(self._periods_us)
        return round(period_us if period_us < 3 * usual_us else usual_us)
