"""What fell, minute by minute, in the few figures that a glance takes in."""

from typing import NamedTuple

import numpy as np

from rigd.classes import LABELS
from rigd.products.series import read_observed
from rigd.records import Floats, Records
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.times import HOUR_US, MINUTE_US, Span
from rigd.weather.events import lasted_us
from rigd.weather.evidence import NO_CLASS
from rigd.weather.periods import Observed, Periods
from rigd.weather.tallies import KINDS

POOR_BELOW = 0.9  # of a minute's frames, times the share of their view that was clear
SURE_FROM = 20  # particles, with which a minute has its full say in which class leads
CHANGE_COST = 0.6  # in minutes of one class alone

# An observed minute. Its rates hold for `lasted_us`, as in an event's accumulation.
MINUTE = np.dtype(
    [
        ("time_us", "i8"),
        ("lasted_us", "i8"),
        ("is_poor", "?"),
        ("particles", "f4", KINDS),
        ("mm", "f4", KINDS),
    ]
)


class Totals(NamedTuple):
    observed_us: int
    poor_us: int
    particles: Floats  # by class
    mm: Floats

    @property
    def rate_mm_h(self) -> float:
        return float(self.mm.sum()) * HOUR_US / self.observed_us


def read_minutes(database: Database, settings: Settings, span: Span) -> Records:
    return by_minute(read_observed(database, span), settings)


def by_minute(observed: Observed, settings: Settings) -> Records:
    coverage, tallied, rows = observed.coverage, observed.tallies.minutes, observed.tallied_rows
    periods = Periods(observed, settings, tallied["time_us"], tallied["time_us"] + MINUTE_US)
    seen = coverage["frames"] * np.nan_to_num(coverage["clear_share"], nan=1)
    minutes = np.zeros(len(coverage), MINUTE)
    minutes["time_us"], minutes["lasted_us"] = coverage["time_us"], lasted_us(coverage)
    minutes["is_poor"] = seen < POOR_BELOW * (coverage["frames"] + coverage["lost_frames"])
    minutes["particles"][rows] = tallied["particles"]
    hours = minutes["lasted_us"][rows, None] / HOUR_US
    minutes["mm"][rows] = periods.in_air(periods.weights.rate_mm_h) * hours
    return minutes


def totals(minutes: Records) -> Totals:
    lasted = minutes["lasted_us"]
    sums = (minutes[name].sum(axis=0, dtype=float) for name in ("particles", "mm"))
    return Totals(int(lasted.sum()), int(lasted[minutes["is_poor"]].sum()), *sums)


def leaders(minutes: Records) -> list[tuple[int, str]]:
    """Each minute from which another class is the commonest, and that class.

    Of all courses, this is the one whose classes have the largest shares, less a cost for each
    change (Viterbi's algorithm). So a stray minute makes no change, and a true one is not late.
    """
    minutes = minutes[minutes["particles"][:, :NO_CLASS].any(axis=1)]
    counts = minutes["particles"][:, :NO_CLASS]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), SURE_FROM)
    courses: list[tuple[float, list[tuple[int, str]]]] = [(-np.inf, [])] * NO_CLASS
    score, changes = 0.0, courses[0][1]  # of the best so far
    for time_us, gains in zip(minutes["time_us"].tolist(), shares.tolist(), strict=True):
        for kind, (own_score, own) in enumerate(courses):
            if own_score < score - CHANGE_COST:
                own_score, own = score - CHANGE_COST, [*changes, (time_us, LABELS[kind])]
            courses[kind] = own_score + gains[kind], own
        score, changes = max(courses, key=lambda course: course[0])
    return changes
