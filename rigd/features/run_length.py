"""Runs of one shade (Galloway 1975; Chu, Sehgal and Greenleaf 1990; Tang 1998)."""

import numpy as np

from rigd.compiled import compiled
from rigd.features.histograms import Vector, entropy
from rigd.features.shades import DIRECTIONS, SHADES, shaded
from rigd.records import Cutout, Image

LONGEST_RUN = 40  # in rlm_m, whose last column also counts any longer


def rlm_m(cutout: Cutout) -> Vector:
    """16 rows of shade by 40 columns of length."""
    return runs(shaded(*cutout), LONGEST_RUN).ravel()


def rlm_f(cutout: Cutout) -> Vector:
    """Twelve features of the whole run-length matrix.

    They are the emphasis on short and on long runs; the unevenness of shade and of length; runs a
    pixel; the emphasis on dark and on bright runs, on short dark, short bright, long dark and
    long bright ones; and the entropy of the matrix.
    """
    matrix = runs(shaded(*cutout), max(cutout.light.shape))
    count = matrix.sum()
    shares = matrix / count
    of_shade, of_length = shares.sum(axis=1), shares.sum(axis=0)
    emphasis = _weights(SHADES) @ shares @ _weights(len(of_length)).T
    (_, short, long), (dark, short_dark, long_dark), (bright, short_bright, long_bright) = emphasis
    return np.array(
        [
            short,
            long,
            count * (of_shade @ of_shade),
            count * (of_length @ of_length),
            count / cutout.light.size,
            dark,
            bright,
            short_dark,
            short_bright,
            long_dark,
            long_bright,
            entropy(shares.ravel()),
        ]
    )


def _weights(count: int) -> Vector:
    """For values from 1 to `count`: a row of ones, one that favours low, one that favours high."""
    return np.asarray(np.arange(1.0, count + 1) ** np.array([[0], [-2], [2]]))


@compiled
def runs(shades: Image, longest: int) -> Vector:
    """The number of runs of each shade and length, averaged over the four directions.

    >>> runs(np.uint8([[0, 0], [0, 1]]), 2)[:2].tolist()
    [[1.5, 0.75], [1.0, 0.0]]
    """
    height, width = shades.shape
    counts = np.zeros((SHADES, longest))
    for down, across in DIRECTIONS:
        for top in range(height):
            # A line starts at each pixel that has none before it.
            for left in range(width if top < down else abs(across)):
                y, x = top, width - 1 - left if across < 0 else left
                shade, length = shades[y, x], 0
                while y < height and 0 <= x < width:
                    if shades[y, x] != shade:
                        counts[shade, min(length, longest) - 1] += 1 / len(DIRECTIONS)
                        shade, length = shades[y, x], 0
                    y, x, length = y + down, x + across, length + 1
                counts[shade, min(length, longest) - 1] += 1 / len(DIRECTIONS)
    return counts
