"""Stretches without frames, so that "not observed" never reads as "no snow"."""

from rigd.store.batch import Batch, Outage

NOT_RUNNING = "rigd was not running"
UNEXPLAINED = "no frames came, or the clock was set forward"


class OutageLog:
    """An outage is written while it lasts, so that it is on record even if the daemon is killed."""

    def __init__(self, started_us: int, longest_gap_us: int | None) -> None:
        self._last_frame_us = started_us
        self._longest_gap_us = longest_gap_us
        self._reason: str | None = None

    def begin(self, reason: str) -> None:
        """Open an outage at the last frame. One that is open keeps its first reason."""
        self._reason = self._reason or reason

    def extend(self, batch: Batch, until_us: int) -> None:
        """Put the open outage, if there is one, in the batch as lasting until `until_us`."""
        if self._reason:
            start_us = self._last_frame_us
            batch.outages[start_us] = Outage(start_us, max(start_us, until_us), self._reason)

    def end(self, batch: Batch, time_us: int) -> None:
        """Close any outage: the camera was working at `time_us`."""
        if self._longest_gap_us and time_us - self._last_frame_us > self._longest_gap_us:
            self.begin(UNEXPLAINED)
        self.extend(batch, time_us)
        self._last_frame_us, self._reason = time_us, None
