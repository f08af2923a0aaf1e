"""A radar's reflectivity at the site, from dBZ to mm⁶ m⁻³."""

import re

import numpy as np

from rigd.errors import RigdError
from rigd.instruments.files import read_files
from rigd.instruments.intervals import intervals, to_series
from rigd.instruments.readings import Readings
from rigd.instruments.source import Source

LOWEST_DBZ, HIGHEST_DBZ = -90, 80

_OTHER_UNIT = re.compile(r"(?<![a-z])mm(?![a-z])|\bm[ /]s\b", re.IGNORECASE)


def read_radar(source: Source) -> Readings:
    readings = read_files(source)
    dbz = readings.values
    too_high = dbz[dbz > HIGHEST_DBZ]
    # One value over and over is a mark for "no data"; many different ones are linear Z.
    stated = "dbz" in readings.unit.lower()
    if len(np.unique(too_high)) > 3 + 0.01 * len(dbz) * stated or (
        not stated and _OTHER_UNIT.search(readings.unit)
    ):
        raise RigdError(
            f"the radar's {readings.name!r} is not in dBZ: check {source.option('column')},"
            " or convert Z to 10 log10 Z"
        )
    z = 10 ** (np.where((dbz > LOWEST_DBZ) & (dbz <= HIGHEST_DBZ), dbz, np.nan) / 10)
    return to_series(*intervals(readings, source), z, readings, source, "dBZ")
