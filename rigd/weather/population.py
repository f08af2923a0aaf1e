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
SIZE_EDGES_MM = np.array([1, 1.5, 2, 3, 4, 6, 9])  # within these ranges the mix is the same
_K, _RANGES = len(CLASSES), len(SIZE_EDGES_MM) + 1

POPULATION = np.dtype(
    [
        ("mix", "<f4", _K),  # each class's share of the particles in the air
        ("tracks", "<f4"),  # how many, of this minute and those around, the mix rests on
        ("tilt", "<f4", (_RANGES, _K)),  # factors on the mix, by size
        ("log_speed", "<f4", _K),  # of m/s, at REFERENCE_MM
        ("exponent", "<f4", _K),  # of v(D)
        ("scatter", "<f4", _K),  # σ of the log speed
        ("speeds", "<f4", _K),  # how many sure speeds the fit is worth
    ]
)


class Priors(NamedTuple):
    """What is assumed until the tracks say otherwise. Weights are in tracks."""

    picture_floor: float = 0.003  # no one picture rules a class out
    picture_gain: float = 0.2  # n pictures of one particle count as n to this power
    neighbours: float = 15  # the weight of the minutes around in a minute's mix
    mix_reach: tuple[float, float] = (40, 240)  # in tracks, and in minutes
    speed_reach: tuple[float, float] = (150, 10)
    all_sizes: tuple[float, float] = (10, 0.3)  # the whole mix's weight in a size's: fixed, share
    law_speed: float = 0.5  # the weight of the law's speed
    law_exponent: float = 2.0
    law_for_rare: float = 0.1  # more for each track of another class, among which it could hide
    scatter: tuple[float, float, float] = (0.1, 0.25, 0.6)  # least, usual and most


PRIORS = Priors()
ROUNDS, MIX_STEPS = 7, 8
MOST_FITTED = 3000  # tracks; a fair sample of more tells as much

_EXPONENTS = np.array([row.law.speed_exponent for row in CLASSES])
_LOG_SPEEDS = np.log([row.law.speed_m_s for row in CLASSES]) + _EXPONENTS * np.log(REFERENCE_MM)
_LARGEST_MM = np.array([row.largest_mm for row in CLASSES])


class Clues(NamedTuple):
    """What the fit needs of each track."""

    minute: Integers  # its row among the populations
    log_size: Floats  # of its size over REFERENCE_MM
    size_range: Integers
    looks: Floats  # [track, class]: the likelihood of its pictures and of its size
    speeds: Speeds

    def of(self, chosen: Bools) -> "Clues":
        minute, log_size, size_range, looks, speeds = self
        return Clues(
            minute[chosen], log_size[chosen], size_range[chosen], looks[chosen], speeds.of(chosen)
        )

    def usual_speeds(self, populations: Records) -> tuple[Floats, Floats]:
        """The mean and σ of the log speed that each class has at its size, [track, class]."""
        own = (populations[name][self.minute] for name in ("log_speed", "exponent", "scatter"))
        log_speed, exponent, scatter = own
        return log_speed + exponent * self.log_size[:, None], scatter

    def chances(self, populations: Records, likelihood: Floats) -> Floats:
        """Bayes's rule: the probability of each class, given the likelihood of all its clues."""
        priors = populations["mix"][:, None] * populations["tilt"]
        joint = priors[self.minute, self.size_range] * likelihood + 1e-30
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
    size_range = np.searchsorted(SIZE_EDGES_MM, size_mm)
    log_size = np.log(size_mm / REFERENCE_MM)
    return Clues(minute.clip(0), log_size, size_range, looks, read_speeds(tracks))


def fit_populations(clues: Clues, weights: Floats, minutes_us: Integers) -> Records:
    """A POPULATION for each minute. `weights` are the tracks' whole sightings, or 0."""
    fitted = weights > 0
    fitted[fitted] = np.arange(fitted.sum()) % -(-fitted.sum() // MOST_FITTED or 1) == 0
    clues, weights = clues.of(fitted), weights[fitted]
    weights = weights[:, None] / (weights.mean() if len(weights) else 1)
    fit = _Fit(clues, minutes_us)
    populations = np.zeros(len(minutes_us), POPULATION)
    populations[:] = 1 / _K, 0, 1, _LOG_SPEEDS, _EXPONENTS, 1.5 * PRIORS.scatter[1], 0
    for _ in range(ROUNDS):
        weighed = clues.speeds.weigh(*clues.usual_speeds(populations))
        likelihood = clues.looks * weighed.likelihood
        for _ in range(MIX_STEPS):
            shares = weights * clues.chances(populations, likelihood)
            fit.mix(populations, shares)
        fit.speeds(populations, shares, weighed, PRIORS.law_for_rare)
    return populations


class _Fit:
    """The two maximising steps. `shares` spread each track's weight over the classes."""

    def __init__(self, clues: Clues, minutes_us: Integers) -> None:
        self._clues, self._minutes = clues, len(minutes_us)
        self._tracks = np.bincount(clues.minute, minlength=self._minutes)
        self._elapsed = (minutes_us - minutes_us[:1]) / MINUTE_US

    def mix(self, populations: Records, shares: Floats) -> None:
        own = _sums(self._clues.minute, shares, self._minutes)
        around = self._nearby(own, PRIORS.mix_reach)
        populations["tracks"] = around.sum(axis=1)
        populations["mix"] = mix = _normalised(own + PRIORS.neighbours * _normalised(around))
        by_size = _sums(self._clues.size_range, shares, _RANGES)
        expected = _sums(self._clues.size_range, mix[self._clues.minute], _RANGES)
        fixed, share = PRIORS.all_sizes
        weight = fixed + share * by_size.sum(axis=1, keepdims=True)
        expected = _normalised(expected)
        populations["tilt"] = _normalised(by_size + weight * expected) / expected

    def speeds(self, populations: Records, shares: Floats, weighed: Weighed, rare: float) -> None:
        """One Newton step of a ridge regression of log speed on log size."""
        x = self._clues.log_size[:, None]
        usual, _ = self._clues.usual_speeds(populations)
        told, above_law = weighed.told, usual - _LOG_SPEEDS - _EXPONENTS * x
        y = told * above_law + weighed.shift
        terms = (1, told, told * x, told * x * x, y, y * x, weighed.square)
        sums = [_sums(self._clues.minute, shares * term, self._minutes) for term in terms]
        count, n, sx, sxx, sy, sxy, squares = (self._nearby(s, PRIORS.speed_reach) for s in sums)
        others = rare * (count.sum(axis=1, keepdims=True) - count)
        a, b = n + PRIORS.law_speed + others, sxx + PRIORS.law_exponent + others
        populations["log_speed"] = _LOG_SPEEDS + (b * sy - sx * sxy) / (a * b - sx * sx)
        populations["exponent"] = _EXPONENTS + (a * sxy - sx * sy) / (a * b - sx * sx)
        least, prior, most = PRIORS.scatter
        populations["scatter"] = np.sqrt((squares + 5 * prior**2) / (n + 5)).clip(least, most)
        populations["speeds"] = n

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
    slots = (_K * group[:, None] + np.arange(_K)).ravel()
    return np.bincount(slots, values.ravel(), groups * _K).reshape(groups, _K).astype(float)


def _normalised(amounts: Floats) -> Floats:
    amounts = amounts + 1e-6
    return np.asarray(amounts / amounts.sum(axis=1, keepdims=True))
