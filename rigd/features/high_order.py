"""Tenth-order statistics of binarized windows (Araújo, Dias and Almeida 1994)."""

import numpy as np

from rigd.compiled import compiled
from rigd.features.histograms import Vector, entropy, moments
from rigd.records import Cutout, Image

THRESHOLDS = (64, 128, 192, 224)
WINDOW_PX = 16
# Rows and columns of the pixels read, most significant first. A golden-ratio lattice is even,
# yet has no period for a texture's own to fall in with.
POINTS = ((0, 3), (2, 13), (4, 6), (5, 0), (7, 10), (8, 4), (10, 14), (12, 8), (13, 2), (15, 12))
CROP_STRIDE_PX = 2  # a crop holds too few whole windows to fill a histogram


def hos(cutout: Cutout) -> Vector:
    """The statistics of overlapping windows, with black ground added to a cutout under 16 px."""
    light = cutout.light
    if min(light.shape) < WINDOW_PX:
        light = np.pad(light, (WINDOW_PX - min(light.shape) + 1) // 2)
    return high_order_statistics(light, CROP_STRIDE_PX)


def high_order_statistics(image: Image, stride_px: int = WINDOW_PX) -> Vector:
    """For each threshold: the mean, variance, third moment and entropy of the windows' numbers.

    Here one window reads 1023 at the lowest threshold and the other reads 0:

    >>> image = np.kron([[100, 0]], np.ones((16, 16))).astype(np.uint8)
    >>> high_order_statistics(image)[:8].tolist()
    [511.5, 261632.25, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]
    """
    histograms = (_number_shares(image, threshold, stride_px) for threshold in THRESHOLDS)
    return np.ravel([(*moments(shares)[:3], entropy(shares)) for shares in histograms])


@compiled
def _number_shares(image: Image, threshold: int, stride_px: int) -> Vector:
    rows = range(0, image.shape[0] - WINDOW_PX + 1, stride_px)
    columns = range(0, image.shape[1] - WINDOW_PX + 1, stride_px)
    shares = np.zeros(1 << len(POINTS))
    for top in rows:
        for left in columns:
            number = 0
            for y, x in POINTS:
                number = 2 * number + int(image[top + y, left + x] >= threshold)
            shares[number] += 1 / (len(rows) * len(columns))
    return shares
