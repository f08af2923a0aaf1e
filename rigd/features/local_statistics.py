"""Histograms of statistics in a sliding 7 × 7 window (Nurzyńska et al. 2012, section 3.6.1).

Beyond the cutout lies black ground.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.features.histograms import Vector, grey_shares, shares_by_variance
from rigd.records import Cutout, Image

WINDOW = (7, 7)
_AREA = WINDOW[0] * WINDOW[1]
_FOOTPRINT = np.ones(WINDOW, np.uint8)


def mh(cutout: Cutout) -> Vector:
    """64 bins of the local mean."""
    return grey_shares((_sums(cutout.light) // _AREA).astype(np.uint8), 2)


def mmh(cutout: Cutout) -> Vector:
    """64 bins of the local maximum less the local minimum."""
    span = cv2.morphologyEx(
        cutout.light, cv2.MORPH_GRADIENT, _FOOTPRINT, borderType=cv2.BORDER_CONSTANT, borderValue=0
    )
    return grey_shares(np.asarray(span, np.uint8), 2)


def mvh(cutout: Cutout) -> Vector:
    """16 rows of the local mean by 16 columns of the local variance."""
    sums, squares = _sums(cutout.light), _sums(np.square(cutout.light, dtype=np.uint16))
    variance = (_AREA * squares - sums * sums).astype(np.float32) / _AREA**2
    return shares_by_variance(sums // (16 * _AREA), variance, 16)


def _sums(image: Image | NDArray[np.uint16]) -> NDArray[np.int32]:
    sums = cv2.boxFilter(image, cv2.CV_32S, WINDOW, normalize=False, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(sums, np.int32)
