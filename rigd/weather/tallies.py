"""Sightings rolled up by the minute: what the store hands to events, series and plots.

Wherever a class is a number or an axis, it follows the order of labels.COUNTED_AS.
"""

from dataclasses import dataclass

import numpy as np

from rigd.classes import COUNTED_AS, GRAUPEL, SNOWFLAKE, UNCLASSIFIED
from rigd.records import Floats, Integers, Records

SNOWFLAKE_KIND, GRAUPEL_KIND, UNCLASSIFIED_KIND = map(
    COUNTED_AS.index, (SNOWFLAKE, GRAUPEL, UNCLASSIFIED)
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
        ("particles", "i8", len(COUNTED_AS)),  # tracks that began in this minute
        ("sightings", "i8", len(COUNTED_AS)),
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


@dataclass(frozen=True, slots=True)
class Tallies:
    """The minutes that have sightings, in order, with their size spectra."""

    minutes: Records  # of TALLY
    cells: Records  # of CELL
    cell_minute: Integers  # each cell's row in `minutes`

    def by_class(self, values: Floats) -> Floats:
        """Sum one value a cell into an array indexed [minute, class]."""
        slots = self.cell_minute * len(COUNTED_AS) + self.cells["kind"]
        sums = np.bincount(slots, values, len(self.minutes) * len(COUNTED_AS))
        return sums.reshape(-1, len(COUNTED_AS)).astype(float)
