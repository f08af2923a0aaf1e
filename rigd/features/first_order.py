"""The grey histogram and its statistics (Nurzyńska et al. 2012, section 3.1)."""

import numpy as np

from rigd.features.histograms import Vector, entropy, grey_shares, moments
from rigd.records import Cutout


def fof_m(cutout: Cutout) -> Vector:
    """The share of the pixels in each of 64 bins of grey."""
    return grey_shares(cutout.light, 2)


def fof_f(cutout: Cutout) -> Vector:
    """Mean, variance, skewness, excess kurtosis, energy and entropy of the 256 greys.

    >>> light = np.uint8([[0, 0], [2, 2]])
    >>> fof_f(Cutout(light, light // 2)).tolist()
    [1.0, 1.0, 0.0, -2.0, 0.5, 1.0]
    """
    shares = grey_shares(cutout.light, 0)
    mean, variance, third, fourth = moments(shares)
    shape = (third / variance**1.5, fourth / variance**2 - 3) if variance > 1e-12 else (0, 0)
    return np.array([mean, variance, *shape, shares @ shares, entropy(shares)])
