"""A gauge's precipitation in mm/h, from rates, amounts, tips or a running total."""

import re
from dataclasses import replace

import numpy as np

from rigd.errors import RigdError
from rigd.instruments.files import Stamped, read_files, without_marks
from rigd.instruments.intervals import GAP_STEPS, intervals, once_each, spacing, to_readings
from rigd.instruments.netcdf import MAX_TIMES
from rigd.instruments.quantities import PRECIPITATION, Unit
from rigd.instruments.readings import HOUR_US, Readings
from rigd.instruments.source import Source
from rigd.instruments.totals import BUCKET_NOISE_MM, is_running_total, rises
from rigd.records import Floats
from rigd.times import MINUTE_US, SECOND_US

HIGHEST_MM_H = 300
RESOLUTIONS_MM = (1.0, 0.5, 0.254, 0.25, 0.2, 0.1, 0.05, 0.01)


def read_gauge(source: Source) -> Readings:
    stamped = read_files(source, PRECIPITATION)
    declared = stamped.format.variable(stamped.column)
    unit = _unit(stamped, source)
    amounts = unit.base == "mm"
    if not amounts and (source.total or source.rows == "tips"):
        raise RigdError(
            f"totals and tips are amounts, but {unit.written} is a rate: check the unit"
        )
    delay_min = declared.delay_min if source.delay is None else source.delay
    stamped = replace(stamped, time_us=stamped.time_us - round(delay_min * MINUTE_US), unit=unit)
    values = np.where(stamped.values == declared.trace, 0, without_marks(stamped, source))
    values *= unit.factor

    tips = amounts and not source.total and _is_tips(stamped, values, source)
    stamped = replace(stamped, values=values) if tips else once_each(stamped, values, source)
    total = amounts and not tips and is_running_total(stamped, source)
    sparse = tips or source.rows in ("wet", "tips")
    if total:
        values = np.r_[np.nan, rises(stamped.values)]
        if not sparse:
            between, usual = spacing(stamped.time_us, source)
            values[1:][between > GAP_STEPS * usual] = np.nan
        stamped = replace(stamped, values=values, stamp="end")
    else:  # A slightly negative value is a balance's noise, which cancels; -1 and below are marks.
        values = np.where(stamped.values < -BUCKET_NOISE_MM, np.nan, stamped.values)
        stamped = replace(stamped, values=values)
        if not (tips or source.rows or source.step):
            _require_every_row(stamped, source)
    if sparse:
        stamped = _with_dry_rows(stamped, source, tips or source.rows == "tips")

    start_us, end_us = intervals(stamped, source)
    rate = stamped.values * HOUR_US / (end_us - start_us) if amounts else stamped.values
    rate = np.where(rate > HIGHEST_MM_H, np.nan, rate)
    kind = "a running total in {}" if total else "{} in each interval" if amounts else "{}"
    read_as = ("tips in {}" if tips else kind).format(unit.written)
    read_as += ", dry between its rows" * sparse + f", {delay_min:g} min late" * bool(delay_min)
    kept = slice(int(total), None)  # a total's first reading ends no interval
    return to_readings(start_us[kept], end_us[kept], rate[kept], stamped, source, read_as)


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


def _is_tips(stamped: Stamped, amounts: Floats, source: Source) -> bool:
    """A row for each tip holds the bucket's size every time, at no fixed step."""
    if source.rows:
        return source.rows == "tips"
    sizes = np.unique(amounts[amounts > 0].round(4))
    _, counts = np.unique(np.diff(stamped.time_us), return_counts=True)
    uneven = len(counts) >= 3 and counts.max() < 0.8 * counts.sum()
    one_size = len(sizes) == 1 and sizes[0] in RESOLUTIONS_MM
    return bool(uneven and one_size and np.mean(amounts > 0) > 0.9)


def _require_every_row(stamped: Stamped, source: Source) -> None:
    """Wet rows far apart may be a longer step, or all that a logger of wet rows wrote.

    A logger that writes every row shows it by dry ones at its shortest step.
    """
    between, usual = spacing(stamped.time_us, source)
    shortest = np.quantile(between, 0.02, method="lower")
    values = stamped.values[1:]
    stretched = (np.minimum(between, usual) > GAP_STEPS * shortest) & (values > 0)
    if stretched.any() and np.mean(values[between <= GAP_STEPS * shortest] == 0) < 0.05:
        raise RigdError(
            f"the gauge's rows are {shortest / MINUTE_US:g} min apart in places and further in"
            " others: give --gauge-rows wet if dry rows are left out, or all if its step changes"
        )


def _with_dry_rows(stamped: Stamped, source: Source, tips: bool) -> Stamped:
    """A row for every step from the first to the last; zero where the file has none."""
    time_us, between = stamped.time_us, np.diff(stamped.time_us)
    grain_us = MINUTE_US if tips or between.min() > 0.75 * MINUTE_US else SECOND_US
    common_us = grain_us * max(1, np.gcd.reduce(np.rint(between / grain_us).astype(np.int64)))
    step_us = round(source.step * MINUTE_US) if source.step else common_us
    first_us = time_us[0] - time_us[0] % grain_us * tips
    # A tip falls within a step; a row is stamped at one, give or take.
    place = np.rint if not tips else np.floor if stamped.stamp == "start" else np.ceil
    slots = place((time_us - first_us) / step_us).astype(np.int64)
    if slots[-1] - slots[0] > MAX_TIMES:
        raise RigdError(
            f"the gauge's rows span over {MAX_TIMES:,} steps: give a longer --gauge-step"
        )
    values = np.bincount(slots - slots[0], stamped.values, minlength=2).astype(float)
    time_us = first_us + step_us * (slots[0] + np.arange(len(values)))
    return replace(stamped, time_us=time_us, values=values)
