"""The stretch of time that each reading stands for."""

import numpy as np
from scipy.ndimage import median_filter

from rigd.errors import RigdError
from rigd.instruments.readings import Readings, Times
from rigd.instruments.source import Source, Stamped
from rigd.records import Floats
from rigd.times import SECOND_US

GAP_STEPS = 1.5
_NEIGHBOURS = 11


def spacing(time_us: Times) -> tuple[Times, Times]:
    """The time between each two readings, and the usual time there: loggers get reprogrammed."""
    between = np.diff(time_us)
    if len(between) < _NEIGHBOURS:
        return between, np.full_like(between, np.quantile(between, 0.5, method="lower"))
    return between, median_filter(between, _NEIGHBOURS, mode="mirror")


def intervals(readings: Stamped, source: Source) -> tuple[Times, Times]:
    """Each reading reaches to its neighbour, but never across a gap."""
    time_us = readings.time_us
    between, usual = spacing(time_us)
    if np.mean(np.abs(between - usual) <= usual / 4) < 0.5:
        raise RigdError(
            f"the {source.role}'s readings are unevenly spaced, so what each covers is unknown:"
            " give a series at a fixed step"
        )
    reach = np.where(between <= GAP_STEPS * usual, between, usual)
    before, after = np.r_[usual[0], reach], np.r_[reach, usual[-1]]
    if readings.stamp == "middle":
        return time_us - before // 2, time_us + after // 2
    return (time_us - before, time_us) if readings.stamp == "end" else (time_us, time_us + after)


def to_series(
    start_us: Times, end_us: Times, values: Floats, readings: Stamped, source: Source, read_as: str
) -> Readings:
    """Keep the known values, with an account of what was read and what was not."""
    known = np.isfinite(values)
    if not known.any():
        cure = source.option("column") + (f" and {source.option('range')}" if source.range else "")
        raise RigdError(f"the {source.role}'s {readings.name!r} has no usable value: check {cure}")
    account = (
        f"{source.role}: {readings.name!r} as {read_as}; {known.sum()} values,"
        f" {(~known).sum()} missing or unusable;"
        f" every {np.median(end_us - start_us) / SECOND_US:.0f} s,"
        f" stamped at the {readings.stamp}, in {readings.clock}"
    )
    if readings.skipped_rows:
        account += f"; rows without a time: {readings.skipped_rows}"
    return Readings(start_us[known], end_us[known], values[known], account)
