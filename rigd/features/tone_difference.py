"""The grey-tone difference vector and its features (Amadasun and King 1989)."""

import cv2
import numpy as np

from rigd.compiled import compiled
from rigd.features.histograms import Vector
from rigd.records import Cutout, Image

TINY = 1e-6  # keeps a flat image's features finite
_LESS_NEIGHBOURS = np.pad([[1.0]], 1, constant_values=-1 / 8)


def gtdm_m(cutout: Cutout) -> Vector:
    """For each of the 256 greys, how far its pixels lie from their eight neighbours' mean, summed.

    >>> light = np.uint8([[1, 1, 1, 1], [1, 3, 1, 1], [1, 1, 1, 1]])
    >>> gtdm_m(Cutout(light, light))[:4].tolist()
    [0.0, 0.25, 0.0, 2.0]
    """
    return _differences(cutout.light)[0]


def gtdm_f(cutout: Cutout) -> Vector:
    """Coarseness, contrast, busyness, complexity and strength."""
    differences, counts = _differences(cutout.light)
    (greys,) = counts.nonzero()
    pixels = counts.sum()
    shares, differences = counts[greys] / pixels, differences[greys]
    weighted, total = shares @ differences, differences.sum()
    contrast, unevenness, complexity, strength = _over_pairs(
        greys.astype(np.float64), shares, differences
    )
    return np.array(
        [
            1 / (TINY + weighted),
            contrast / max(len(greys) * (len(greys) - 1), 1) * total / pixels,
            weighted / (TINY + unevenness),
            complexity / pixels,
            strength / (TINY + total),
        ]
    )


def _differences(light: Image) -> tuple[Vector, Vector]:
    """By grey: the summed difference, and the number of pixels that have eight neighbours."""
    greys = light[1:-1, 1:-1].ravel()
    gaps = np.abs(cv2.filter2D(light, cv2.CV_32F, _LESS_NEIGHBOURS)[1:-1, 1:-1]).ravel()
    return np.bincount(greys, gaps, 256).astype(float), np.bincount(greys, None, 256).astype(float)


@compiled
def _over_pairs(
    greys: Vector, shares: Vector, differences: Vector
) -> tuple[float, float, float, float]:
    """The four sums over every ordered pair of the greys that occur."""
    contrast = unevenness = complexity = strength = 0.0
    for i in range(greys.size):
        for j in range(i):
            gap, together = greys[i] - greys[j], shares[i] + shares[j]
            contrast += shares[i] * shares[j] * gap * gap
            unevenness += abs(greys[i] * shares[i] - greys[j] * shares[j])
            complexity += gap * (shares[i] * differences[i] + shares[j] * differences[j]) / together
            strength += together * gap * gap
    return 2 * contrast, 2 * unevenness, 2 * complexity, 2 * strength
