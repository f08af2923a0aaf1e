"""Gauges that write no row while it is dry: a row for each tip, or for each wet step."""

from dataclasses import replace

import numpy as np

from rigd.errors import RigdError
from rigd.instruments.files import Stamped
from rigd.instruments.intervals import GAP_STEPS, spacing
from rigd.instruments.netcdf import MAX_TIMES
from rigd.instruments.source import Source
from rigd.times import MINUTE_US, SECOND_US

RESOLUTIONS_MM = (1.0, 0.5, 0.254, 0.25, 0.2, 0.1, 0.05, 0.01)


def is_tips(stamped: Stamped, source: Source) -> bool:
    """A row for each tip holds the bucket's size every time, at no fixed step."""
    if source.rows:
        return source.rows == "tips"
    sizes = np.unique(stamped.values[stamped.values > 0].round(4))
    _, counts = np.unique(np.diff(stamped.time_us), return_counts=True)
    uneven = len(counts) >= 3 and counts.max() < 0.8 * counts.sum()
    one_size = len(sizes) == 1 and sizes[0] in RESOLUTIONS_MM
    return bool(uneven and one_size and np.mean(stamped.values > 0) > 0.9)


def require_every_row(stamped: Stamped, source: Source) -> None:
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


def with_dry_rows(stamped: Stamped, source: Source, tips: bool) -> Stamped:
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
