"""Whether the system clock can be believed. An offline PC may boot in 1970, or in 2036."""

from contextlib import suppress
from pathlib import Path

from rigd.records import Trouble
from rigd.store.batch import Batch
from rigd.store.database import DamagedError, Database
from rigd.store.runs import last_trusted_frame_us
from rigd.times import DAY_US, MINUTE_US, format_time, now_us, parse_time

YEAR_US = 365 * DAY_US
EARLIEST_CAMERA_US = parse_time("2020-01-01")
EARLIEST_FILE_US = parse_time("2001-01-02")  # clocks that are reset start at 1970, 1980 or 2000
LONGEST_BREAK_US = 2 * YEAR_US  # between the frames of one database
LONGEST_INSTALLED_US = 5 * YEAR_US  # before the first frame of a new one


class ClockCheck:
    """A time is doubtful if it is before frames of earlier runs, or implausibly long after them."""

    def __init__(self, earliest_us: int, latest_us: int, last_trusted_us: int | None) -> None:
        self._earliest_us, self._latest_us = earliest_us, latest_us
        self.last_trusted_us = last_trusted_us
        self.warning: str | None = None  # about the latest frames

    @classmethod
    def of_camera(cls, database: Database) -> "ClockCheck":
        """For frames that are timed by this machine's clock as they come."""
        # Release 0.1.0 marked nothing, so its runs may be anywhere.
        plausible_us = EARLIEST_CAMERA_US, max(now_us(), _installed_us()) + LONGEST_BREAK_US
        with suppress(DamagedError):  # the writer deals with that
            if last_us := last_trusted_frame_us(database, *plausible_us):
                return cls(last_us, last_us + LONGEST_BREAK_US, last_us)
        return cls(EARLIEST_CAMERA_US, _installed_us() + LONGEST_INSTALLED_US, None)

    @classmethod
    def of_files(cls) -> "ClockCheck":
        """For frames that bring their own times, which may be of any past winter."""
        return cls(EARLIEST_FILE_US, max(now_us(), _installed_us()) + LONGEST_BREAK_US, None)

    def doubts(self, time_us: int) -> bool:
        return not self._earliest_us <= time_us <= self._latest_us

    def mark(self, batch: Batch) -> None:
        """Flag the batch's minutes whose time is doubtful."""
        for minute in batch.minutes.values():
            if self.doubts(minute.first_us):
                minute.troubles |= Trouble.DOUBTFUL_CLOCK
                self.warning = self.warning or self._warning(minute.first_us)
            else:
                self.last_trusted_us, self.warning = minute.last_us, None
                self._latest_us = max(self._latest_us, minute.last_us + LONGEST_BREAK_US)

    def _warning(self, time_us: int) -> str:
        stored = (
            self.last_trusted_us and f", after frames of {_to_the_minute(self.last_trusted_us)}"
        )
        cure = "set it or, if it is right, start a new database"
        return f"the clock is doubtful, at {_to_the_minute(time_us)}{stored or ''}: {cure}"


def _installed_us() -> int:
    """When rigd was installed: a time that has certainly come."""
    return max(Path(__file__).stat().st_ctime_ns // 1000, EARLIEST_CAMERA_US)


def _to_the_minute(time_us: int) -> str:
    return format_time(time_us - time_us % MINUTE_US)
