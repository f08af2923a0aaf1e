"""The snow of each minute: how much of each class is in the air, how large it is, and how fast.

It is the population that makes the tracks likeliest, found by expectation–maximisation. Tracks
weigh by their sightings, which are a fair sample of the air however fast the particles are.
"""

from typing import NamedTuple

import numpy as np

from rigd.classes import CLASSES
from rigd.records import Bools, Floats, Integers, Records
from rigd.times import MINUTE_US
from rigd.weather.speeds import Speeds, Weighed, read_speeds
from rigd.weather.tracks import Tracks

REFERENCE_MM = 3.0
_RANGE_EDGES_MM = np.array([1.5, 2, 3, 4, 6, 9])  # within these ranges the mix is the same
_K, _RANGES = len(CLASSES), len(_RANGE_EDGES_MM) + 2  # the small have a range of their own

SPEED_LAWS = np.dtype(
    [
        ("log_speed", "<f4", _K),  # of m/s, at REFERENCE_MM
        ("exponent", "<f4", _K),  # of v(D)
        ("scatter", "<f4", _K),  # σ of the log speed
        ("speeds", "<f4", _K),  # how many sure speeds the fit is worth
    ]
)
POPULATION = np.dtype(
    [
        ("mix", "<f4", (2, _K)),  # each class's share of the particles in the air; of small ones
        ("tracks", "<f4"),  # how many, of this minute and those around, the mix rests on
        ("tilt", "<f4", (_RANGES, _K)),  # factors on the mix, by size
        # To tell classes apart, a rare one is held near its law. Else it would take on the speeds
        # of the common one, and collect those of its pictures that mislead.
        ("held", SPEED_LAWS),
        ("free", SPEED_LAWS),  # of the tracks, once they have their classes
    ]
)


class Priors(NamedTuple):
    """What is assumed until the tracks say otherwise. Weights are in tracks."""

    picture_floor: float = 0.02  # no one picture rules a class out
    picture_gain: float = 0.1  # n pictures of one particle count as n to this power
    # At first only pictures tell one ice from another. Else a class that falls far from its law
    # would be ruled out before its speeds were fitted.
    picture_rounds: int = 1
    neighbours: float = 15  # the weight of the minutes around in a minute's mix
    mix_reach: tuple[float, float] = (40, 240)  # in tracks, and in minutes
    speed_reach: tuple[float, float] = (150, 10)
    all_sizes: tuple[float, float] = (4, 0.05)  # the whole mix's weight in a size's: fixed, share
    law_speed: float = 0.5  # the weight of the law's speed
    law_exponent: float = 2.0
    law_for_rare: float = 0.5  # more for each track of another class, if those are nearly all
    misleading: float = 2  # small ones look more alike: such a track weighs as 1 / D to this power
    law_for_blind: float = 0.08  # and for each track that is known only to be fast
    scatter: tuple[float, float, float] = (0.1, 0.2, 0.6)  # least, usual and most


PRIORS = Priors()
ROUNDS, MIX_STEPS, FREE_ROUNDS = 6, 8, 3
MOST_FITTED = 3000  # tracks; a fair sample of more tells as much

_EXPONENTS = np.array([row.law.speed_exponent for row in CLASSES])
_LOG_SPEEDS = np.log([row.law.speed_m_s for row in CLASSES]) + _EXPONENTS * np.log(REFERENCE_MM)
IS_ICE = np.array([row.is_ice for row in CLASSES])
_LARGEST_MM = np.array([row.largest_mm for row in CLASSES])


