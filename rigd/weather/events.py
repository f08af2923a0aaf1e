"""Events: spells of wet minutes, and what fell in each."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigd.errors import RigdError
from rigd.records import Floats, Integers, Records
from rigd.settings import Settings
from rigd.times import MINUTE_US, Span
from rigd.weather.shares import cell_rates_mm_h, ratio
from rigd.weather.tallies import Tallies

SHORT_BELOW_US = 5 * MINUTE_US
SHORT_BELOW_WET_MINUTES = 3
_LONGEST_GAP_MINUTES = 525_600


@dataclass(frozen=True, slots=True)
class EventRule:
    """A minute is wet from `threshold_m3` up. An outage is not dry, so it has its own limit."""

    gap_minutes: float = 60  # of observed dry weather that end an event
    threshold_m3: float = 2
    outage_minutes: float | None = None  # of no observation that end one; by default, the gap

    def __post_init__(self) -> None:
        for name, minutes in (("gap", self.gap_minutes), ("outage", self.outage_limit_minutes)):
            if not 0 < minutes <= _LONGEST_GAP_MINUTES:
                raise RigdError(
                    f"the {name} is {minutes:g}: give minutes, above 0 and up to a year"
                )
        if not 0 <= self.threshold_m3 < np.inf:
            raise RigdError(
                f"the threshold is {self.threshold_m3:g}: give particles a cubic metre, 0 or more"
            )

    @property
    def outage_limit_minutes(self) -> float:
        return self.gap_minutes if self.outage_minutes is None else self.outage_minutes


class Spells(NamedTuple):
    """One entry an event. Where an axis follows, it is the class."""

    start_us: Integers  # the first sighting of its first wet minute
    end_us: Integers  # one frame after the last sighting of its last
    observed_us: Floats
    short: NDArray[np.bool_]
    open_start: NDArray[np.bool_]  # the minute before was not observed: it may have begun earlier
    open_end: NDArray[np.bool_]
    particles: Floats
    sightings: Floats
    mass: Floats  # in no particular unit
    mass_variance: Floats
    mean_concentration_m3: Floats
    peak_concentration_m3: Floats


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


def find_spells(tallies: Tallies, coverage: Records, rule: EventRule, settings: Settings) -> Spells:
    """`coverage` must hold at least the minutes of `surroundings`."""
    minutes, wet = tallies.minutes, wet_rows(tallies, rule)
    begins, ends = _edges(minutes["time_us"][wet], coverage["time_us"], rule)
    first, last = wet[begins], wet[ends]
    first_us, last_us = minutes["time_us"][first], minutes["time_us"][last]

    def total(values: Floats | Integers) -> Floats:
        return _reduce(np.add, values, first, last + 1)

    frames = _at(coverage, minutes["time_us"], "frames")
    observed_us = _at(coverage, minutes["time_us"], "observed_us")
    period_us = np.maximum(observed_us // np.maximum(frames, 1), 1)
    start_us = minutes["first_us"][first]
    end_us = np.minimum(minutes["last_us"][last] + period_us[last], last_us + MINUTE_US)
    concentration_m3 = _concentration_m3(tallies)
    mass, variance = _masses(tallies, np.maximum(observed_us, 1), settings)
    event_coverage = np.searchsorted(coverage["time_us"], [first_us, last_us + 1])
    return Spells(
        start_us,
        end_us,
        observed_us=_observed_us(coverage, end_us) - _observed_us(coverage, start_us),
        short=(end_us - start_us < SHORT_BELOW_US) | (ends - begins + 1 < SHORT_BELOW_WET_MINUTES),
        open_start=_at(coverage, first_us - MINUTE_US, "frames") == 0,
        open_end=_at(coverage, last_us + MINUTE_US, "frames") == 0,
        particles=total(minutes["particles"]),
        sightings=total(minutes["sightings"]),
        mass=total(mass),
        mass_variance=total(variance),
        mean_concentration_m3=ratio(
            total(concentration_m3 * frames), _reduce(np.add, coverage["frames"], *event_coverage)
        ),
        peak_concentration_m3=_reduce(np.maximum, concentration_m3, first, last + 1),
    )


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


def _reduce(how: np.ufunc, values: Floats | Integers, starts: Integers, stops: Integers) -> Floats:
    """One result for each slice of rows."""
    padded = np.concatenate([values, np.zeros((1, *values.shape[1:]))])
    return how.reduceat(padded, np.column_stack([starts, stops]).ravel())[::2]


def _at(coverage: Records, times_us: Integers, field: str) -> Integers:
    """A field of the coverage at these minutes; 0 where one was not observed."""
    rows = np.searchsorted(coverage["time_us"], times_us)
    found = np.append(coverage["time_us"], -1)[rows] == times_us
    return np.where(found, np.append(coverage[field], 0)[rows], 0)


def _observed_us(coverage: Records, until_us: Integers) -> Floats:
    """The time observed up to each moment, spread evenly over each minute's frames."""
    if not len(coverage):
        return np.zeros(len(until_us))
    rows = np.maximum(np.searchsorted(coverage["first_us"], until_us, "right") - 1, 0)
    minute = coverage[rows]
    ends_us = minute["last_us"] + np.maximum(minute["observed_us"] // minute["frames"], 1)
    ends_us = np.minimum(ends_us, minute["time_us"] + MINUTE_US)
    to_come = ((ends_us - until_us) / (ends_us - minute["first_us"])).clip(0, 1)
    return np.asarray(coverage["observed_us"].cumsum()[rows] - to_come * minute["observed_us"])


def _masses(tallies: Tallies, observed_us: Integers, settings: Settings) -> tuple[Floats, Floats]:
    """What fell in each minute and class, and its variance if particles arrive by chance."""
    rates = cell_rates_mm_h(tallies, settings)
    minutes, time_us = tallies.minutes, observed_us[:, None].astype(float)
    repeats = np.maximum(minutes["sightings"] / np.maximum(minutes["particles"], 1), 1)
    variance = tallies.by_class(rates**2 / tallies.cells["sightings"]) * repeats
    return tallies.by_class(rates) * time_us, variance * time_us**2
