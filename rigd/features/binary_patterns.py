"""Local binary patterns with local variance (Ojala, Pietikäinen and Mäenpää 2002)."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.features.histograms import Vector, shares_by_variance
from rigd.records import Cutout, Image

POINTS, RADIUS_PX = 24, 3
_BORDER_PX = RADIUS_PX + 1
_ROUNDING = 1e-4  # a point that falls this little short of the centre is its equal

Plane = NDArray[np.float32]


def lbp(cutout: Cutout) -> Vector:
    """26 rows of rotation-invariant uniform patterns by 16 columns of variance."""
    return shares_by_variance(*patterns(cutout.light), POINTS + 2)


def patterns(light: Image) -> tuple[NDArray[np.int32], Plane]:
    """Each pixel's pattern, and the variance on its circle. Beyond the image lies black ground.

    The pattern is the number of points at least as bright as the centre if they form one arc,
    and 25 otherwise.

    >>> patterns(np.uint8([[9, 0]]))[0].tolist()
    [[0, 24]]
    """
    height, width = light.shape
    border = (_BORDER_PX,) * 4
    padded = cv2.copyMakeBorder(light, *border, cv2.BORDER_CONSTANT).astype(np.float32)
    codes, variance = _around(padded.ravel(), padded.shape[1], height)
    return codes.reshape(height, -1)[:, :width], variance.reshape(height, -1)[:, :width]


@compiled
def _around(pixels: Plane, stride: int, height: int) -> tuple[NDArray[np.int32], Plane]:
    """Works on the padded image as one long row, a point at a time, which the processor can do
    eight pixels at once."""
    size, origin = height * stride, _BORDER_PX * stride + _BORDER_PX
    centres = pixels[origin:]
    bits = np.zeros(size, np.int32)
    sums, squares = np.zeros(size, np.float32), np.zeros(size, np.float32)
    for point in range(POINTS):
        angle = 2 * math.pi * point / POINTS
        y, x = -RADIUS_PX * math.sin(angle), RADIUS_PX * math.cos(angle)
        top, left = math.floor(y + 1e-9), math.floor(x + 1e-9)
        down, across = np.float32(y - top), np.float32(x - left)
        corner = origin + top * stride + left
        upper, lower = pixels[corner:], pixels[corner + stride :]
        for i in range(size - 2 * _BORDER_PX):
            above = upper[i] + across * (upper[i + 1] - upper[i])
            below = lower[i] + across * (lower[i + 1] - lower[i])
            excess = above + down * (below - above) - centres[i]
            bits[i] = (bits[i] << 1) | (excess > np.float32(-_ROUNDING))
            sums[i] += excess
            squares[i] += excess * excess
    for i in range(size):
        squares[i] = squares[i] / POINTS - (sums[i] / POINTS) * (sums[i] / POINTS)
        turned = (bits[i] >> 1) | ((bits[i] & 1) << (POINTS - 1))
        bits[i] = _ones(bits[i]) if _ones(bits[i] ^ turned) <= 2 else POINTS + 1
    return bits, squares


@compiled
def _ones(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count
