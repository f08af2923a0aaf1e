"""Sightings rolled up by the minute: what the store hands to events, series and plots.

Wherever a class is a number or an axis, it follows the order of labels.CLASSES.
"""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigd.errors import RigdError
from rigd.labels import CLASSES, GRAUPEL, SNOWFLAKE, UNCLASSIFIED
from rigd.times import MINUTE_US, parse_time

Records = NDArray[np.void]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

SNOWFLAKE_KIND, GRAUPEL_KIND, UNCLASSIFIED_KIND = map(
    CLASSES.index, (SNOWFLAKE, GRAUPEL, UNCLASSIFIED)
)

# Stored cells name their bin by number, so a change here needs a migration that re-tallies.
SIZE_EDGES_MM = np.r_[0:50:2, 50:100:5, 100:200:10, 200:300:20, 300:500:50, 500, 1000, 2000] / 10
SIZE_BINS = len(SIZE_EDGES_MM) - 1

COVERAGE = np.dtype(
    [(name, "i8") for name in ("time_us", "first_us", "last_us", "frames", "observed_us")]
)
TALLY = np.dtype(
    [
        ("time_us", "i8"),
        ("first_us", "i8"),  # of the sightings
        ("last_us", "i8"),
        ("particles", "i8", len(CLASSES)),  # tracks that began in this minute
        ("sightings", "i8", len(CLASSES)),
        ("overlapped", "i8"),  # sightings left out, as an earlier run covers their time
    ]
)
# The whole sightings of one minute, class and size bin. Their mean size lets any mass law be
# applied afterwards.
CELL = np.dtype(
    [
        ("kind", "u1"),
        ("bin", "u1"),
        ("sightings", "<u4"),
        ("concentration_m3", "<f4"),
        ("size_mm", "<f4"),
    ]
)


class Span(NamedTuple):
    """From one time up to, but without, another. By default, all time."""

    since_us: int = -(2**62)
    until_us: int = 2**62

    def whole_minutes(self) -> "Span":
        """Widened to the edges of the minutes that it touches.

        >>> Span(61_000_000, 120_000_001).whole_minutes()
        Span(since_us=60000000, until_us=180000000)
        """
        return Span(
            self.since_us - self.since_us % MINUTE_US, self.until_us + -self.until_us % MINUTE_US
        )

    def within(self, other: "Span") -> "Span":
        return Span(max(self.since_us, other.since_us), min(self.until_us, other.until_us))

    def holds(self, times_us: Integers) -> NDArray[np.bool_]:
        return (times_us >= self.since_us) & (times_us < self.until_us)


ALL_TIME = Span()


def span_between(since: str | None, until: str | None, timezone: tzinfo = UTC) -> Span:
    """From times as a user writes them; either end may be left open."""
    span = Span(
        ALL_TIME.since_us if since is None else parse_time(since, timezone),
        ALL_TIME.until_us if until is None else parse_time(until, timezone),
    )
    if span.since_us >= span.until_us:
        raise RigdError(f"there is no time from {since} until {until}: put the earlier one first")
    return span


@dataclass(frozen=True, slots=True)
class Tallies:
    """The minutes that have sightings, in order, with their size spectra."""

    minutes: Records  # of TALLY
    cells: Records  # of CELL
    cell_minute: Integers  # each cell's row in `minutes`

    def by_class(self, values: Floats) -> Floats:
        """Sum one value a cell into an array indexed [minute, class]."""
        slots = self.cell_minute * len(CLASSES) + self.cells["kind"]
        sums = np.bincount(slots, values, len(self.minutes) * len(CLASSES))
        return sums.reshape(-1, len(CLASSES)).astype(float)
