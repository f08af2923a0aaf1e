"""Z = B R^β from paired radar and gauge averages: Z in mm⁶ m⁻³, R in mm/h of water."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from rigd.errors import RigdError
from rigd.records import Floats, Integers

MIN_POINTS = 10
MIN_POINTS_FIXED_BETA = 5
MIN_RATE_RATIO = 3  # of the 95th to the 5th percentile of R
MIN_CORRELATION = 0.5
MIN_BLOCKS = 4
RESAMPLES = 2000
MAX_DECADES = 10  # an interval of B that is wider says no more


class TooLittleData(RigdError):
    """These pairs do not determine a relation."""


class Relation(NamedTuple):
    """Z = b R^beta.

    >>> Relation(110, 2).rate_mm_h(np.array([440.0]))
    array([2.])
    """

    b: float
    beta: float

    def reflectivity(self, rate_mm_h: Floats) -> Floats:
        return self.b * rate_mm_h**self.beta

    def rate_mm_h(self, z: Floats) -> Floats:
        return (z / self.b) ** (1 / self.beta)


PUBLISHED = {
    "Fujiyoshi et al. 1990": Relation(427, 1.09),
    "Wolfe and Snider 2012": Relation(110, 2),
}


@dataclass(frozen=True)
class Pairs:
    """Positive averages over windows of one length, in order of time."""

    z: Floats
    rate_mm_h: Floats
    event: Integers

    def __len__(self) -> int:
        return len(self.z)

    def where(self, chosen: NDArray[np.bool_]) -> Self:
        return type(self)(self.z[chosen], self.rate_mm_h[chosen], self.event[chosen])


@dataclass(frozen=True)
class Method:
    beta: float | None = None  # fixed; None fits it
    error_ratio: float = 1.0  # scatter of log Z over scatter of log R


@dataclass(frozen=True)
class Fit:
    """A relation with its 95% intervals. A fixed β is its own interval."""

    relation: Relation
    b_interval: tuple[float, float]
    beta_interval: tuple[float, float]
    blocks: int


def matching_total(pairs: Pairs, beta: float) -> Relation:
    """The relation of exponent `beta` that gives the gauge's total: B = [Σ Z^(1/β) / Σ R]^β."""
    return Relation(float((np.sum(pairs.z ** (1 / beta)) / np.sum(pairs.rate_mm_h)) ** beta), beta)


def estimate(pairs: Pairs, method: Method) -> Relation:
    """Total least squares of log Z on log R, or the B that goes with a fixed β."""
    _require_enough(pairs, method)
    if method.beta is not None:
        return matching_total(pairs, method.beta)
    log_b, angle = _major_axis(_moments(pairs, method).sum(axis=0), method)
    return Relation(float(10**log_b), float(method.error_ratio * np.tan(angle)))


def fit(pairs: Pairs, method: Method) -> Fit:
    """The relation, with intervals from a bootstrap over whole events or blocks of time."""
    relation = estimate(pairs, method)
    _, event, sizes = np.unique(pairs.event, return_inverse=True, return_counts=True)
    many_events = _effective_count(sizes.astype(float)) >= MIN_BLOCKS
    block = event if many_events else _stretches(len(pairs))
    half_log_b, half_angle = _bootstrap(pairs, block, method)
    if len(sizes) > 1 and not many_events:  # even a few events may show that B varies among them
        half_log_b = max(half_log_b, _bootstrap(pairs, event, method)[0])
    factor = 10 ** min(half_log_b, MAX_DECADES)
    return Fit(
        relation,
        (relation.b / factor, relation.b * factor),
        _beta_interval(relation.beta, half_angle, method),
        int(block.max()) + 1,
    )


def correlation(pairs: Pairs) -> float:
    """Of log Z with log R; NaN where either does not vary."""
    if len(pairs) < 3 or min(np.ptp(np.log(pairs.z)), np.ptp(np.log(pairs.rate_mm_h))) < 1e-9:
        return np.nan
    return float(np.corrcoef(np.log(pairs.z), np.log(pairs.rate_mm_h))[0, 1])


