"""From time stamps to the stretch of time that each reading stands for."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from rigd.errors import RigdError
from rigd.instruments.files import Stamped
from rigd.instruments.readings import Readings, Times
from rigd.instruments.source import Source
from rigd.records import Floats
from rigd.times import MINUTE_US, SECOND_US, format_time

GAP_STEPS = 1.5
MAX_CLASHING_SHARE = 0.01
_NEIGHBOURS = 11


def once_each(stamped: Stamped, values: Floats, source: Source) -> Stamped:
    """With these values, and repeats of a time merged. Where they disagree, neither is believed."""
    by_time = pd.Series(values).groupby(stamped.time_us).agg(["min", "max"])
    clashing = (by_time["min"] < by_time["max"]).to_numpy()
    time_us = by_time.index.to_numpy(np.int64)
    if clashing.sum() > max(1, MAX_CLASHING_SHARE * len(time_us)):
        raise RigdError(
            f"the {source.role} has different values for the same time, first at"
            f" {format_time(time_us[clashing][0])}: give one station and height, and check"
            f" {source.option('time-column')} and {source.option('timezone')}"
            + ", or give --gauge-rows tips if they add up"
            * (source.role == "gauge")
        )
    if len(time_us) < 2:
        raise RigdError(f"the {source.role} has too few readings, {len(time_us)}: give a series")
    return replace(stamped, time_us=time_us, values=np.where(clashing, np.nan, by_time["min"]))


def spacing(time_us: Times, source: Source) -> tuple[Times, Times]:
    """The time between each two readings, and the step there: loggers get reprogrammed."""
    between = np.diff(time_us)
    if source.step:
        return between, np.full_like(between, round(source.step * MINUTE_US))
    if len(between) < _NEIGHBOURS:
        return between, np.full_like(between, np.quantile(between, 0.5, method="lower"))
    return between, median_filter(between, _NEIGHBOURS, mode="mirror")


def intervals(stamped: Stamped, source: Source) -> tuple[Times, Times]:
    """Each reading reaches to its neighbour, but never across a gap."""
    time_us = stamped.time_us
    between, usual = spacing(time_us, source)
    even = np.mean(np.abs(between - usual) <= usual / 4) >= 0.5
    if not (even or source.step or source.role == "weather"):  # air changes slowly
        raise RigdError(
            f"the {source.role}'s readings are unevenly spaced, so what each covers is unknown:"
            f" give {source.option('step')} MINUTES"
            + ", or --gauge-rows wet or tips if dry time has no rows"
            * (source.role == "gauge")
        )
    reach = np.where(between <= GAP_STEPS * usual, between, usual)
    before, after = np.r_[usual[0], reach], np.r_[reach, usual[-1]]
    if stamped.stamp == "middle":
        return time_us - before // 2, time_us + after // 2
    return (time_us - before, time_us) if stamped.stamp == "end" else (time_us, time_us + after)


def to_readings(
    start_us: Times, end_us: Times, values: Floats, stamped: Stamped, source: Source, read_as: str
) -> Readings:
    """Keep the known values, with an account of what was read and what was not."""
    known, name = np.isfinite(values), stamped.column.name
    if not known.any():
        raise RigdError(
            f"the {source.role}'s column {name!r} holds no usable value: choose another"
        )
    if caution := stamped.format.variable(stamped.column).caution:
        read_as += f" ({caution})"
    step_s = float(np.median(end_us - start_us) / SECOND_US)
    account = (
        f"{source.role}: {name!r} as {read_as}; {known.sum()} values,"
        f" {(~known).sum()} missing or unusable; every {step_s:.0f} s,"
        f" stamped at the {stamped.stamp}, in {stamped.zone}"
    )
    if stamped.skipped_rows:
        account += f"; rows without a time: {stamped.skipped_rows}"
    facts: dict[str, object] = {
        "column": name,
        "unit": stamped.unit and stamped.unit.written,
        "read_as": read_as,
        "stamp": stamped.stamp,
        "step_s": step_s,
        "readings": int(known.sum()),
        "missing": int((~known).sum()),
    }
    return Readings(start_us[known], end_us[known], values[known], account, facts)
