"""Two views of a particle that do not depend on the camera's gain: its body, and its detail.

Grey levels here are shares of the particle's own median.
"""

import math

import cv2
import numpy as np

from rigd.compiled import compiled
from rigd.features.contour import Plane
from rigd.records import Image

CEILING = 0.8  # brighter detail is cut off, as saturation might cut it off anyway
_EMPTY, _SOLID = 0.4, 0.9  # thin ice is dim, and adds nothing to the body
_BINOMIAL = np.array([0.25, 0.5, 0.25], np.float32)


def count_and_median(light: Image, mask: Image) -> tuple[int, float]:
    """How many pixels the mask holds, and their median level, which is at least 1."""
    levels = light[mask.view(np.bool_)]
    levels.sort(kind="stable")  # for bytes, a radix sort
    return len(levels), max(float(levels[(len(levels) - 1) // 2]), 1.0) if len(levels) else 1.0


@compiled
def body_of(light: Image, brightness: float, step_px: float) -> Plane:
    """How solid the particle is, from 0 to 1, blurred and sampled every `step_px`."""
    solid = np.empty(light.shape, np.float32)
    gain = np.float32(1 / (brightness * (_SOLID - _EMPTY)))
    empty = np.float32(_EMPTY * brightness)
    for y in range(light.shape[0]):
        for x in range(light.shape[1]):
            share = gain * (np.float32(light[y, x]) - empty)
            solid[y, x] = min(max(share, np.float32(0)), np.float32(1))
    return _resampled_and_transposed(_resampled_and_transposed(solid, step_px), step_px)


@compiled
def _resampled_and_transposed(plane: Plane, step_px: float) -> Plane:
    """Gaussian blur down the columns, of σ one step, sampled evenly about the middle row."""
    rows, columns = plane.shape
    samples = int(rows / step_px) + 2
    result, line = np.empty((columns, samples), np.float32), np.empty(columns, np.float32)
    for sample in range(samples):
        centre = (sample - (samples - 1) / 2) * step_px + (rows - 1) / 2
        first, last = math.ceil(centre - 3 * step_px), math.floor(centre + 3 * step_px)
        for x in range(columns):
            line[x] = 0
        for y in range(max(first, 0), min(last + 1, rows)):
            bell = math.exp(-(((y - centre) / step_px) ** 2) / 2)
            weight = np.float32(bell / (step_px * math.sqrt(math.tau)))
            for x in range(columns):
                line[x] += weight * plane[y, x]
        for x in range(columns):
            result[x, sample] = line[x]
    return result


def smoothed(light: Image, brightness: float) -> Plane:
    """Up to CEILING, through a 3×3 binomial filter that evens out noise and the sharpest lenses."""
    smooth = cv2.sepFilter2D(light, cv2.CV_32F, _BINOMIAL, _BINOMIAL / brightness)
    smooth[0] = smooth[-1] = smooth[:, 0] = smooth[:, -1] = 0  # so that every outline closes
    return np.asarray(np.minimum(smooth, CEILING, out=smooth), np.float32)
