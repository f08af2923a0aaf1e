"""A Z–R relation with its 95% intervals, from averages over windows."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from rigd.errors import RigdError
from rigd.records import Floats
from rigd.zr import slope
from rigd.zr.bootstrap import blockings, half_width, resampled_sums
from rigd.zr.relation import Pairs, Relation
from rigd.zr.slope import Moments, Scatter, correlation, follows

MIN_POINTS = 10
MIN_POINTS_FIXED_BETA = 5
MIN_RATE_RATIO = 3  # of the 95th to the 5th percentile of R
MIN_CORRELATION = 0.5  # of the radar with R
MIN_CAMERA_CORRELATION = 0.3  # any weaker, and a small shared error would sway β
LASTING_CAMERA_ERROR_DB = 1  # what an interval allows for, where no gauge can show it
THRESHOLD_MARGIN = 2  # standard deviations above the threshold at which a window counts half
MAX_DECADES = 10  # an interval of B that is wider says no more
BOUNDS_SLACK = 0.15
BAND_POINTS = 25

Estimator = Callable[[Moments], Floats]


class TooLittleData(RigdError):
    """These pairs do not determine a relation."""


class Basis(StrEnum):
    """What settled β."""

    CAMERA = "camera"  # as the third instrument
    SAMPLING = "sampling"  # the known noise of the camera's own rate
    ASSUMED = "assumed"  # nothing could, so Z and R are taken to scatter alike
    GIVEN = "given"  # the user's error ratio
    FIXED = "fixed"  # the user's β


@dataclass(frozen=True)
class Method:
    beta: float | None = None  # fixed; None fits it
    error_ratio: float | None = None  # scatter of log Z over that of log R; None finds it
    min_rate_mm_h: float | None = None  # the threshold that the pairs' R had to reach


class Band(NamedTuple):
    """The 95% interval of a relation's Z, at rates that span the fitted ones."""

    rate_mm_h: Floats
    low_z: Floats
    high_z: Floats


@dataclass(frozen=True)
class Fit:
    """A relation with its 95% intervals. A fixed β is its own interval."""

    relation: Relation
    b_interval: tuple[float, float]
    beta_interval: tuple[float, float]
    band: Band
    blocks: int
    basis: Basis
    scatter: Scatter
    doubt: str | None  # why the relation may mean nothing


def estimate(pairs: Pairs, method: Method) -> Relation:
    """The relation alone, without the cost of its intervals."""
    _require_enough(pairs, method)
    if method.beta is not None:
        return pairs.matching_total(method.beta)
    basis, estimator = _choose_estimator(pairs, method)
    moments = Moments.from_sums(_weighted_terms(pairs, method, basis).sum(axis=0))
    # Beyond either bound, one of the instruments would need a negative variance.
    beta = float(np.clip(estimator(moments), slope.flattest(moments), slope.steepest(moments)))
    return Relation(float(10 ** (moments.y - beta * moments.x)), beta)


def fit(pairs: Pairs, method: Method) -> Fit:
    """The relation, its intervals, and what was found or assumed about the scatter."""
    relation = estimate(pairs, method)
    basis, estimator = _choose_estimator(pairs, method)
    # B is the line's height at 1 mm/h, so one interval serves for it and for the band.
    rates = np.r_[1, np.geomspace(pairs.rate_mm_h.min(), pairs.rate_mm_h.max(), BAND_POINTS)]
    best = np.r_[relation.beta, relation.reflectivity(rates)]
    line = np.log10(best)
    if basis is Basis.FIXED:
        half = np.r_[0, np.full(len(rates), _half_width_of_log_b(pairs, relation.beta))]
        low, high, scatter = line - half, line + half, Scatter()
    else:
        terms = _weighted_terms(pairs, method, basis)
        low, high = _limits(basis, estimator, partial(_interval, pairs, terms, np.log10(rates)))
        if not np.log10(slope.FLATTEST) < low[0] <= high[0] < np.log10(slope.STEEPEST):
            raise TooLittleData("too much scatter to bound beta; fix --beta")
        scatter = slope.scatter(Moments.from_sums(terms.sum(axis=0)), relation.beta)
    low = best / 10 ** np.clip(line - low, 0, MAX_DECADES)
    high = best * 10 ** np.clip(high - line, 0, MAX_DECADES)
    return Fit(
        relation,
        b_interval=(float(low[1]), float(high[1])),
        beta_interval=(float(low[0]), float(high[0])),
        band=Band(rates[1:], low[2:], high[2:]),
        blocks=int(blockings(pairs.event)[0].max()) + 1,
        basis=basis,
        scatter=scatter if basis is Basis.CAMERA else scatter._replace(camera_db=np.nan),
        doubt=_doubt(pairs),
    )


