"""Running totals and the levels of weighed buckets: how they are told, and what they gained."""

import numpy as np

from rigd.errors import RigdError
from rigd.instruments.series import Series
from rigd.records import Floats
from rigd.times import DAY_US, HOUR_US

BUCKET_NOISE_MM = 0.3  # a weighed total wavers by less; a larger fall is an emptying
SUSTAINED_MM_H = 30  # no snowfall keeps this up


def is_running_total(series: Series) -> bool:
    """Amounts fall as often as they rise, and return to zero. A total keeps its level.

    One that does, but is low enough to be snow by the interval, is the user's to settle.
    """
    given, declared = series.source.total, series.format.variable(series.column).total
    if given is not None or declared:
        return given is not False
    known = np.isfinite(series.values) & (series.values != -1)
    mm, time_of_day_h = series.values[known], series.time_us[known] % DAY_US / HOUR_US
    levels = np.abs(mm[mm != 0])
    if len(levels) < 3:
        return False
    changes = np.diff(mm)
    rising, falling = np.sum(changes > 0), np.sum(changes < 0)
    level, step_h = np.median(levels), np.median(np.diff(series.time_us)) / HOUR_US
    climbs = rising >= 8 and rising > 2.5 * falling
    holds = np.quantile((np.maximum.accumulate(mm) - mm)[np.argmax(mm != 0) :], 0.9) < 0.2 * level
    only_resets = len(levels) > 20 * falling and not mm[1:][changes < 0].any()
    fall_hours = np.unique(time_of_day_h[1:][changes < 0].round(1))
    daily = len(fall_hours) == 1 and (falling > 1 or fall_hours[0] <= step_h) and step_h < 12
    seldom_falls = climbs or holds or only_resets or (daily and len(levels) > 4 * falling)
    steady = np.median(np.abs(changes)) < 0.1 * level and len(levels) > 0.75 * len(mm)
    if seldom_falls and np.quantile(levels, 0.9) / step_h > SUSTAINED_MM_H:
        return True
    if steady and (level / step_h > SUSTAINED_MM_H or len(np.unique(mm[mm < -1])) > 3):
        return True
    if seldom_falls and declared is None:
        raise RigdError(
            f"the gauge's {series.column.name!r} seldom falls, like a running total:"
            " give --gauge-total or --gauge-increments"
        )
    return False


def rises(total: Floats) -> Floats:
    """What was added between readings; unknown at an emptying, a dropout or a spike.

    >>> rises(np.array([5, 5.5, 0, 0, 5.5, 6, 1, 1.5])).tolist()
    [0.5, nan, nan, nan, 0.5, nan, 0.5]
    """
    total, known = total.copy(), np.flatnonzero(np.isfinite(total))
    starts = np.diff(total[known], prepend=np.nan) != 0
    level, run = total[known][starts], np.cumsum(starts) - 1
    before, after = np.r_[np.nan, level][:-1], np.r_[level, np.nan][1:]
    dropout = (level < before - BUCKET_NOISE_MM) & (after > before - BUCKET_NOISE_MM / 3)
    spike = (level > after + BUCKET_NOISE_MM) & (np.abs(after - before) < BUCKET_NOISE_MM)
    total[known[(dropout | (spike & (np.bincount(run) == 1)))[run]]] = np.nan
    rise = np.diff(total)
    reset = rise < -BUCKET_NOISE_MM
    halved = (rise < 0) & (total[1:] >= 0) & (total[1:] <= total[:-1] / 2)
    if np.array_equal(rise < 0, reset | halved):  # a counter, which falls only when it is reset
        reset |= halved
    return np.where(reset, np.nan, rise)
