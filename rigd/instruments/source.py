"""What a user says about a file, and what is read from it."""

from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rigd.records import Floats

Times = NDArray[np.int64]
Stamp = Literal["start", "middle", "end"]
DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True)
class Source:
    """One instrument's files. What is left as None is taken from them, or asked for."""

    role: Literal["gauge", "radar"]
    paths: tuple[Path, ...]
    column: str | None = None
    time_column: str | None = None
    timezone: tzinfo | None = None  # wins over a header, though not over an offset in the cell
    default_timezone: tzinfo | None = None  # where nothing else names one
    date_order: DateOrder | None = None
    stamp: Stamp | None = None
    range_m: float | None = None

    def option(self, name: str) -> str:
        """The command-line option that a message should name."""
        return f"--{self.role}-{name}"


@dataclass(frozen=True)
class Readings:
    """One column against its time stamps. NaN is a reading that is missing."""

    time_us: Times
    values: Floats
    name: str
    unit: str = ""  # any text in which the file may state it
    stamp: Stamp = "end"
    clock: str = "UTC"  # how the stamps were understood, for the user to check
    skipped_rows: int = 0


@dataclass(frozen=True)
class Series:
    """Means over intervals that are in order and do not overlap. Time between them is unknown."""

    start_us: Times
    end_us: Times
    values: Floats
    account: str  # what was read and how, in a line

    @property
    def step_us(self) -> int:
        """The length of interval in which the series covers most of its time."""
        lengths = np.sort(self.end_us - self.start_us)
        return int(lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)])

    def means(self, edges_us: Times, min_cover: float) -> Floats:
        """The mean between each two edges; NaN where less than `min_cover` of it is known."""
        knots = np.c_[self.start_us, self.end_us].ravel() - edges_us[0]

        def between_edges(amounts: Floats) -> Floats:
            running = np.r_[0, np.cumsum(amounts)]
            at_knots = np.c_[running[:-1], running[1:]].ravel()
            return np.asarray(np.diff(np.interp(edges_us - edges_us[0], knots, at_knots)))

        lengths = (self.end_us - self.start_us).astype(float)
        known = between_edges(lengths)
        enough = known >= min_cover * np.diff(edges_us) - 1
        return between_edges(lengths * self.values) / np.where(enough, known, np.nan)
