"""Blocks of related examples.

Snow changes slowly and one particle is seen many times, so a model that is tested on the
neighbours of its training examples looks better than it is. A block is never split.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rigd.times import SECOND_US

Blocks = NDArray[np.intp]  # for each example, the number of its block

BLOCKS = 20
SAME_PARTICLE_WITHIN_US = 2 * SECOND_US


def blocks_of(
    names: Sequence[str],
    labels: Sequence[str],
    times_us: Sequence[int | None],
    digests: Sequence[str],
) -> Blocks:
    """By time where it is known, else by the order of the names. Copies share a block."""
    blocks = np.full(len(names), -1, np.intp)
    timed = sorted((time_us, row) for row, time_us in enumerate(times_us) if time_us is not None)
    if timed:
        times, rows = np.transpose(timed)
        blocks[rows] = _by_time(np.diff(times))
    for label in sorted(set(labels)):
        own = np.flatnonzero(np.equal(labels, label))
        # A class whose times are all alike could never be both learned and tested.
        untimed = own if len(set(blocks[own])) == 1 else own[blocks[own] < 0]
        if len(untimed):
            blocks[untimed] = blocks.max() + 1 + _by_name([names[row] for row in untimed])
    _, first_copy, copy_of = np.unique(digests, return_index=True, return_inverse=True)
    return np.unique(blocks[first_copy[copy_of]], return_inverse=True)[1]


def _by_time(gaps_us: NDArray[np.int64]) -> Blocks:
    cuts = _widest(gaps_us)
    between_particles = cuts & (gaps_us > SAME_PARTICLE_WITHIN_US)
    # Unbroken snow has no such pauses, and must be cut somewhere.
    cuts = between_particles if between_particles.sum() >= 4 else cuts & (gaps_us > 0)
    return np.cumsum(np.append(0, cuts))


def _by_name(names: Sequence[str]) -> Blocks:
    """Names that begin alike, such as flake7_a and flake7_b, are taken to be close."""
    unlike = np.array([-_shared_start(*pair) for pair in itertools.pairwise(names)], np.int64)
    return np.cumsum(np.append(0, _widest(unlike)))


def _shared_start(one: str, other: str) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one))


def _widest(gaps: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Where to cut: at the widest gap of each of several equal stretches."""
    cuts = np.zeros(len(gaps), np.bool_)
    for stretch in np.array_split(np.arange(len(gaps)), min(BLOCKS - 1, max(len(gaps) // 2, 1))):
        if len(stretch):
            cuts[stretch[gaps[stretch].argmax()]] = True
    return cuts
