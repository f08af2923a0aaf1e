"""The shape of a particle's outline, as other snow cameras report it.

These are scikit-image's region properties, which cost far more from there.
"""

import math

import numpy as np

from rigd.compiled import compiled
from rigd.records import Image


@compiled
def shape(mask: Image) -> tuple[float, float, float]:
    """The aspect ratio, orientation and complexity of a mask of 0s and 1s with an empty border.

    The aspect ratio is the minor axis over the major, of the ellipse with the mask's second
    moments. The orientation is that major axis's angle to the horizontal, from -90° to 90°, and
    positive where it rises to the right. The complexity is the perimeter, holes included, over
    that of a disc of the same area: 1 for a ball, and 2 or more for a branched flake.
    """
    area = sum_x = sum_y = sum_xx = sum_yy = sum_xy = 0
    for y in range(mask.shape[0]):
        count = along = squares = 0
        for x in range(mask.shape[1]):
            count, along, squares = (
                count + mask[y, x],
                along + mask[y, x] * x,
                squares + mask[y, x] * x * x,
            )
        area, sum_x, sum_xx = area + count, sum_x + along, sum_xx + squares
        sum_y, sum_yy, sum_xy = sum_y + count * y, sum_yy + count * y * y, sum_xy + along * y
    across, down = sum_xx - sum_x / area * sum_x, sum_yy - sum_y / area * sum_y
    skew = sum_xy - sum_x / area * sum_y
    mean, excess = (across + down) / 2, math.hypot((across - down) / 2, skew)
    return (
        math.sqrt(max(mean - excess, 0) / (mean + excess)) if mean else 1.0,
        math.degrees(math.atan2(-2 * skew, across - down) / 2),
        _perimeter(mask) / (2 * math.sqrt(math.pi * area)),
    )


@compiled
def _perimeter(mask: Image) -> float:
    """By Crofton's formula, from how often lines in four directions cross the outline."""
    pixels, width = mask.ravel(), mask.shape[1]
    above, here = pixels, pixels[width:]
    straight = diagonal = np.int32(0)
    for i in range(len(here) - 1):
        straight += (here[i] ^ here[i + 1]) + (here[i] ^ above[i])
        diagonal += (here[i] ^ above[i + 1]) + (here[i + 1] ^ above[i])
    return math.pi / 8 * (straight + diagonal / math.sqrt(2))
