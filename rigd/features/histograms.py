"""What the texture operators do alike with their histograms."""

import math

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.records import Image

Vector = NDArray[np.float64]

VARIANCE_BINS = 16
_BINS_PER_LOG = VARIANCE_BINS / math.log(1 + 128**2)  # no 8-bit variance reaches 128²


def grey_shares(image: Image, shift: int) -> Vector:
    """The share of the pixels at each grey level, with 2 ** shift levels to a bin."""
    return np.bincount(image.ravel() >> shift, minlength=256 >> shift) / image.size


def shares_by_variance(
    rows: NDArray[np.integer], variance: NDArray[np.floating], count: int
) -> Vector:
    """The joint histogram of `count` rows and of variance, in equal steps of log(1 + variance)."""
    columns = (np.log(np.maximum(variance + 1, 1)) * _BINS_PER_LOG).astype(np.int32)
    cells = rows * VARIANCE_BINS + columns
    return np.bincount(cells.ravel(), minlength=count * VARIANCE_BINS) / cells.size


@compiled
def moments(shares: Vector) -> tuple[float, float, float, float]:
    """The mean of the bin number, and its second, third and fourth central moments."""
    mean = second = third = fourth = 0.0
    for value in range(shares.size):
        mean += value * shares[value]
    for value in range(shares.size):
        offset = value - mean
        square = offset * offset * shares[value]
        second += square
        third += square * offset
        fourth += square * offset * offset
    return mean, second, third, fourth


@compiled
def entropy(shares: Vector) -> float:
    """In bits."""
    bits = 0.0
    for share in shares:
        if share > 0:
            bits -= share * math.log2(share)
    return bits
