"""A gauge's precipitation in mm/h, from rates, amounts, tips or a running total."""

import re
from dataclasses import replace

import numpy as np

from rigd.errors import RigdError
from rigd.instruments.files import read_files
from rigd.instruments.netcdf import MAX_TIMES
from rigd.instruments.quantities import PRECIPITATION, Unit
from rigd.instruments.readings import Readings
from rigd.instruments.series import GAP_STEPS, Series
from rigd.instruments.source import Source
from rigd.instruments.totals import BUCKET_NOISE_MM, is_running_total, rises
from rigd.times import HOUR_US, MINUTE_US, SECOND_US

HIGHEST_MM_H = 300
RESOLUTIONS_MM = (1.0, 0.5, 0.254, 0.25, 0.2, 0.1, 0.05, 0.01)


def read_gauge(source: Source) -> Readings:
    """Rates in mm/h, at the times when the precipitation fell."""
    series = read_files(source, PRECIPITATION)
    declared = series.format.variable(series.column)
    delay_min = declared.delay_min if source.delay is None else source.delay
    time_us = series.time_us - round(delay_min * MINUTE_US)
    series = replace(series, time_us=time_us, unit=_unit(series))
    series = replace(series, values=np.where(series.values == declared.trace, 0, series.measured()))

    series, kind = _by_row(series)
    read_as = f"{kind} in {series.unit.written}" + f", {delay_min:g} min late" * bool(delay_min)
    if kind == "tips" or source.rows in ("wet", "tips"):
        series = _with_dry_rows(series, tips="tips" in (kind, source.rows))
        read_as += ", dry between its rows"
    start_us, end_us = series.intervals()
    rate = series.values * (1 if kind == "rates" else HOUR_US / (end_us - start_us))
    return replace(series, values=np.where(rate > HIGHEST_MM_H, np.nan, rate)).readings(read_as)


def resolution_mm(gauge: Readings) -> float:
    """The amount in whose multiples the gauge reports, such as a bucket's tip; 0 if none."""
    amounts = gauge.values * (gauge.end_us - gauge.start_us) / HOUR_US
    for step in RESOLUTIONS_MM:
        tips = np.round(amounts / step)
        if tips.any() and np.allclose(amounts / step, tips, rtol=0, atol=0.01):
            return step
    return 0.0


def _unit(series: Series) -> Unit:
    """The file's unit, unless the heading or the values cast doubt on it."""
    unit, name, given = series.unit, series.column.name, series.source.unit
    if given == unit.written:
        return unit
    if unit.base == "mm" and series.column.says(r"rate|intensit\w+") and not given:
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
    if scaled and np.any(series.values[np.isfinite(series.values)] % 1):
        return PRECIPITATION.unit_in(scaled[1]) or unit  # counts are whole: that was its resolution
    return unit


def _by_row(series: Series) -> tuple[Series, str]:
    """With what fell in each row's own step, and the kind of values that the file had."""
    source, amounts = series.source, series.unit.base == "mm"
    if not amounts and (source.total or source.rows == "tips"):
        raise RigdError("the gauge gives rates, not totals or tips: check --gauge-unit")
    if not source.total and (source.rows == "tips" if source.rows else amounts and _tips(series)):
        return replace(series, values=np.where(series.values < 0, np.nan, series.values)), "tips"
    series = series.once_each(series.values)
    # An hourly amount in a table of shorter rows leaves the rows between empty.
    filled = np.flatnonzero(np.isfinite(series.values))
    if (
        amounts
        and len(filled) > 3
        and np.quantile(apart := np.diff(filled), 0.8) == apart.min() > 1
    ):
        series = replace(series, time_us=series.time_us[filled], values=series.values[filled])
    between, usual = series.spacing()
    if amounts and source.total is None and not source.rows:
        _require_own_period(series, float(np.median(usual)) / MINUTE_US)
    if amounts and is_running_total(series):
        gap = (between > GAP_STEPS * usual) & (source.rows not in ("wet", "tips"))
        gained = np.r_[np.nan, np.where(gap, np.nan, rises(series.values))]
        ended = series.format._replace(stamp="end")
        return replace(series, values=gained, format=ended), "a running total"
    # Wet rows far apart may be a longer step, or all that a logger of wet rows wrote. One that
    # writes every row shows it by dry ones at its shortest step.
    near_us, later = GAP_STEPS * np.quantile(between, 0.02, method="lower"), series.values[1:]
    stretched = np.any((np.minimum(between, usual) > near_us) & (later > 0))
    unsettled = not (source.rows or source.step)
    if stretched and unsettled and np.mean(later[between <= near_us] == 0) < 0.05:
        raise RigdError(
            f"the gauge's rows are {near_us / GAP_STEPS / MINUTE_US:g} min apart in places and"
            " further in others: give --gauge-rows wet if dry rows are left out, or all if not"
        )
    # A slightly negative value is a balance's noise, which cancels; -1 and below are marks.
    values = np.where(series.values < -BUCKET_NOISE_MM, np.nan, series.values)
    return replace(series, values=values), "amounts" if amounts else "rates"


def _require_own_period(series: Series, step_min: float) -> None:
    """A column such as precip_1h in rows of ten minutes counts each snowflake six times."""
    if period := re.search(
        r"(\d+)[ _-]?(?:(h)(?:rs?|ours?)?|min)(?![a-z\d])", series.column.name.lower()
    ):
        minutes = int(period[1]) * (60 if period[2] else 1)
        if not step_min / GAP_STEPS < minutes < step_min * GAP_STEPS:
            raise RigdError(
                f"the gauge's {series.column.name!r} is named as a sum over {minutes} min, in rows"
                f" {step_min:g} min apart: give another --gauge-column, --gauge-step if rows are"
                " left out, or --gauge-total or --gauge-increments if it is one of those"
            )


def _tips(series: Series) -> bool:
    """Whether there is a row for each tip: the bucket's size every time, at no fixed step."""
    sizes = np.unique(series.values[series.values > 0].round(4))
    counts = np.unique_counts(np.diff(series.time_us)).counts
    uneven = len(counts) >= 3 and counts.max() < 0.8 * counts.sum()
    one_size = len(sizes) == 1 and sizes[0] in RESOLUTIONS_MM
    return bool(uneven and one_size and np.mean(series.values > 0) > 0.9)


def _with_dry_rows(series: Series, tips: bool) -> Series:
    """A row for every step from the first to the last; zero where the file has none."""
    time_us, between, step_min = series.time_us, np.diff(series.time_us), series.source.step
    grain_us = MINUTE_US if tips or between.min() > 0.75 * MINUTE_US else SECOND_US
    common_us = grain_us * max(1, np.gcd.reduce(np.rint(between / grain_us).astype(np.int64)))
    step_us = round(step_min * MINUTE_US) if step_min else common_us
    first_us = time_us[0] - time_us[0] % grain_us * tips
    # A tip falls within a step; a row is stamped at one, give or take.
    place = np.rint if not tips else np.floor if series.format.stamp == "start" else np.ceil
    slots = place((time_us - first_us) / step_us).astype(np.int64)
    if slots[-1] - slots[0] > MAX_TIMES:
        raise RigdError(f"the gauge spans over {MAX_TIMES:,} steps: give a longer --gauge-step")
    values = np.bincount(slots - slots[0], series.values, minlength=2).astype(float)
    time_us = first_us + step_us * (slots[0] + np.arange(len(values)))
    return replace(series, time_us=time_us, values=values)
