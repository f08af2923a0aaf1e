"""Co-occurrence matrices and their features (Haralick, Shanmugam and Dinstein 1973)."""

import math

import numpy as np

from rigd.compiled import compiled
from rigd.features.histograms import Vector, entropy, moments
from rigd.features.shades import DIRECTIONS, SHADES, shaded
from rigd.records import Cutout, Image


def com_m(cutout: Cutout) -> Vector:
    """The mean of the four directions' 16 × 16 matrices, row by row."""
    return np.asarray(cooccurrence(shaded(*cutout)).sum(axis=0).ravel() / len(DIRECTIONS))


def com_f(cutout: Cutout) -> Vector:
    """The mean of Haralick's 14 features over the four directions, then their deviation."""
    features = haralick(cooccurrence(shaded(*cutout)))
    return np.concatenate([features.mean(axis=0), features.std(axis=0)])


@compiled
def cooccurrence(shades: Image) -> Vector:
    """For each direction, the share of adjacent pixels with each pair of shades, either way round.

    >>> shades = np.uint8([[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 3, 3]])
    >>> (24 * cooccurrence(shades)[0, :4, :4]).round().tolist()
    [[4.0, 2.0, 1.0, 0.0], [2.0, 4.0, 0.0, 0.0], [1.0, 0.0, 6.0, 1.0], [0.0, 0.0, 1.0, 2.0]]
    """
    height, width = shades.shape
    matrices = np.empty((len(DIRECTIONS), SHADES, SHADES))
    for direction, (down, across) in enumerate(DIRECTIONS):
        counts = np.zeros((2, SHADES, SHADES), np.int32)  # two tallies, so neither is waited for
        left, pairs = max(0, -across), width - abs(across)
        for y in range(height - down):
            these, those = shades[y, left:], shades[y + down, left + across :]
            for x in range(pairs):
                counts[x & 1, these[x], those[x]] += 1
        for i in range(SHADES):
            for j in range(SHADES):
                both_ways = counts[0, i, j] + counts[1, i, j] + counts[0, j, i] + counts[1, j, i]
                matrices[direction, i, j] = both_ways / (2 * pairs * (height - down))
    return matrices


def haralick(matrices: Vector) -> Vector:
    """14 features for each symmetric matrix, in Haralick's order, with logs to base 2."""
    # For a symmetric matrix, the eigenvalues of Haralick's Q are the squares of these.
    root = np.sqrt(np.maximum(matrices.sum(axis=2), 1e-300))
    eigenvalues = np.linalg.eigvalsh(matrices / root[:, :, None] / root[:, None, :])
    features = np.empty((len(matrices), 14))
    features[:, :13] = [_first_thirteen(matrix) for matrix in matrices]
    features[:, 13] = np.sort(np.abs(eigenvalues))[:, -2]
    return features


@compiled
def _first_thirteen(matrix: Vector) -> tuple[float, ...]:
    of_shade, of_sum, of_difference = np.zeros(SHADES), np.zeros(2 * SHADES), np.zeros(SHADES)
    energy = homogeneity = 0.0
    for i in range(SHADES):
        for j in range(SHADES):
            share = matrix[i, j]
            of_shade[i] += share
            of_sum[i + j] += share
            of_difference[abs(i - j)] += share
            energy += share * share
            homogeneity += share / (1 + (i - j) * (i - j))
    variance = moments(of_shade)[1]
    sum_mean, sum_variance = moments(of_sum)[:2]
    difference_mean, difference_variance = moments(of_difference)[:2]
    contrast = difference_variance + difference_mean * difference_mean
    joint_bits, shade_bits = entropy(matrix.ravel()), entropy(of_shade)
    shared_bits = max(2 * shade_bits - joint_bits, 0.0)
    is_flat = variance < 1e-12
    return (
        energy,
        contrast,
        1.0 if is_flat else 1 - contrast / (2 * variance),  # correlation
        variance,
        homogeneity,
        sum_mean,
        sum_variance,
        entropy(of_sum),
        joint_bits,
        difference_variance,
        entropy(of_difference),
        0.0 if is_flat else -shared_bits / shade_bits,  # the two information measures
        math.sqrt(1 - math.exp(-2 * shared_bits)),
    )
