"""A radar's reflectivity at the site, in mm⁶ m⁻³."""

import re

import numpy as np

from rigd.errors import RigdError
from rigd.instruments.files import read_files
from rigd.instruments.quantities import PRECIPITATION, REFLECTIVITY, TEMPERATURE, WIND
from rigd.instruments.readings import Readings
from rigd.instruments.series import Series
from rigd.instruments.source import Source
from rigd.records import Floats

LOWEST_DBZ, HIGHEST_DBZ = -90, 80
PARSIVEL_NO_ECHO = -9.999


def read_radar(source: Source) -> Readings:
    """Z is 0 where the radar looked and had no echo."""
    series = read_files(source, REFLECTIVITY)
    values = series.measured()
    if not source.unit:
        _require_reflectivity(series, values)
    marks: list[str | float] = ["empty"] if series.format.empty_is_no_echo else []
    if series.unit.base == "Z":
        z, read_as = np.where(values > -1, np.maximum(values, 0), np.nan), "linear Z"
    else:
        values[values <= LOWEST_DBZ] = np.nan
        z, read_as = 10 ** (np.minimum(values, 2 * HIGHEST_DBZ) / 10), "dBZ"
        # A weak lowest value that recurs, as no measurement does, stands for no echo.
        lowest = np.fmin.reduce(values, initial=0)
        floor = np.sum(values == lowest) > max(2, 0.05 * len(values))
        marks += [PARSIVEL_NO_ECHO, lowest] if floor else [PARSIVEL_NO_ECHO]
    no_echo = series.is_among(source.no_echo or marks) | np.isneginf(series.values)
    z[no_echo & ~series.is_among(source.missing)] = 0
    z[z > 10 ** (HIGHEST_DBZ / 10)] = np.nan
    read_as += f", {np.sum(z == 0)} with no echo" if np.any(z == 0) else ""
    if np.mean(np.isnan(z)) > 0.1 and not source.missing:
        read_as += " (if its missing values mean no echo, give --radar-no-echo empty or their mark)"
    return series.once_each(z).readings(read_as)


def _require_reflectivity(series: Series, values: Floats) -> None:
    """Refuse a column whose heading or values do not suit the unit that it would be read in."""
    name, stated = series.column.name, bool(series.unit.written)
    bracketed = re.search(r"\[(?!-?\]|1\]|db\])", name, re.IGNORECASE)
    decibels = series.column.says("db") and not re.search(REFLECTIVITY.named, name, re.IGNORECASE)
    others = any(other.unit_in(name) for other in (PRECIPITATION, TEMPERATURE, WIND))
    foreign = re.search(REFLECTIVITY.unlike, name, re.IGNORECASE)
    # One value over and over is a mark for "no data"; many different ones are another unit.
    beyond = values < -1 if series.unit.base == "Z" else values > HIGHEST_DBZ
    strays = len(np.unique(values[beyond])) > 3 + 0.01 * len(values) * stated
    if foreign or strays or (not stated and (bracketed or decibels or others)):
        raise RigdError(
            f"the radar's {name!r} is not reflectivity in {series.unit.base}: check --radar-column,"
            " or if it is reflectivity, give --radar-unit linear or dBZ"
        )
