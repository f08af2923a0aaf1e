"""A gauge's precipitation in mm/h, from rates, amounts or a running total."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from rigd.errors import RigdError
from rigd.instruments.files import read_files
from rigd.instruments.intervals import GAP_STEPS, intervals, spacing, to_series
from rigd.instruments.readings import HOUR_US, Readings
from rigd.instruments.source import Source, Stamped
from rigd.records import Floats
from rigd.times import MINUTE_US

HIGHEST_MM_H = 300
SUSTAINED_MM_H = 30  # no snowfall keeps this up
BUCKET_NOISE_MM = 0.3  # a weighed total wavers by less; a larger fall is an emptying
PLUVIO_DELAY_MIN = 5
RESOLUTIONS_MM = (1.0, 0.5, 0.254, 0.25, 0.2, 0.1, 0.05, 0.01)

_MM = r"(mm|kg[ /]m[-^*]*2)"
_MM_PER = _MM + r"[ _./]*(per[ _])?"
# What a file may call its unit, most specific first: the kind, and the factor to mm or mm/h.
_STATED_UNITS: tuple[tuple[str, str, float], ...] = (
    (_MM_PER + "(h|hr|hour)", "mm/h", 1),
    (_MM_PER + "(min|minute)", "mm/h", 60),
    (_MM_PER + "(s|sec)", "mm/h", 3600),
    (_MM_PER + "(d|day)", "mm/h", 1 / 24),
    (r"(0[.,]1|1/10) ?mm", "mm", 0.1),
    (r"m[ /]s", "mm/h", 3.6e6),
    (r"(in|inch|inches)/(h|hr)", "mm/h", 25.4),
    (_MM, "mm", 1),
    (r"inch(es)?|(?<=[(\[])in(?=[)\]])", "mm", 25.4),
    (r"(?<=\[)m(?=\])", "mm", 1000),
)


def read_gauge(source: Source) -> Readings:
    readings = read_files(source)
    unit, factor = _unit(readings, source)
    delay_min = source.delay
    if delay_min is None:  # a Pluvio's "not real time" outputs
        delay_min = PLUVIO_DELAY_MIN * bool(re.search(r"(?<!RT.)(?<![A-Z])NRT\b", readings.name))
    readings = replace(
        readings,
        time_us=readings.time_us - round(delay_min * MINUTE_US),
        values=readings.values * factor,
    )
    start_us, end_us = intervals(readings, source)
    hours = (end_us - start_us) / HOUR_US
    total = source.total
    if unit == "mm/h":
        if total:
            raise RigdError("a running total is in mm, not mm/h: leave out --gauge-total")
        rate, read_as = _without_marks(readings.values), "mm/h"
    elif total or (total is None and _is_running_total(readings, hours)):
        start_us, end_us = readings.time_us[:-1], readings.time_us[1:]
        rate, read_as = _rises(readings) * HOUR_US / (end_us - start_us), "a running total in mm"
        readings = replace(readings, stamp="end")
    else:
        rate, read_as = _without_marks(readings.values) / hours, "mm in each interval"
    if delay_min:
        read_as += f", {delay_min:g} min late"
    if "Intensity RT" in readings.name:
        read_as += " (a Pluvio's reads zero in light snow: prefer Accumulated NRT)"
    rate = np.where(rate > HIGHEST_MM_H, np.nan, rate)
    return to_series(start_us, end_us, rate, readings, source, read_as)


def resolution_mm(gauge: Readings) -> float:
    """The amount in whose multiples the gauge reports, such as a bucket's tip; 0 if none."""
    amounts = gauge.values * (gauge.end_us - gauge.start_us) / HOUR_US
    for step in RESOLUTIONS_MM:
        tips = np.round(amounts / step)
        if tips.any() and np.allclose(amounts / step, tips, rtol=0, atol=0.01):
            return step
    return 0.0


def _unit(readings: Stamped, source: Source) -> tuple[str, float]:
    def stated_in(text: str) -> tuple[str, float] | None:
        for pattern, unit, factor in _STATED_UNITS:
            if re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", text, re.IGNORECASE):
                return unit, factor
        return None

    if re.search(r"(?<![a-z])cm(?![a-z])", readings.unit, re.IGNORECASE):
        raise RigdError(
            f"the gauge's {readings.name!r} is in cm, as depth of snow is: give --gauge-column"
            " one in mm of water"
        )
    stated = stated_in(readings.unit)
    if stated and stated[1] == 0.1 and np.any(readings.values % 1 > 0):
        stated = "mm", 1  # tenths are whole numbers, so that was its resolution
    if source.unit is None:
        if stated is None:
            raise RigdError(
                f"the gauge's {readings.name!r} states no unit: give --gauge-unit mm or mm/h"
            )
        return stated
    if stated is None or stated[0] == source.unit:
        return stated or (source.unit, 1)
    per_us = HOUR_US / (stated[1] if stated[0] == "mm/h" else 1)
    if np.isclose(np.median(np.diff(readings.time_us)), per_us):  # where the two are the same
        return stated
    kind = "an amount" if stated[0] == "mm" else "a rate"
    raise RigdError(
        f"the gauge's {readings.name!r} is marked as {kind},"
        f" not {source.unit}: give --gauge-unit {stated[0]}, or correct the file's heading"
    )


def _without_marks(values: Floats) -> Floats:
    """A slightly negative value is a balance's noise, which cancels; -1 and below are marks."""
    return np.where(values < -BUCKET_NOISE_MM, np.nan, values)


def _is_running_total(readings: Stamped, hours: Floats) -> bool:
    wet = readings.values > 0
    if not wet.any():
        return False
    as_rates = readings.values[wet] / hours[wet]
    changes = np.diff(readings.values[readings.values >= 0])
    rises, falls = np.sum(changes > 0), np.sum(changes < 0)
    climbs = (rises >= 3 and not falls) or (rises >= 8 and rises > 2.5 * falls)
    # A bucket's weight wavers, but by little beside its level.
    steady = (
        np.median(np.abs(changes)) < 0.1 * np.median(readings.values[wet])
        if len(changes)
        else False
    )
    stays_high = wet.sum() > len(changes) / 2 and np.median(as_rates) > SUSTAINED_MM_H
    if (climbs and np.percentile(as_rates, 90) > SUSTAINED_MM_H) or (steady and stays_high):
        return True
    if climbs:
        raise RigdError(
            f"the gauge's {readings.name!r} mostly rises, as a running total does:"
            " give --gauge-total or --gauge-increments"
        )
    return False


def _rises(readings: Stamped) -> Floats:
    """What was added between readings; unknown across a gap, a dropout or a reset."""
    total = _without_marks(readings.values)
    levels = pd.Series(total).where(total > 0)
    before, after = levels.ffill(), levels.bfill()
    comes_back = (before > BUCKET_NOISE_MM) & (after > before - BUCKET_NOISE_MM / 3)
    total = np.where((total == 0) & comes_back, np.nan, total)
    between, usual = spacing(readings.time_us)
    rise = np.diff(total)
    reset = (rise < -BUCKET_NOISE_MM) | (total[1:] < total[:-1] / 2)
    return np.where(reset | (between > GAP_STEPS * usual), np.nan, rise)
