"""How much of the snow is graupel, and how sure the counts and shares are."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rigd.classes import COUNTED_AS, GRAUPEL, SNOW_LABELS
from rigd.records import Floats, Integers
from rigd.weather.calibration import LEAK
from rigd.weather.evidence import NO_CLASS
from rigd.weather.periods import Periods

TRACKING_ERROR = 0.015  # σ of a count, from tracks that are broken, joined or hidden
UNSEEN_ERROR = 0.25  # σ of the number that is added for particles that were not seen
MIX_IN_DOUBT = 2  # doubtful tracks move the mix, and the mix moves them: a factor on the variance

_GRAUPEL = COUNTED_AS.index(GRAUPEL)
_SNOW = [COUNTED_AS.index(label) for label in SNOW_LABELS]
_Z = NormalDist().inv_cdf(0.975)


class Interval(NamedTuple):
    """A value and its 95% interval; NaN where there is none."""

    value: Floats
    low: Floats
    high: Floats


def ratio(top: Floats | Integers, bottom: Floats | Integers) -> Floats:
    """NaN where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)


def graupel_share(amounts: Floats | Integers) -> Floats:
    """Of the snow, from amounts whose last axis is the class."""
    return ratio(amounts[..., _GRAUPEL], amounts[..., _SNOW].sum(axis=-1))


def share_by_number(particles: Floats) -> Floats:
    """NaN where there is no snow, or no more than a few drops that were taken for it."""
    least = np.maximum(LEAK * particles[..., :NO_CLASS].sum(axis=-1), 0.5)
    return np.where(particles[..., _SNOW].sum(axis=-1) >= least, graupel_share(particles), np.nan)


def whole_numbers(amounts: Floats) -> Integers:
    """Rounded so that the classes, along the last axis, still add up to their total.

    >>> whole_numbers(np.array([1.4, 1.4, 0.2]))
    array([1, 2, 0])
    """
    return np.asarray(np.diff(np.rint(amounts.cumsum(axis=-1)), prepend=0), np.int64)


class Counts:
    """The particles of each row and class, with all that makes them uncertain."""

    def __init__(self, periods: Periods) -> None:
        minutes, calibration = periods.minutes, periods.calibration
        self.particles = periods.over_minutes(minutes["particles"])
        self._tracks = periods.over_minutes(minutes["tracks"])
        unlabelled = (minutes["particles"] - minutes["reviewed"])[:, :NO_CLASS].sum(axis=1)
        terms = periods.over_minutes(calibration.terms(minutes) * unlabelled[:, None, None])
        doubt = periods.over_minutes(minutes["variance"])[:, :NO_CLASS]
        self._mistaken = calibration.variance(terms) + MIX_IN_DOUBT * doubt  # a variance
        unseen = np.maximum(self.particles - periods.over_minutes(minutes["guess"]), 0)
        self._missed = (unseen + (UNSEEN_ERROR * unseen) ** 2)[:, :NO_CLASS]  # and another

    def interval(self) -> Interval:
        """Of what fell through the view, [row, class]."""
        particles = self.particles[:, :NO_CLASS]
        reach = _Z * np.sqrt(self._mistaken + self._missed + (TRACKING_ERROR * particles) ** 2)
        return Interval(particles, np.maximum(particles - reach, 0), particles + reach)

    def by_number(self) -> Interval:
        """Graupel's share of the snow: these particles are a sample of it."""
        share = share_by_number(self.particles)
        return _widened(_wilson(share, self._tracks[:, _SNOW].sum(axis=1)), self._error(share))

    def by_mass(self, masses: Floats, variances: Floats) -> Interval:
        """Its share of the mass. `variances` are those of particles that arrive by chance."""
        of_number = self.by_number().value
        share = np.where(np.isnan(of_number), np.nan, graupel_share(masses))
        graupel, total = masses[:, _GRAUPEL], masses[:, _SNOW].sum(axis=1)
        of_graupel, of_total = variances[:, _GRAUPEL], variances[:, _SNOW].sum(axis=1)
        rest, of_rest = total - graupel, of_total - of_graupel
        # As many equal particles as would give the same variance.
        mixed = ratio(rest * graupel, rest**2 * of_graupel + graupel**2 * of_rest)
        equal = total**2 * np.where(np.isfinite(mixed), mixed, ratio(np.ones_like(total), of_total))
        equal = np.minimum(equal, self._tracks[:, _SNOW].sum(axis=1))
        # A particle taken for the other class takes its own weight along.
        leverage = np.fmax(ratio(share * (1 - share), of_number * (1 - of_number)), 1)
        return _widened(_wilson(share, equal), np.minimum(leverage, 3) * self._error(of_number))

    @property
    def _snow(self) -> Floats:
        return np.asarray(self.particles[:, _SNOW].sum(axis=1))

    def _error(self, share: Floats) -> Floats:
        """σ of the share by number, from wrong classes and from the allowance for the unseen."""
        of_graupel, of_all = self._missed[:, _GRAUPEL], self._missed[:, _SNOW].sum(axis=1)
        missed = (1 - share) ** 2 * of_graupel + share**2 * (of_all - of_graupel)
        return ratio(np.sqrt(self._mistaken[:, _GRAUPEL] + missed), self._snow)


def _wilson(share: Floats, count: Floats) -> Interval:
    """Wilson's interval.

    >>> np.round(_wilson(np.array(0.2), np.array(10.0)), 3)
    array([0.2  , 0.057, 0.51 ])
    """
    pull = _Z**2 / np.maximum(count, 0.5)
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return Interval(share, centre - half, centre + half)


def _widened(share: Interval, sigma: Floats) -> Interval:
    down, up = (np.hypot(end - share.value, _Z * sigma) for end in (share.low, share.high))
    return Interval(share.value, (share.value - down).clip(0, 1), (share.value + up).clip(0, 1))
