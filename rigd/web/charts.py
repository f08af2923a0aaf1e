"""Minutes as a chart: what fell of each class, the mix, and when the camera could not see."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rigd.classes import COUNTED_AS
from rigd.records import Bools, Floats, Records
from rigd.store.exclusions import Exclusion, are_excluded
from rigd.times import DAY_US, HOUR_US, MINUTE_US, Span, to_datetime

_LENGTHS_US = [n * MINUTE_US for n in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)]
_LENGTHS_US += [n * DAY_US for n in (2, 4, 7, 14, 28, 91, 364, 3640)]
_LANE_PLACES = 1000
_TRACE_MM = 0.01  # the mix of less would be that of a few strays
_FINE_TICK_US = 10 * MINUTE_US

Ticks = list[tuple[float, str, bool]]  # hundredths of the width, words, and if a phone skips them


class Chart(NamedTuple):
    """Paths are SVG's, one unit a step wide and 100 high."""

    steps: int
    step_us: int
    top: float  # of the amounts
    unit: str
    amounts: dict[str, str]  # a path for each class, to be drawn in this order
    mix: dict[str, str]
    lanes: dict[str, str]
    ticks: Ticks
    fine_ticks: Ticks  # for when it is stretched to show each minute
    readings: dict[str, Any]  # for the script that reads a step out


def chart(
    minutes: Records,
    span: Span,
    excluded: Sequence[Exclusion],
    most_steps: int = 250,
    most_ticks: int = 10,
) -> Chart:
    """Of those records of overview.MINUTE that lie in the span."""
    step_us = _length_us(span, most_steps)
    since_us, until_us = whole = span.whole_steps(step_us)
    steps = (until_us - since_us) // step_us
    step = (minutes["time_us"] - since_us) // step_us
    hours = np.bincount(step, minutes["lasted_us"], steps) / HOUR_US
    mm, particles = (
        np.column_stack([np.bincount(step, column, steps) for column in minutes[name].T])
        for name in ("mm", "particles")
    )
    is_rate = step_us < HOUR_US
    amounts = mm / np.where(hours > 0, hours, 1)[:, None] if is_rate else mm
    top, unit = _round_up(amounts.sum(axis=1).max()), "mm/h" if is_rate else "mm"
    is_wet = particles.any(axis=1) & (is_rate | (mm.sum(axis=1) >= _TRACE_MM))
    is_long = step_us == MINUTE_US and steps > 100
    return Chart(
        steps,
        step_us,
        top,
        unit,
        _stacked(amounts / top),
        _stacked(particles / np.where(is_wet, particles.sum(axis=1), np.inf)[:, None]),
        _lanes(minutes, span, whole, excluded, steps),
        _ticks(whole, _length_us(whole, most_ticks)),
        _ticks(whole, _FINE_TICK_US) if is_long else [],
        {
            "sinceMs": since_us // 1000,
            "stepMs": step_us // 1000,
            "unit": unit,
            "classes": COUNTED_AS,
            "amounts": np.where(hours > 0, amounts.sum(axis=1).round(3), -1).tolist(),
            "particles": particles.round().astype(int).tolist(),
        },
    )


def _length_us(span: Span, most: int) -> int:
    """A round length, of which the span holds no more than so many."""
    least_us = (span.until_us - span.since_us) / most
    return next((us for us in _LENGTHS_US if us >= least_us), _LENGTHS_US[-1])


def _round_up(value: float) -> float:
    """
    >>> [_round_up(value) for value in (0, 0.13, 2, 41)]
    [0.01, 0.15, 2.0, 50.0]
    """
    power = 10.0 ** math.floor(math.log10(value := max(value, 0.01)))
    return round(next(n * power for n in (1, 1.5, 2, 3, 4, 5, 6, 8, 10) if n * power >= value), 3)


def _stacked(shares: Floats) -> dict[str, str]:
    """From [step, class]. Each path covers the lower part of the one before."""
    tops = (100 - 100 * shares.cumsum(axis=1)).round(1)
    paths = {}
    for kind in np.flatnonzero(shares.any(axis=0))[::-1].tolist():
        paths[COUNTED_AS[kind]] = f"M0 100{''.join(f'V{y:g}h1' for y in tops[:, kind])}V100z"
    return paths


def _lanes(
    minutes: Records, span: Span, whole: Span, excluded: Sequence[Exclusion], steps: int
) -> dict[str, str]:
    """A place is marked if any minute in it is, so that no outage is too brief to show."""
    total = (whole.until_us - whole.since_us) // MINUTE_US
    edges = np.unique(np.linspace(0, total, _LANE_PLACES + 1).round().astype(np.int64))
    edges_us = (whole.since_us + edges * MINUTE_US).clip(*span.whole_minutes())
    observed, poor = (
        np.diff(np.searchsorted(times_us, edges_us))
        for times_us in (minutes["time_us"], minutes["time_us"][minutes["is_poor"]])
    )
    is_excluded = are_excluded(excluded, edges_us[:-1])
    starts_us = [one.since_us for one in excluded]
    is_excluded |= np.diff(np.searchsorted(sorted(starts_us), edges_us)) > 0
    marked = {
        "poor view": poor > 0,
        "not observed": (observed < np.diff(edges_us) // MINUTE_US) & ~is_excluded,
        "excluded": is_excluded,
    }
    return {name: _bands(on, edges * steps / total) for name, on in marked.items() if on.any()}


def _bands(is_on: Bools, edges: Floats) -> str:
    ends = edges[np.flatnonzero(np.diff(is_on, prepend=False, append=False))].reshape(-1, 2)
    return "".join(f"M{left:.6g} 0H{right:.6g}V100H{left:.6g}z" for left, right in ends)


def _ticks(span: Span, every_us: int) -> Ticks:
    """Midnight is given by its date, and is among the half that a phone shows."""
    ticks, length_us = [], span.until_us - span.since_us
    date = "%b %Y" if every_us > 28 * DAY_US else "%-d %b"
    for time_us in range(span.since_us + -span.since_us % every_us, span.until_us, every_us):
        words = to_datetime(time_us).strftime("%H:%M" if time_us % DAY_US else date)
        place = round(100 * (time_us - span.since_us) / length_us, 4)
        ticks.append((place, words, time_us // every_us % 2 == 1))
    return ticks