def _require_enough(pairs: Pairs, method: Method) -> None:
    needed = MIN_POINTS if method.beta is None else MIN_POINTS_FIXED_BETA
    if len(pairs) < needed:
        cure = "; fix --beta" if len(pairs) >= MIN_POINTS_FIXED_BETA else ""
        raise TooLittleData(f"too few windows: {len(pairs)} of the {needed} needed{cure}")
    if _has_range(pairs) and np.ptp(np.log(pairs.z)) < 1e-6:
        raise TooLittleData("Z stands still while R varies; check --radar-column")
    if method.beta is not None:
        return
    if not _has_range(pairs):
        low, high = np.percentile(pairs.rate_mm_h, [5, 95])
        raise TooLittleData(f"too narrow a range of R, {low:.2g} to {high:.2g} mm/h; fix --beta")
    if not correlation(pairs.z, pairs.rate_mm_h) >= MIN_CORRELATION:
        raise TooLittleData("Z hardly follows R; check the time zones and --lag")


def _has_range(pairs: Pairs) -> bool:
    low, high = np.percentile(pairs.rate_mm_h, [5, 95])
    return bool(high >= MIN_RATE_RATIO * low)


def _doubt(pairs: Pairs) -> str | None:
    if follows(pairs.z, pairs.rate_mm_h, MIN_CORRELATION):
        return None
    if _has_range(pairs):
        return "Z does not follow R beyond chance, so B may mean nothing; check clocks and --lag"
    return "Z does not follow R over this narrow range of rates, so B holds for these alone"


def _choose_estimator(pairs: Pairs, method: Method) -> tuple[Basis, Estimator]:
    if (beta := method.beta) is not None:
        return Basis.FIXED, lambda moments: np.full_like(moments.x, beta)
    if method.error_ratio is not None:
        return Basis.GIVEN, partial(slope.by_error_ratio, ratio=method.error_ratio)
    if follows(pairs.rate_mm_h, 10 ** slope.log_camera(pairs), MIN_CAMERA_CORRELATION):
        return Basis.CAMERA, slope.by_camera
    if pairs.rate_variance is not None and np.isfinite(pairs.rate_variance).mean() >= 0.5:
        return Basis.SAMPLING, slope.by_sampling
    return Basis.ASSUMED, partial(slope.by_error_ratio, ratio=1)


def _weighted_terms(pairs: Pairs, method: Method, basis: Basis) -> Floats:
    """The terms of the moments, with little weight on windows close to the threshold of R.

    There, only those pass in which the gauge read high, and that would steepen β. The camera says
    which windows are close, as it knows nothing of the gauge's errors.
    """
    terms = Moments.terms(pairs)
    if basis is not Basis.CAMERA or method.min_rate_mm_h is None:
        return terms
    above, camera = np.log(pairs.rate_mm_h / method.min_rate_mm_h), slope.log_camera(pairs)
    expected = np.polyval(np.polyfit(camera, above, 1), camera)
    margin = expected / (np.std(above - expected) + 1e-9)
    return np.asarray(terms * ndtr(2 * (margin - THRESHOLD_MARGIN))[:, None])


def _limits(basis: Basis, estimator: Estimator, interval: Callable[[Estimator], Floats]) -> Floats:
    """The low and high ends, [2, ...], that allow for all that the basis leaves unknown."""

    def spanning(*estimators: Estimator) -> Floats:
        lows, highs = np.stack([interval(one) for one in estimators], axis=1)
        return np.array([lows.min(axis=0), highs.max(axis=0)])

    if basis is Basis.GIVEN:
        return interval(estimator)
    possible = spanning(slope.flattest, slope.steepest)
    if basis is Basis.ASSUMED:
        return possible
    if basis is Basis.SAMPLING:
        lasting = (LASTING_CAMERA_ERROR_DB / 10) ** 2
        found = spanning(estimator, partial(slope.by_sampling, further_variance=lasting))
    else:
        found = interval(estimator)
    # Where radar and R agree closely, the bounds say more than a noisy camera can. They get some
    # slack, since cutting one 95% interval by another would cover too seldom.
    slack = np.diff(possible, axis=0)[0] * BOUNDS_SLACK
    return np.clip(found, possible[0] - slack, possible[1] + slack)


def _interval(pairs: Pairs, terms: Floats, log_rates: Floats, estimator: Estimator) -> Floats:
    """[2, 1 + rate]: the low and high ends of log β, and then of log Z at each rate."""

    def line(sums: Floats) -> Floats:
        moments = Moments.from_sums(sums)
        beta = estimator(moments)
        heights = moments.y + beta * (log_rates[:, None] - moments.x)
        return np.column_stack([np.log10(beta), heights.T])

    log_rate = np.log10(pairs.rate_mm_h)
    leverage = terms[:, 0] * (1 + (log_rate - log_rate.mean()) ** 2 / log_rate.var())
    half, *by_few_events = (
        half_width(line(resampled_sums(terms, block)), block, leverage)
        for block in blockings(pairs.event)
    )
    for other in by_few_events:  # one alone may have too narrow a range to give a slope
        half[1:] = np.maximum(half[1:], other[1:])
    centre = line(terms.sum(axis=0, keepdims=True))[0]
    return np.array([centre - half, centre + half])


def _half_width_of_log_b(pairs: Pairs, beta: float) -> float:
    widths = []
    for block in blockings(pairs.event):
        z_root, rate = resampled_sums(np.c_[pairs.z ** (1 / beta), pairs.rate_mm_h], block).T
        widths.append(half_width(beta * np.log10(z_root / rate), block, pairs.rate_mm_h))
    return float(np.max(widths))
