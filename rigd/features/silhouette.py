"""Two views of a particle that do not depend on the camera's gain: its body, and its detail.

Grey levels here are shares of the particle's own median.
"""

import math

import numpy as np

from rigd.compiled import compiled
from rigd.features.contour import Plane
from rigd.records import Image

CEILING = 0.8  # brighter detail is cut off, as saturation might cut it off anyway
_EMPTY, _SOLID = 0.4, 0.9  # thin ice is dim, and adds nothing to the body


@compiled
def count_and_median(light: Image, mask: Image) -> tuple[int, float]:
    """How many pixels the mask holds, and their median level."""
    counts = np.zeros(256, np.int64)
    total = 0
    for y in range(light.shape[0]):
        for x in range(light.shape[1]):
            if mask[y, x]:
                counts[light[y, x]] += 1
                total += 1
    level, seen = 0, counts[0]
    while 2 * seen < total:
        level += 1
        seen += counts[level]
    return total, float(max(level, 1))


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


@compiled
def smoothed(light: Image, brightness: float) -> Plane:
    """Up to CEILING, through a 3×3 binomial filter that evens out noise and the sharpest lenses."""
    rows, columns = light.shape
    smooth = np.zeros((rows, columns), np.float32)
    sums, gain = np.empty(columns, np.float32), np.float32(1 / (16 * brightness))
    for y in range(rows - 2):
        for x in range(columns):
            middle = np.float32(light[y + 1, x])
            sums[x] = np.float32(light[y, x]) + middle + middle + np.float32(light[y + 2, x])
        for x in range(columns - 2):
            share = gain * (sums[x] + sums[x + 1] + sums[x + 1] + sums[x + 2])
            smooth[y + 1, x + 1] = min(share, np.float32(CEILING))
    return smooth
