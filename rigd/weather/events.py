"""Events: spells of wet minutes, and what fell in each."""

import numpy as np
from numpy.typing import NDArray

from rigd.records import Floats, Integers, Records
from rigd.settings import Settings
from rigd.times import HOUR_US, MINUTE_US, SECOND_US, Span
from rigd.weather import series, spectra
from rigd.weather.event_rule import EventRule
from rigd.weather.periods import Observed, Periods
from rigd.weather.precipitation import (
    MIXED_FROM,
    RAIN_FROM,
    Precipitation,
    dominant,
    precipitation,
)
from rigd.weather.shares import Counts, Interval, ratio
from rigd.weather.spectra import Columns
from rigd.weather.tallies import Tallies

SHORT_BELOW_US = 5 * MINUTE_US
SHORT_BELOW_WET_MINUTES = 3


def wet_rows(tallies: Tallies, rule: EventRule) -> Integers:
    return np.flatnonzero(_concentration_m3(tallies) >= rule.threshold_m3)


def surroundings(tallies: Tallies, rule: EventRule) -> list[Span]:
    """The only stretches whose coverage bears on the events, which spares reading a dry season."""
    wet_us = tallies.minutes["time_us"][wet_rows(tallies, rule)]
    apart = np.diff(wet_us) > (rule.gap_minutes + rule.outage_limit_minutes + 2) * MINUTE_US
    return [
        Span(int(group[0]) - MINUTE_US, int(group[-1]) + 2 * MINUTE_US)
        for group in np.split(wet_us, np.flatnonzero(apart) + 1)
        if len(group)
    ]


def find_events(observed: Observed, rule: EventRule, settings: Settings) -> Columns:
    """The columns of the events; `start` and `end` are in microseconds.

    The coverage must hold at least the minutes of `surroundings`.
    """
    coverage, tallies, _ = observed
    minutes, wet = tallies.minutes, wet_rows(tallies, rule)
    begins, ends = _edges(minutes["time_us"][wet], coverage["time_us"], rule)
    first, last = minutes[wet[begins]], minutes[wet[ends]]
    events = Periods(observed, settings, first["time_us"], last["time_us"] + MINUTE_US)
    period_us = _periods_us(coverage)[np.searchsorted(coverage["time_us"], last["time_us"])]
    start_us = first["first_us"]
    end_us = np.minimum(last["last_us"] + period_us, last["time_us"] + MINUTE_US)
    duration_us = end_us - start_us
    observed_us = _observed_us(coverage, end_us) - _observed_us(coverage, start_us)
    observed_us = np.minimum(observed_us, duration_us)
    concentration_m3 = events.in_air(np.ones(len(events.cells))).sum(axis=1)
    peak_m3 = events.over_minutes(_concentration_m3(tallies), np.maximum)
    return {
        "start": start_us,
        "end": end_us,
        **series.counts(events),
        **_what_fell(events),
        "precipitation": _precipitation(events, observed, rule),
        "mean_concentration_m3": concentration_m3.round(2),
        "peak_concentration_m3": peak_m3.round(2),
        "duration_s": (duration_us / SECOND_US).round(3),
        "observed_s": (observed_us / SECOND_US).round(3),
        "observed_share": observed_us / duration_us,
        **series.quality(events),
        "short": (duration_us < SHORT_BELOW_US) | (ends - begins + 1 < SHORT_BELOW_WET_MINUTES),
        "open_start": ~np.isin(first["time_us"] - MINUTE_US, coverage["time_us"]),
        "open_end": ~np.isin(last["time_us"] + MINUTE_US, coverage["time_us"]),
    }


