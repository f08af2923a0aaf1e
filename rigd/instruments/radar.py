"""A radar's reflectivity at the site, in mm⁶ m⁻³."""

import re

import numpy as np

from rigd.errors import RigdError
from rigd.instruments.files import Stamped, is_among, read_files, without_marks
from rigd.instruments.intervals import intervals, once_each, to_readings
from rigd.instruments.quantities import PRECIPITATION, REFLECTIVITY, TEMPERATURE, WIND
from rigd.instruments.readings import Readings
from rigd.instruments.source import Source
from rigd.records import Floats

LOWEST_DBZ, HIGHEST_DBZ = -90, 80
PARSIVEL_NO_ECHO = -9.999


def read_radar(source: Source) -> Readings:
    """Z is 0 where the radar looked and had no echo."""
    stamped = read_files(source, REFLECTIVITY)
    values = without_marks(stamped, source)
    if _is_linear(stamped, values, source):
        z, read_as = np.where(values > -1, np.maximum(values, 0), np.nan), "linear Z"
        marks: list[str | float] = []
    else:
        values[values <= LOWEST_DBZ] = np.nan
        z, read_as = 10 ** (np.minimum(values, 2 * HIGHEST_DBZ) / 10), "dBZ"
        marks = [PARSIVEL_NO_ECHO, *_floor(values)]
    marks += ["empty"] * stamped.format.empty_is_no_echo
    no_echo = is_among(stamped.values, source.no_echo or marks) | np.isneginf(stamped.values)
    z[no_echo & ~is_among(stamped.values, source.missing)] = 0
    z[z > 10 ** (HIGHEST_DBZ / 10)] = np.nan
    if np.any(z == 0):
        read_as += f", {np.sum(z == 0)} with no echo"
    if np.mean(np.isnan(z)) > 0.1 and not source.missing:
        read_as += " (if its missing values mean no echo, give --radar-no-echo empty or their mark)"
    stamped = once_each(stamped, z, source)
    return to_readings(*intervals(stamped, source), stamped.values, stamped, source, read_as)


def _is_linear(stamped: Stamped, values: Floats, source: Source) -> bool:
    """Whether it is Z rather than dBZ. A column that is neither is refused."""
    name, unit = stamped.column.name, stamped.unit
    if source.unit and unit:
        return unit.base == "Z"
    if unit is None:
        bracketed = re.findall(r"\[(?!-?\]|1\]|db\])", name, re.IGNORECASE)
        decibels = stamped.column.says("db") and not re.search(REFLECTIVITY.named, name, re.I)
        others = (other.unit_in(name) for other in (PRECIPITATION, TEMPERATURE, WIND))
        wrong = bool(bracketed or decibels or any(others))
    else:
        wrong = unit.base == "Z" and len(np.unique(values[values < -1])) > 3
    if wrong or re.search(REFLECTIVITY.unlike, name, re.IGNORECASE):
        raise RigdError(
            f"the radar's {name!r} is not reflectivity: check --radar-column,"
            " or if it is, give --radar-unit dBZ or linear"
        )
    if unit and unit.base == "Z":
        return True
    # One value over and over is a mark for "no data"; many different ones are linear Z.
    if len(np.unique(values[values > HIGHEST_DBZ])) > 3 + 0.01 * len(values) * bool(unit):
        raise RigdError(
            f"the radar's {name!r} is too high to be dBZ: check --radar-column,"
            " or give --radar-unit linear"
        )
    return False


def _floor(dbz: Floats) -> list[float]:
    """The lowest value, if it is weak and recurs as no measurement does: it stands for no echo."""
    lowest = np.min(dbz, initial=np.inf, where=np.isfinite(dbz))
    return [lowest] if lowest <= 0 and np.sum(dbz == lowest) > max(2, 0.05 * len(dbz)) else []
