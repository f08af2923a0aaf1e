"""Whether a relation for each type of snow estimates totals better than one for all.

More relations always fit their own data better, so every estimate here comes from relations
fitted without the stretch of time that it is for.
"""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from rigd.records import Bools, Floats, Integers
from rigd.zr.bootstrap import MIN_BLOCKS
from rigd.zr.fit import Method, TooLittleData, estimate
from rigd.zr.relation import Pairs

MAX_FOLDS = 10


def held_out_rates(
    pairs: Pairs, labels: NDArray[np.str_], hour: Integers, method: Method
) -> tuple[Floats, Floats]:
    """R from Z by one relation, and by each pair's own class; NaN where the rest is too little.

    Whole events are held out where there are enough, else whole hours. A class that cannot be
    fitted on the rest falls back on the one relation, as its user would.
    """
    stretch = pairs.event if len(np.unique(pairs.event)) >= MIN_BLOCKS else hour
    stretches, index = np.unique(stretch, return_inverse=True)
    fold = index * min(MAX_FOLDS, len(stretches)) // max(len(stretches), 1)
    single, split = np.full((2, len(pairs)), np.nan)

    def rates(known: Bools, wanted: Bools) -> Floats:
        # Both sides reproduce their own total of R, so neither wins by a mere bias of the other.
        rest = pairs.where(known)
        return rest.matching_total(estimate(rest, method).beta).rate_mm_h(pairs.z[wanted])

    for number in np.unique(fold):
        held = fold == number
        try:
            single[held] = split[held] = rates(~held, held)
        except TooLittleData:
            continue
        for label in np.unique(labels[held]):
            alike = labels == label
            with suppress(TooLittleData):
                split[held & alike] = rates(~held & alike, held & alike)
    return single, split


def error_of_totals(estimated: Floats, measured: Floats, hour: Integers) -> float:
    """Σ |estimated − measured| over hourly totals, as a share of the measured total.

    >>> error_of_totals(np.array([1.0, 3.0, 3.0]), np.array([2.0, 2.0, 4.0]), np.array([0, 0, 1]))
    0.125
    """
    known = np.isfinite(estimated)
    if not known.any():
        return np.nan
    _, index = np.unique(hour[known], return_inverse=True)
    misses = np.bincount(index, (estimated - measured)[known])
    return float(np.abs(misses).sum() / measured[known].sum())