def _require_enough(pairs: Pairs, method: Method) -> None:
    needed = MIN_POINTS if method.beta is None else MIN_POINTS_FIXED_BETA
    if len(pairs) < needed:
        cure = "; fix --beta" if len(pairs) >= MIN_POINTS_FIXED_BETA else ""
        raise TooLittleData(f"too few windows: {len(pairs)} of the {needed} needed{cure}")
    if method.beta is not None:
        return
    low, high = np.percentile(pairs.rate_mm_h, [5, 95])
    if high < MIN_RATE_RATIO * low:
        raise TooLittleData(f"too narrow a range of R, {low:.2g} to {high:.2g} mm/h; fix --beta")
    if not correlation(pairs) >= MIN_CORRELATION:
        raise TooLittleData("Z hardly follows R; check the time zones and --lag, or fix --beta")


def _moments(pairs: Pairs, method: Method) -> Floats:
    """A row a pair, whose sums determine the line. y is scaled to be as uncertain as x."""
    x, y = np.log10(pairs.rate_mm_h), np.log10(pairs.z) / method.error_ratio
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)


def _major_axis(sums: Floats, method: Method) -> tuple[Floats, Floats]:
    """log B, and the angle of the line that is nearest to the points."""
    _, x, y, xx, xy, yy = sums.T / sums.T[0]
    angle = np.arctan2(2 * (xy - x * y), (xx - x * x) - (yy - y * y)) / 2
    # A line that tips past the vertical is still close to a steep one.
    angle = np.where(angle < -np.pi / 4, angle + np.pi, angle)
    return method.error_ratio * (y - np.tan(angle) * x), angle


def _beta_interval(beta: float, half_angle: float, method: Method) -> tuple[float, float]:
    if method.beta is not None:
        return beta, beta
    angle = np.arctan(beta / method.error_ratio)
    if not half_angle < angle < np.pi / 2 - half_angle:
        raise TooLittleData("too much scatter to bound beta; fix --beta")
    low, high = method.error_ratio * np.tan([angle - half_angle, angle + half_angle])
    return min(float(low), beta), max(float(high), beta)


def _stretches(points: int) -> Integers:
    """Blocks of consecutive windows, two hours long where five-minute windows allow."""
    return np.arange(points) * int(np.clip(points // 24, MIN_BLOCKS, 12)) // points


def _bootstrap(pairs: Pairs, block: Integers, method: Method) -> tuple[float, float]:
    """Half the 95% intervals of log B and of the line's angle."""
    count = int(block.max()) + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)

    def resampled_sums(terms: Floats) -> Floats:
        return np.asarray(draws @ np.stack([np.bincount(block, t) for t in terms.T], axis=1))

    if method.beta is not None:
        z_root, rate = resampled_sums(np.c_[pairs.z ** (1 / method.beta), pairs.rate_mm_h]).T
        return _half_width(method.beta * np.log10(z_root / rate), block, pairs.rate_mm_h), 0
    log_b, angles = _major_axis(resampled_sums(_moments(pairs, method)), method)
    log_rate = np.log10(pairs.rate_mm_h)
    weights = 1 + (log_rate - log_rate.mean()) ** 2 / log_rate.var()  # with leverage on the slope
    return _half_width(log_b, block, weights), _half_width(angles, block, weights)


def _effective_count(weights: Floats) -> float:
    """How many equal blocks would hold as much as these unequal ones."""
    return float(weights.sum() ** 2 / np.sum(weights**2))


def _half_width(resampled: Floats, block: Integers, weights: Floats) -> float:
    """Half a 95% interval. Plain percentiles are too narrow on few blocks: widen to Student's t."""
    blocks = max(_effective_count(np.bincount(block, weights).astype(float)), 3)
    low, high = np.percentile(resampled, [2.5, 97.5])
    error = (high - low) / (2 * ndtri(0.975)) * np.sqrt(blocks / (blocks - 1))
    return float(error * stdtrit(blocks - 1, 0.975))
