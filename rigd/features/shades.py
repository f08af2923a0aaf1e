"""The sixteen shades on which co-occurrences and runs are counted."""

import numpy as np

from rigd.compiled import compiled
from rigd.records import Image

SHADES = 16
DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))  # steps down and across


@compiled
def shaded(light: Image, mask: Image) -> Image:
    """0 for the ground, and 1 to 15 in equal steps over the particle's own range of grey.

    >>> shaded(np.uint8([[9, 100, 170, 249]]), np.uint8([[0, 1, 1, 1]])).tolist()
    [[0, 1, 8, 15]]
    """
    height, width = light.shape
    darkest, brightest = 255, 0
    for y in range(height):
        for x in range(width):
            if mask[y, x]:
                darkest, brightest = min(darkest, light[y, x]), max(brightest, light[y, x])
    shade_of = np.zeros(256, np.uint8)
    for grey in range(darkest, brightest + 1):
        shade_of[grey] = 1 + (grey - darkest) * (SHADES - 1) // (brightest - darkest + 1)
    shades = np.empty((height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            shades[y, x] = shade_of[light[y, x]] if mask[y, x] else 0
    return shades
