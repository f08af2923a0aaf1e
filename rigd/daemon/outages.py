"""Stretches without frames, so that "not observed" never reads as "no snow"."""

from rigd.daemon.clock import LONGEST_BREAK_US, ClockCheck
from rigd.store.batch import Batch, Outage

NOT_RUNNING = "rigd was not running"
UNEXPLAINED = "no frames came, or the clock was set forward"


class OutageLog:
    """An outage is written while it lasts, so that it is on record even if the daemon is killed."""

    def __init__(self, started_us: int, longest_gap_us: int | None, clock: ClockCheck) -> None:
        self._last_frame_us = started_us
        self._longest_gap_us, self._clock = longest_gap_us, clock
        self._reason: str | None = None

    def log_start(self, batch: Batch, started_us: int) -> None:
        """Log the time since the last run. By a doubtful clock its length is unknown: 1 µs."""
        if self._longest_gap_us is None:  # the frames have waited
            return
        since_us = started_us - 1 if self._clock.doubts(started_us) else self._clock.last_trusted_us
        if since_us is not None:
            batch.outages[since_us] = Outage(since_us, started_us, NOT_RUNNING)

    def begin(self, reason: str) -> None:
        """Open an outage at the last frame. One that is open keeps its first reason."""
        self._reason = self._reason or reason

    def extend(self, batch: Batch, until_us: int) -> None:
        """Put the open outage, if there is one, in the batch as lasting until `until_us`."""
        self._follow_clock(until_us)
        if self._reason:
            start_us = self._last_frame_us
            batch.outages[start_us] = Outage(start_us, max(start_us, until_us), self._reason)

    def end(self, batch: Batch, time_us: int) -> None:
        """Close any outage: the camera was working at `time_us`."""
        self._follow_clock(time_us)
        if self._longest_gap_us and time_us - self._last_frame_us > self._longest_gap_us:
            self.begin(UNEXPLAINED)
        self.extend(batch, time_us)
        self._last_frame_us, self._reason = time_us, None

    def _follow_clock(self, time_us: int) -> None:
        """An outage from 1970 to now, or from now to 2036, would cover winters that were seen."""
        was_doubted, is_doubted = map(self._clock.doubts, (self._last_frame_us, time_us))
        if was_doubted and not is_doubted:
            self._last_frame_us = self._clock.last_trusted_us or time_us
        elif is_doubted > was_doubted or abs(time_us - self._last_frame_us) > LONGEST_BREAK_US:
            self._last_frame_us = time_us
