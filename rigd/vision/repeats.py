"""Whether a frame is a new exposure, or the one before it again."""

from enum import Enum, auto

import cv2
import numpy as np

from rigd.records import Image
from rigd.vision.noise import LEAST_FAINT_LEVEL
from rigd.vision.visibility import cell_means


class Likeness(Enum):
    NEW = auto()
    ALIKE = auto()  # nothing has moved, but there is no noise to tell a repeat from an empty sky
    REPEAT = auto()  # even the noise is the same
    FROZEN = auto()  # and has been for too long


def likeness(pixels: Image, previous: Image) -> Likeness:
    """Compare two frames, but for the counter or clock that a recorder may write along an edge."""
    if pixels.shape != previous.shape:
        return Likeness.NEW
    rows = np.s_[len(pixels) // 6 :: len(pixels) // 3 + 1]
    if 2 * np.count_nonzero(pixels[rows] != previous[rows]) > pixels[rows].size:
        return Likeness.NEW
    change = np.asarray(cv2.absdiff(pixels, previous), np.uint8)
    grain = _grain(pixels)
    # Where every row is noisy, the middle ones are proof enough.
    edge = len(pixels) // 6 if grain > 0.1 else 1
    if grain > 0.0005 and not change[edge:-edge].any():
        return Likeness.REPEAT
    return Likeness.ALIKE if cell_means(change).max() < LEAST_FAINT_LEVEL else Likeness.NEW


def _grain(pixels: Image) -> float:
    """The share of pixels brighter than both their neighbours in a row: 1/3 in pure noise."""
    rows = pixels[::5]
    peaks = rows[:, 1:-1] > np.maximum(rows[:, :-2], rows[:, 2:])
    return int(np.count_nonzero(peaks)) / rows.size
