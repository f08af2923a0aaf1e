"""How much of the classified snow is graupel, and how sure that is."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rigd.records import Floats, Integers
from rigd.settings import Settings
from rigd.weather.laws import rate_mm_h
from rigd.weather.tallies import GRAUPEL_KIND, SNOWFLAKE_KIND, Tallies

REVIEWS_NEEDED = 30  # of each class
_LEAST_SKILL = 0.2  # sensitivity + specificity - 1; below this a correction is mostly noise
_Z = NormalDist().inv_cdf(0.975)


class Share(NamedTuple):
    """A fraction and its 95% interval; NaN where nothing was classified."""

    value: Floats
    low: Floats
    high: Floats


def ratio(top: Floats | Integers, bottom: Floats | Integers) -> Floats:
    """NaN where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)


def graupel_share(amounts: Floats | Integers) -> Floats:
    """From amounts whose last axis is the class."""
    graupel = amounts[..., GRAUPEL_KIND]
    return ratio(graupel, graupel + amounts[..., SNOWFLAKE_KIND])


def cell_rates_mm_h(tallies: Tallies, settings: Settings) -> Floats:
    """The mass flux of each classified cell; 0 for the others."""
    cells = tallies.cells
    rates = np.zeros(len(cells))
    for kind, law in enumerate(settings.laws.values()):
        chosen = cells["kind"] == kind
        rates[chosen] = rate_mm_h(cells["size_mm"][chosen], law)
    rates *= cells["concentration_m3"]
    return rates


def by_number(particles: Floats) -> Share:
    """With Wilson's interval.

    >>> np.round(by_number(np.array([8, 2, 5])), 3)
    array([0.2  , 0.057, 0.51 ])
    """
    return _wilson(graupel_share(particles), _classified(particles))


def by_mass(masses: Floats, variances: Floats) -> Share:
    """With Wilson's interval for as many equal particles as would give the same variance."""
    snow, graupel = masses[..., SNOWFLAKE_KIND], masses[..., GRAUPEL_KIND]
    of_snow, of_graupel = variances[..., SNOWFLAKE_KIND], variances[..., GRAUPEL_KIND]
    mixed = ratio(snow * graupel, snow**2 * of_graupel + graupel**2 * of_snow)
    pure = ratio(np.ones_like(snow), of_snow + of_graupel)
    equal_particles = (snow + graupel) ** 2 * np.where(snow * graupel > 0, mixed, pure)
    return _wilson(graupel_share(masses), equal_particles)


def corrected(particles: Floats, reviewed: Floats, confusion: Integers) -> Share:
    """The share by number, less the model's measured error; NaN without enough reviews.

    `reviewed` are those of the `particles` that a person labelled, which need no correction.
    `confusion` counts randomly reviewed tracks, indexed [person's class, model's class].
    This is Rogan and Gladen's estimate; its interval adds the uncertainty of both error rates.
    """
    checked = confusion.sum(axis=1)
    right = _wilson(ratio(confusion.diagonal(), checked), checked.astype(float))
    skill = right.value.sum() - 1
    if checked.min() < REVIEWS_NEEDED or skill < _LEAST_SKILL:
        return Share(*np.full(3, np.nan))
    of_reviewed, seen = by_number(reviewed), by_number(particles - reviewed)
    value = ((seen.value + right.value[SNOWFLAKE_KIND] - 1) / skill).clip(0, 1)
    # Each rate's own lopsided interval is carried through, as it is never 0 wide at 100% right.
    up, down = right.high - right.value, right.value - right.low

    def reach(of_seen: Floats, of_snow: Floats, of_graupel: Floats) -> Floats:
        of_rates = np.hypot((1 - value) * of_snow[SNOWFLAKE_KIND], value * of_graupel[GRAUPEL_KIND])
        return np.asarray(np.hypot(of_seen, of_rates) / skill)

    low = value - reach(seen.value - seen.low, down, up)
    high = value + reach(seen.high - seen.value, up, down)
    of_rest = np.clip([value, low, high], 0, 1)
    weight = ratio(_classified(reviewed), _classified(particles))
    return Share(*(weight * np.nan_to_num(of_reviewed) + (1 - weight) * np.nan_to_num(of_rest)))


def _classified(particles: Floats) -> Floats:
    return particles[..., SNOWFLAKE_KIND] + particles[..., GRAUPEL_KIND]


def _wilson(share: Floats, count: Floats) -> Share:
    pull = _Z**2 * ratio(np.ones_like(share), count)
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Share(share, (centre - half).clip(0, share), (centre + half).clip(share, 1))