def _what_fell(events: Periods) -> Columns:
    counts, cells, minutes = Counts(events), events.cells, events.minutes
    hours = events.of_each_cell(lasted_us(events.coverage)) / HOUR_US
    fell_mm = events.weights.rate_mm_h * cells["concentration_m3"] * hours
    # Particles arrive by chance, and each is seen several times.
    repeats = np.maximum(ratio(minutes["sightings"], minutes["guess"]), 1)
    repeats = np.nan_to_num(repeats, nan=1)[events.tallies.cell_minute, cells["kind"]]
    variance = events.over_cells(fell_mm**2 * repeats / np.maximum(cells["sightings"], 1))
    masses, (_, lows, highs) = events.over_cells(fell_mm), counts.interval()
    measured = spectra.measured(events)
    columns: Columns = {}
    for name, low, high in zip(series.PARTICLE_COLUMNS, lows.T, highs.T, strict=False):
        columns[f"{name}_low"] = np.floor(low).astype(int)
        columns[f"{name}_high"] = np.ceil(high).astype(int)
    return columns | {
        **_with_interval("graupel_share", counts.by_number()),
        **_with_interval("graupel_mass_share", counts.by_mass(masses, variance)),
        "dominant": dominant(counts.particles, counts.particles),
        "dominant_by_mass": dominant(masses, counts.particles),
        "accumulation_mm": masses.sum(axis=1),
        **{
            f"{prefix}accumulation_mm": mm
            for prefix, mm in zip(spectra.PREFIXES[1:], masses.T, strict=True)
        },
        **{name: measured[name] for name in ("dm_mm", "density_kg_m3", "ze_dbz", "from_laws")},
    }


def _with_interval(name: str, share: Interval) -> Columns:
    return dict(zip((name, f"{name}_low", f"{name}_high"), share, strict=True))


def _precipitation(events: Periods, observed: Observed, rule: EventRule) -> NDArray[np.str_]:
    """By its wet minutes: an hour of rain makes a day of snow mixed, however few the drops."""
    times_us = events.minutes["time_us"]
    kinds = precipitation(Periods(observed, events.settings, times_us, times_us + MINUTE_US))
    is_wet = _concentration_m3(events.tallies) >= rule.threshold_m3
    wet = events.over_minutes(is_wet)
    share = {kind: events.over_minutes(is_wet & (kinds == kind)) / wet for kind in Precipitation}
    with_rain = share[Precipitation.RAIN] + share[Precipitation.MIXED]
    of_all = precipitation(events)
    cases = {
        Precipitation.BLOWING_SNOW: share[Precipitation.BLOWING_SNOW] >= 0.5,
        Precipitation.RAIN: (of_all == Precipitation.RAIN) & (with_rain >= RAIN_FROM),
        Precipitation.MIXED: (of_all == Precipitation.RAIN) | (with_rain >= MIXED_FROM),
    }
    return np.select(list(cases.values()), list(map(str, cases)), of_all)


def lasted_us(coverage: Records) -> Integers:
    """The time that each minute's rate holds for: all of it, unless observing began or ended."""
    times_us, follows = coverage["time_us"], np.diff(coverage["time_us"]) == MINUTE_US
    since_us, until_us = coverage["first_us"].copy(), coverage["last_us"] + _periods_us(coverage)
    since_us[1:][follows] = until_us[:-1][follows] = times_us[1:][follows]
    return np.asarray(np.minimum(until_us, times_us + MINUTE_US) - since_us)


def _periods_us(coverage: Records) -> Integers:
    return np.asarray(np.maximum(coverage["observed_us"] // coverage["frames"], 1))


def _concentration_m3(tallies: Tallies) -> Floats:
    by_minute = np.bincount(
        tallies.cell_minute, tallies.cells["concentration_m3"], len(tallies.minutes)
    )
    return by_minute.astype(float)


def _edges(wet_us: Integers, observed_us: Integers, rule: EventRule) -> tuple[Integers, Integers]:
    """Which of the wet minutes begin an event, and which end one."""
    between = np.diff(wet_us) // MINUTE_US - 1
    dry = np.searchsorted(observed_us, wet_us[1:]) - np.searchsorted(observed_us, wet_us[:-1] + 1)
    breaks = np.ones(len(wet_us) + 1, bool)
    breaks[1:-1] = (dry >= rule.gap_minutes) | (between - dry >= rule.outage_limit_minutes)
    return np.flatnonzero(breaks[:-1]), np.flatnonzero(breaks[1:])


def _observed_us(coverage: Records, until_us: Integers) -> Floats:
    """The time observed up to each moment, spread evenly over each minute's frames."""
    if not len(coverage):
        return np.zeros(len(until_us))
    rows = np.maximum(np.searchsorted(coverage["first_us"], until_us, "right") - 1, 0)
    minute = coverage[rows]
    ends_us = minute["last_us"] + _periods_us(minute)
    ends_us = np.minimum(ends_us, minute["time_us"] + MINUTE_US)
    to_come = ((ends_us - until_us) / (ends_us - minute["first_us"])).clip(0, 1)
    return np.asarray(coverage["observed_us"].cumsum()[rows] - to_come * minute["observed_us"])
