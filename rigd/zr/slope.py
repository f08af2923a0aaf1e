"""The slope β of log Z against log R, when both are measured with errors.

Two series do not determine it. It lies between the regression of Z on R, which blames all the
scatter on the radar, and that of R on Z, which blames it all on R (Frisch's bounds). Each
estimator here settles where by one more piece of knowledge.

Throughout, x is log₁₀ R, y is log₁₀ Z, and c is log₁₀ of the camera's rate.
"""

from typing import NamedTuple, Self

import numpy as np

from rigd.records import Floats
from rigd.zr.relation import Pairs

FLATTEST, STEEPEST = 0.1, 10
MIN_F_STATISTIC = 10  # Staiger and Stock's (1997) rule for an instrumental variable


class Moments(NamedTuple):
    """Means and covariances: scalars for one sample, or of shape [resample]."""

    x: Floats
    y: Floats
    xx: Floats
    xy: Floats
    yy: Floats
    xc: Floats
    yc: Floats
    cc: Floats
    sampling: Floats  # the part of xx that is known to be sampling noise

    @staticmethod
    def terms(pairs: Pairs) -> Floats:
        """[window, term]. Their sums over any windows give those windows' moments."""
        x, y, c = np.log10(pairs.rate_mm_h), np.log10(pairs.z), log_camera(pairs)
        variance = 0 * x if pairs.rate_variance is None else pairs.rate_variance
        known = np.isfinite(variance)
        products = x * x, x * y, y * y, x * c, y * c, c * c
        return np.column_stack(
            [np.ones_like(x), x, y, c, *products, known, np.where(known, variance, 0)]
        )

    @classmethod
    def from_sums(cls, sums: Floats) -> Self:
        _, x, y, c, xx, xy, yy, xc, yc, cc, known, variance = sums.T / sums.T[0]
        covariances = xx - x * x, xy - x * y, yy - y * y, xc - x * c, yc - y * c, cc - c * c
        return cls(x, y, *covariances, variance / np.maximum(known, 1e-12))


class Scatter(NamedTuple):
    """Each instrument's standard deviation about the truth, in dB. NaN where it is not known."""

    radar_db: float = np.nan
    rate_db: float = np.nan
    camera_db: float = np.nan


def log_camera(pairs: Pairs) -> Floats:
    """c. A window in which the camera weighed nothing counts as its lightest one."""
    camera_mm_h = np.zeros(len(pairs)) if pairs.camera_mm_h is None else pairs.camera_mm_h
    weighed = camera_mm_h[camera_mm_h > 0]
    return np.log10(np.fmax(camera_mm_h, weighed.min() if len(weighed) else 1))


def flattest(moments: Moments) -> Floats:
    """β if R is exact."""
    return _slope(moments.xy, moments.xx)


def steepest(moments: Moments) -> Floats:
    """β if Z is exact."""
    return _slope(moments.yy, moments.xy)


def by_camera(moments: Moments) -> Floats:
    """cov(y, c) / cov(x, c): the camera as an instrumental variable.

    It needs only that the camera follows the snowfall, with errors that the others do not share.
    """
    return _slope(moments.yc, moments.xc)


def by_sampling(moments: Moments, further_variance: float = 0) -> Floats:
    """Regression of y on x, freed of the flattening by a known variance of x's errors."""
    return _slope(moments.xy, moments.xx - moments.sampling - further_variance)


def by_error_ratio(moments: Moments, ratio: float) -> Floats:
    """Deming's regression, for errors of y that are `ratio` times those of x."""
    angle = np.arctan2(2 * ratio * moments.xy, ratio**2 * moments.xx - moments.yy) / 2
    return _slope(ratio * np.abs(np.sin(angle)), np.cos(angle) * np.sign(moments.xy))


def scatter(moments: Moments, beta: float) -> Scatter:
    """What each series varies by beyond the snowfall that they share (triple collocation)."""
    snowfall = moments.xy / beta
    variances = [
        moments.yy - beta**2 * snowfall,
        moments.xx - snowfall,
        moments.cc - moments.xc**2 / snowfall,
    ]
    return Scatter(*(10 * np.sqrt(np.maximum(variances, 0))).tolist())


def correlation(first: Floats, second: Floats) -> float:
    """Of the logarithms, where both are positive; NaN where either does not vary.

    >>> round(correlation(np.array([0, 1.0, 2, 4]), np.array([5, 1.0, 4, 16])), 6)
    1.0
    """
    both = (first > 0) & (second > 0)
    x, y = np.log(first[both]), np.log(second[both])
    if len(x) < 3 or min(np.ptp(x), np.ptp(y)) < 1e-6:
        return np.nan
    return float(np.corrcoef(x, y)[0, 1])


def follows(follower: Floats, leader: Floats, least_correlation: float) -> bool:
    """Whether two positive series rise and fall together by more than chance would have them.

    Slowly varying series often look alike, so the windows count as Bartlett's effective number.
    """
    r = correlation(follower, leader)
    if not r >= least_correlation:
        return False
    x, y = ((log - log.mean()) / log.std() for log in (np.log(leader), np.log(follower)))
    memory = max(_lag_one(x) * _lag_one(y - r * x), 0)
    independent = len(x) * (1 - memory) / (1 + memory)
    return bool(r**2 * max(independent - 2, 0.1) >= MIN_F_STATISTIC * (1 - r**2))


def _lag_one(centred: Floats) -> float:
    return float(centred[1:] @ centred[:-1] / (centred @ centred + 1e-12))


def _slope(rise: Floats, run: Floats) -> Floats:
    """Kept finite and positive: a resample may tip the line past the level or the vertical."""
    return np.asarray(np.clip(rise / np.maximum(run, 1e-12), FLATTEST, STEEPEST))