class Clues(NamedTuple):
    """What the fit needs of each track."""

    minute: Integers  # its row among the populations
    log_size: Floats  # of its size over REFERENCE_MM
    size_range: Integers
    is_small: Bools
    looks: Floats  # [track, class]: the likelihood of its pictures and of its size
    speeds: Speeds

    def of(self, chosen: Bools) -> "Clues":
        return Clues._make([*(values[chosen] for values in self[:-1]), self.speeds.of(chosen)])

    def usual_speeds(self, laws: Records) -> tuple[Floats, Floats]:
        """The mean and σ of the log speed that each class has at its size, [track, class]."""
        log_speed, exponent, scatter = (
            laws[name][self.minute] for name in ("log_speed", "exponent", "scatter")
        )
        return log_speed + exponent * self.log_size[:, None], scatter

    def chances(self, populations: Records, likelihood: Floats) -> Floats:
        """Bayes's rule: the probability of each class, given the likelihood of all its clues."""
        mix = populations["mix"][self.minute, self.is_small.astype(np.intp)]
        joint = mix * populations["tilt"][self.minute, self.size_range] * likelihood + 1e-30
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))


def read_clues(tracks: Tracks, minutes_us: Integers) -> Clues:
    """A track that was never seen whole is taken to be of the usual size, if it is not larger."""
    sized = np.isfinite(tracks.size_mm)
    usual_mm = np.median(tracks.size_mm[sized]) if sized.any() else REFERENCE_MM
    shown_mm = np.maximum(tracks.mean(tracks.seen["max_dimension_mm"]), usual_mm)
    size_mm = np.where(sized, tracks.size_mm, shown_mm)
    count, chances = tracks.pictures
    power = np.minimum(count, 4)[:, None] ** PRIORS.picture_gain
    looks = np.nan_to_num((chances + PRIORS.picture_floor * (chances > 0)) ** power, nan=1)
    looks /= 1 + (size_mm[:, None] / _LARGEST_MM) ** 6
    minute = np.searchsorted(minutes_us, tracks.seen["time_us"][tracks.first], "right") - 1
    size_range = np.where(tracks.is_small, 0, 1 + np.searchsorted(_RANGE_EDGES_MM, size_mm))
    log_size = np.log(size_mm / REFERENCE_MM)
    return Clues(minute.clip(0), log_size, size_range, tracks.is_small, looks, read_speeds(tracks))


