"""Sightings rolled up by the minute: what the store hands to events, series and plots.

Wherever a class is a number or an axis, it follows the order of classes.COUNTED_AS.
"""

import zlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rigd.classes import COUNTED_AS, GRAUPEL, SNOWFLAKE, UNCLASSIFIED, Flag
from rigd.records import Floats, Integers, Records
from rigd.weather.tracks import Tracked

SNOWFLAKE_KIND, GRAUPEL_KIND, UNCLASSIFIED_KIND = map(
    COUNTED_AS.index, (SNOWFLAKE, GRAUPEL, UNCLASSIFIED)
)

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


# Tallies that were stored with other classes, bins or fields are made again.
LAYOUT = zlib.crc32(repr((TALLY.descr, CELL.descr, SIZE_EDGES_MM.tolist())).encode())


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


def tally(
    tracked: Tracked,
    counted: NDArray[np.bool_],
    inside: NDArray[np.bool_],
    time_us: int,
    frames: int,
) -> tuple[Records, Records]:
    """One minute's TALLY and its CELLs, from the sightings that are `inside` it and `counted`."""
    sightings, kind = tracked.sightings[counted], tracked.kind[tracked.track[counted]]
    seen_us = tracked.sightings["time_us"][counted if counted.any() else inside]
    particles = np.bincount(kind[sightings["step"] == 0], minlength=len(COUNTED_AS))
    seen = np.bincount(kind, minlength=len(COUNTED_AS))
    totals = time_us, seen_us[0], seen_us[-1], particles, seen, inside.sum() - counted.sum()
    whole = sightings["flags"] & Flag.CUT == 0
    concentration_m3 = 1 / (sightings["volume_m3"][whole] * frames)
    cells = _cells(kind[whole], sightings["max_dimension_mm"][whole], concentration_m3)
    return np.array(totals, TALLY), cells


def _cells(kind: Integers, size_mm: Floats, concentration_m3: Floats) -> Records:
    # The nudge keeps a size of whole pixels, which lies on an edge, from rounding either way.
    size_bin = np.searchsorted(SIZE_EDGES_MM[1:-1], size_mm + 1e-9)
    slot = kind * SIZE_BINS + size_bin
    sightings = np.bincount(slot)
    used = np.flatnonzero(sightings)
    cells = np.empty(len(used), CELL)
    cells["kind"], cells["bin"] = np.divmod(used, SIZE_BINS)
    cells["sightings"] = sightings[used]
    cells["concentration_m3"] = total = np.bincount(slot, concentration_m3)[used]
    cells["size_mm"] = np.bincount(slot, concentration_m3 * size_mm)[used] / total
    return cells
