"""The sixteen shades on which co-occurrences and runs are counted."""

import cv2
import numpy as np

from rigd.records import Image

SHADES = 16
DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))  # steps down and across
_GREYS = np.arange(256)


def shaded(light: Image, mask: Image) -> Image:
    """0 for the ground, and 1 to 15 in equal steps over the particle's own range of grey.

    >>> shaded(np.uint8([[9, 100, 170, 249]]), np.uint8([[0, 1, 1, 1]])).tolist()
    [[0, 1, 8, 15]]
    """
    darkest, brightest, *_ = cv2.minMaxLoc(light, mask)
    shade_of = 1 + (_GREYS - int(darkest)) * (SHADES - 1) // int(brightest - darkest + 1)
    return np.asarray(cv2.LUT(light, shade_of.astype(np.uint8)) * mask, np.uint8)
