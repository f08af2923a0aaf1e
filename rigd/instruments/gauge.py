"""A gauge's precipitation in mm/h, from rates, amounts, tips or a running total."""

import re
from dataclasses import replace

import numpy as np

from rigd.errors import RigdError
from rigd.instruments.files import Stamped, read_files, without_marks
from rigd.instruments.intervals import GAP_STEPS, intervals, once_each, spacing, to_readings
from rigd.instruments.quantities import PRECIPITATION, Unit
from rigd.instruments.readings import HOUR_US, Readings
from rigd.instruments.rows import RESOLUTIONS_MM, is_tips, require_every_row, with_dry_rows
from rigd.instruments.source import Source
from rigd.instruments.totals import BUCKET_NOISE_MM, is_running_total, rises
from rigd.times import MINUTE_US

HIGHEST_MM_H = 300


def read_gauge(source: Source) -> Readings:
    stamped = read_files(source, PRECIPITATION)
    declared = stamped.format.variable(stamped.column)
    unit = _unit(stamped, source)
    delay_min = declared.delay_min if source.delay is None else source.delay
    time_us = stamped.time_us - round(delay_min * MINUTE_US)
    values = np.where(stamped.values == declared.trace, 0, without_marks(stamped, source))
    stamped = replace(stamped, time_us=time_us, values=values * unit.factor, unit=unit)

    stamped, kind = _by_row(stamped, source, amounts=unit.base == "mm")
    read_as = f"{kind} in {unit.written}" + f", {delay_min:g} min late" * bool(delay_min)
    if kind == "tips" or source.rows in ("wet", "tips"):
        stamped = with_dry_rows(stamped, source, tips="tips" in (kind, source.rows))
        read_as += ", dry between its rows"
    start_us, end_us = intervals(stamped, source)
    rate = stamped.values * (1 if kind == "rates" else HOUR_US / (end_us - start_us))
    rate = np.where(rate > HIGHEST_MM_H, np.nan, rate)
    return to_readings(start_us, end_us, rate, stamped, source, read_as)


def _by_row(stamped: Stamped, source: Source, amounts: bool) -> tuple[Stamped, str]:
    """With what fell in each row's own step, and the kind of values that the file had."""
    if not amounts and (source.total or source.rows == "tips"):
        raise RigdError(
            "the gauge gives rates, but totals and tips are amounts: check --gauge-unit"
        )
    if amounts and not source.total and is_tips(stamped, source):
        return replace(stamped, values=np.where(stamped.values < 0, np.nan, stamped.values)), "tips"
    stamped = once_each(stamped, stamped.values, source)
    if amounts and is_running_total(stamped, source):
        gained = rises(stamped.values)
        if source.rows not in ("wet", "tips"):
            between, usual = spacing(stamped.time_us, source)
            gained[between > GAP_STEPS * usual] = np.nan
        return replace(stamped, values=np.r_[np.nan, gained], stamp="end"), "a running total"
    if not (source.rows or source.step):
        require_every_row(stamped, source)
    # A slightly negative value is a balance's noise, which cancels; -1 and below are marks.
    values = np.where(stamped.values < -BUCKET_NOISE_MM, np.nan, stamped.values)
    return replace(stamped, values=values), "amounts" if amounts else "rates"


def resolution_mm(gauge: Readings) -> float:
    """The amount in whose multiples the gauge reports, such as a bucket's tip; 0 if none."""
    amounts = gauge.values * (gauge.end_us - gauge.start_us) / HOUR_US
    for step in RESOLUTIONS_MM:
        tips = np.round(amounts / step)
        if tips.any() and np.allclose(amounts / step, tips, rtol=0, atol=0.01):
            return step
    return 0.0


def _unit(stamped: Stamped, source: Source) -> Unit:
    unit, name = stamped.unit, stamped.column.name
    if unit is None:
        raise RigdError(
            f"the gauge's {name!r} states no unit: give --gauge-unit {PRECIPITATION.examples}"
        )
    if source.unit == unit.written:
        return unit
    if unit.base == "mm" and stamped.column.says(r"rate|intensit\w+") and not source.unit:
        raise RigdError(
            f"the gauge's {name!r} is named as a rate, but marked as an amount: give --gauge-unit"
            " mm, or mm/h with --gauge-format plain"
        )
    snow = re.search("sn[oöø]|schnee|neige|lum[ei]|雪|^hs", name, re.IGNORECASE)
    if snow and unit.written.startswith("cm") and not re.search("swe|water|equiv", name, re.I):
        raise RigdError(
            f"the gauge's {name!r} is in cm, as depth of snow is: give --gauge-column one of water,"
            f" or --gauge-unit {unit.written} if this is"
        )
    scaled = re.fullmatch(r"0[.,]\d+ ?(.+)", unit.written)
    if scaled and np.any(stamped.values[np.isfinite(stamped.values)] % 1):
        return PRECIPITATION.unit_in(scaled[1]) or unit  # counts are whole: that was its resolution
    return unit
