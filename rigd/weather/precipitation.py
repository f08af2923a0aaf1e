"""What kind of weather a minute or an event is."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from rigd.classes import COUNTED_AS, UNCLASSIFIED
from rigd.records import Floats
from rigd.weather.evidence import NO_CLASS
from rigd.weather.periods import Periods
from rigd.weather.population import IS_ICE

MIXED = "mixed"
RAIN_FROM, MIXED_FROM = 0.8, 0.1  # rain's share of the classified particles
FEWEST_DROPS = 2.5  # to make snow mixed
# Wind lifts fragments far smaller and far more numerous than the snow that falls.
FRAGMENT_BELOW_MM, BLOWING_FROM_M3, BLOWING_SHARE = 1.0, 500, 0.6
SMALLEST_MM, STEEPEST_PER_MM = 0.3, 2.5  # that is seen; Λ of the snow that is allowed for
# What it takes to name the commonest class: so many particles, and such a share of them all.
FEWEST_CLASSIFIED, LEAST_CLASSIFIED_SHARE = 10, 0.3


class Precipitation(StrEnum):
    """netCDF files number these, so a new one goes last."""

    DRY = "dry"
    SNOW = "snow"
    RAIN = "rain"
    MIXED = "mixed"
    BLOWING_SNOW = "blowing snow"
    UNCLASSIFIED = "unclassified"


def precipitation(periods: Periods) -> NDArray[np.str_]:
    """A Precipitation for each row."""
    particles = periods.over_minutes(periods.minutes["particles"])[:, :NO_CLASS]
    classified, drops = particles.sum(axis=1), particles[:, ~IS_ICE].sum(axis=1)
    all_m3 = periods.in_air(periods.bodies.size_mm**0).sum(axis=1)
    least_m3 = np.maximum(BLOWING_SHARE * all_m3, BLOWING_FROM_M3)
    cases = {
        Precipitation.DRY: ~periods.over_minutes(periods.minutes["sightings"]).any(axis=1),
        Precipitation.BLOWING_SNOW: _lifted_m3(periods) >= least_m3,
        Precipitation.UNCLASSIFIED: classified == 0,
        Precipitation.RAIN: drops >= RAIN_FROM * classified,
        Precipitation.MIXED: drops >= np.maximum(MIXED_FROM * classified, FEWEST_DROPS),
    }
    return np.select(list(cases.values()), list(map(str, cases)), str(Precipitation.SNOW))


def _lifted_m3(periods: Periods) -> Floats:
    """Fragments beyond those of the snowfall, whose N(D) rises exponentially towards small D."""
    beyond_mm = periods.bodies.size_mm - FRAGMENT_BELOW_MM
    fragments_m3, larger_m3, beyond_mm_m3 = (
        periods.in_air(values)[:, np.append(IS_ICE, True)].sum(axis=1)
        for values in (beyond_mm < 0, beyond_mm >= 0, np.maximum(beyond_mm, 0))
    )
    slope_per_mm = np.minimum(larger_m3 / np.maximum(beyond_mm_m3, 1e-9), STEEPEST_PER_MM)
    falling_m3 = larger_m3 * np.expm1(slope_per_mm * (FRAGMENT_BELOW_MM - SMALLEST_MM))
    return np.asarray(fragments_m3 - falling_m3)


def dominant(amounts: Floats, particles: Floats) -> NDArray[np.str_]:
    """The class with the largest amount, given the particles; both are indexed [row, class].

    It is "mixed" where chance could explain the lead.
    """
    amounts, classified = amounts[:, :NO_CLASS], particles[:, :NO_CLASS].sum(axis=1)
    second, first = np.sort(amounts, axis=1)[:, -2:].T
    enough = np.maximum(FEWEST_CLASSIFIED, LEAST_CLASSIFIED_SHARE * particles.sum(axis=1))
    is_close = (first - second) ** 2 * classified <= (first + second) ** 2
    leader = np.array(COUNTED_AS)[amounts.argmax(axis=1)]
    return np.select(
        [(classified < enough) | (first == 0), is_close], [UNCLASSIFIED, MIXED], leader
    )
