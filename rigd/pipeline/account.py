"""The account of frames: each is analysed, unusable or dropped, and stands for a span of time."""

import logging
import statistics
from collections import deque
from dataclasses import dataclass

from rigd.records import Frame, UnreadableFrame
from rigd.store.batch import Batch, Minute
from rigd.times import SECOND_US

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Totals:
    analysed: int = 0
    unusable: int = 0
    dropped: int = 0
    sightings: int = 0

    def __str__(self) -> str:
        return (
            f"{self.analysed} frames analysed, {self.unusable} unusable and {self.dropped} dropped,"
            f" with {self.sightings} sightings"
        )


class Account:
    """Counts frames into the minutes of a batch, and into the run's totals."""

    def __init__(self, fps: float) -> None:
        self.totals = Totals()
        self.unusable_because: str | None = None  # of the latest frame
        self._periods_us: deque[float] = deque([SECOND_US / max(fps, 1)], maxlen=5)
        self._previous_us: int | None = None

    def count(self, batch: Batch, frame: Frame | UnreadableFrame, unusable: str | None) -> None:
        """Count a frame as analysed or, with a reason, as unusable."""
        minute = self.count_dropped(batch, frame.dropped_before, frame.time_us)
        period_us = self._period_us(frame)
        if unusable is None:
            assert isinstance(frame, Frame)
            minute.height, minute.width = frame.pixels.shape
            minute.frames += 1
            minute.clear_share_sum += 1
            minute.observed_us += period_us
            self.totals.analysed += 1
        else:
            minute.unusable += 1
            self.totals.unusable += 1
            if unusable != self.unusable_because:
                log.warning("%s is unusable: %s", frame.file or "a frame", unusable)
        self.unusable_because = unusable
        if frame.file is not None:
            batch.files.append(frame.file)

    def count_dropped(self, batch: Batch, count: int, time_us: int) -> Minute:
        minute = batch.minute(time_us)
        minute.dropped += count
        self.totals.dropped += count
        return minute

    def _period_us(self, frame: Frame | UnreadableFrame) -> int:
        """The time that a frame stands for: the usual time between frames, up to a second."""
        previous_us, self._previous_us = self._previous_us, frame.time_us
        if previous_us is None or frame.time_us <= previous_us:
            return round(statistics.median(self._periods_us))
        period_us = min((frame.time_us - previous_us) / (1 + frame.dropped_before), SECOND_US)
        self._periods_us.append(period_us)
        usual_us = statistics.median_low(self._periods_us)
        return round(period_us if period_us < 3 * usual_us else usual_us)