def fit_populations(clues: Clues, weights: Floats, minutes_us: Integers) -> Records:
    """A POPULATION for each minute. `weights` are the tracks' whole sightings, or 0."""
    fitted = weights > 0
    fitted[fitted] = np.arange(fitted.sum()) % -(-fitted.sum() // MOST_FITTED or 1) == 0
    clues, weights = clues.of(fitted), weights[fitted]
    weights = weights[:, None] / (weights.mean() if len(weights) else 1)
    fit = _Fit(clues, weights, minutes_us)
    populations = np.zeros(len(minutes_us), POPULATION)
    held, free = populations["held"], populations["free"]
    populations["mix"], populations["tilt"] = 1 / _K, 1
    held[:] = _LOG_SPEEDS, _EXPONENTS, 1.5 * PRIORS.scatter[1], 0
    for done in range(ROUNDS):
        weighed = clues.speeds.weigh(*clues.usual_speeds(held))
        of_speed = weighed.likelihood.copy()
        if done < PRIORS.picture_rounds:
            of_speed[:, IS_ICE] = of_speed[:, IS_ICE].max(axis=1, keepdims=True)
        likelihood = clues.looks * of_speed
        for _ in range(MIX_STEPS):
            shares = weights * clues.chances(populations, likelihood)
            fit.mix(populations, shares)
        fit.speeds(held, shares, weighed, PRIORS.law_for_rare)
    free[:] = held
    for _ in range(FREE_ROUNDS):
        fit.speeds(free, shares, clues.speeds.weigh(*clues.usual_speeds(free)), 0)
    return populations


class _Fit:
    """The two maximising steps. `shares` spread each track's weight over the classes."""

    def __init__(self, clues: Clues, weights: Floats, minutes_us: Integers) -> None:
        self._weights, self._group = weights, 2 * clues.minute + clues.is_small
        self._clues, self._minutes = clues, len(minutes_us)
        self._tracks = np.bincount(clues.minute, minlength=self._minutes)
        self._elapsed = (minutes_us - minutes_us[:1]) / MINUTE_US

    def mix(self, populations: Records, shares: Floats) -> None:
        own = _sums(self._group, shares, 2 * self._minutes).reshape(-1, 2, _K)
        around = self._nearby(own.reshape(-1, 2 * _K), PRIORS.mix_reach).reshape(own.shape)
        populations["tracks"] = around[:, 0].sum(axis=1)
        populations["mix"] = mix = _normalised(own + PRIORS.neighbours * _normalised(around))
        by_size = _sums(self._clues.size_range, shares, _RANGES)
        expected = _sums(
            self._clues.size_range, mix.reshape(-1, _K)[self._group] * self._weights, _RANGES
        )
        fixed, share = PRIORS.all_sizes
        weight = fixed + share * by_size.sum(axis=1, keepdims=True)
        expected = _normalised(expected)
        populations["tilt"] = _normalised(by_size + weight * expected) / expected

    def speeds(self, laws: Records, shares: Floats, weighed: Weighed, rare: float) -> None:
        """One Newton step of a ridge regression of log speed on log size."""
        x = self._clues.log_size[:, None]
        shares = shares * ~np.outer(self._clues.is_small, IS_ICE)  # which ice they are is a guess
        usual, scatter = self._clues.usual_speeds(laws)
        told, above_law = weighed.told, usual - _LOG_SPEEDS - _EXPONENTS * x
        y = told * above_law + weighed.shift
        blind = (self._clues.speeds.is_lone & ~self._clues.speeds.by_smear)[:, None]
        terms = (
            1,
            np.exp(-PRIORS.misleading * x.clip(-0.5, 0.5)),
            blind,
            told,
            told * x,
            told * x * x,
            y,
            y * x,
            told**2,
            (told * scatter) ** 2 + weighed.excess,
        )
        sums = [_sums(self._clues.minute, shares * term, self._minutes) for term in terms]
        count, rivals, unbounded, n, sx, sxx, sy, sxy, m, squares = (
            self._nearby(s, PRIORS.speed_reach) for s in sums
        )
        rivals = rivals.sum(axis=1, keepdims=True) - rivals
        others = rare * rivals * (1 - _normalised(count)) ** 2
        others += PRIORS.law_for_blind * unbounded
        a, b = n + PRIORS.law_speed + others, sxx + PRIORS.law_exponent + others
        laws["log_speed"] = _LOG_SPEEDS + (b * sy - sx * sxy) / (a * b - sx * sx)
        laws["exponent"] = _EXPONENTS + (a * sxy - sx * sy) / (a * b - sx * sx)
        least, prior, most = PRIORS.scatter
        laws["scatter"] = np.sqrt(((squares + 5 * prior**2) / (m + 5)).clip(least**2, most**2))
        laws["speeds"] = n

    def _nearby(self, values: Floats, reach: tuple[float, float]) -> Floats:
        """Sums over the minutes, which fade with the tracks and the time that lie between."""
        if self._minutes <= 1:
            return values
        place = (self._tracks.cumsum() - self._tracks / 2) / reach[0] + self._elapsed / reach[1]
        rising = np.exp(place - place[-1] / 2)[:, None]
        earlier = (values * rising).cumsum(axis=0) / rising
        later = (values / rising)[::-1].cumsum(axis=0)[::-1] * rising
        return np.asarray(earlier + later - values)


def _sums(group: Integers, values: Floats, groups: int) -> Floats:
    """[group, class], from [track, class]."""
    return np.array([np.bincount(group, column, groups) for column in values.T], float).T


def _normalised(amounts: Floats) -> Floats:
    amounts = amounts + 1e-6
    return np.asarray(amounts / amounts.sum(axis=-1, keepdims=True))
