"""95% intervals from resampling blocks of windows, since neighbours share their errors."""

import numpy as np
from scipy.special import ndtri, stdtrit

from rigd.records import Floats, Integers

MIN_BLOCKS = 4
RESAMPLES = 2000


def blockings(event: Integers) -> list[Integers]:
    """Each window's block, [window], in each way that the windows should be resampled.

    Whole events serve where there are the equivalent of four equal ones. Else stretches of
    consecutive windows come first; but even a few events may show that B varies among them.
    """
    _, by_event, sizes = np.unique(event, return_inverse=True, return_counts=True)
    if _effective_count(sizes.astype(float)) >= MIN_BLOCKS:
        return [by_event]
    # Two hours long, where five-minute windows allow.
    stretches = int(np.clip(len(event) // 24, MIN_BLOCKS, 12))
    by_stretch = np.arange(len(event)) * stretches // len(event)
    return [by_stretch, by_event] if len(sizes) > 1 else [by_stretch]


def resampled_sums(terms: Floats, block: Integers) -> Floats:
    """[resample, term] from [window, term]. The draws are seeded, so a fit can be repeated."""
    count = int(block.max()) + 1
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    return np.asarray(draws @ np.column_stack([np.bincount(block, term) for term in terms.T]))


def half_width(resampled: Floats, block: Integers, weights: Floats) -> Floats:
    """Half the 95% interval of each column of [resample, ...].

    Plain percentiles are too narrow on few blocks, so they are widened to Student's t.
    `weights`, [window], say how much each window bears on the result.
    """
    blocks = max(_effective_count(np.bincount(block, weights).astype(float)), 3)
    low, high = np.percentile(resampled, [2.5, 97.5], axis=0)
    error = (high - low) / (2 * ndtri(0.975)) * np.sqrt(blocks / (blocks - 1))
    return np.asarray(error * stdtrit(blocks - 1, 0.975))


def _effective_count(weights: Floats) -> float:
    """How many equal blocks would hold as much as these unequal ones."""
    return float(weights.sum() ** 2 / np.sum(weights**2))
