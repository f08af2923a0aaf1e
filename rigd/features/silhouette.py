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
    """How many pixels the mask holds, and their median level, which is at least 1."""
    levels, inside, counts = light.ravel(), mask.ravel(), np.zeros(256, np.int32)
    for i in range(len(levels)):
        if inside[i]:
            counts[levels[i]] += 1
    up_to = np.cumsum(counts)
    return up_to[-1], max(float(np.searchsorted(up_to, (up_to[-1] + 1) // 2)), 1.0)


@compiled
def body_of(light: Image, brightness: float, step_px: float) -> Plane:
    """How solid the particle is, from 0 to 1, blurred and sampled every `step_px`."""
    solid = np.empty(light.shape, np.float32)
    levels, shares = light.ravel(), solid.ravel()
    gain = np.float32(1 / (brightness * (_SOLID - _EMPTY)))
    empty = np.float32(_EMPTY * brightness)
    for i in range(len(levels)):
        shares[i] = min(max(gain * (np.float32(levels[i]) - empty), np.float32(0)), np.float32(1))
    return _resampled_and_transposed(_resampled_and_transposed(solid, step_px), step_px)


@compiled
def _resampled_and_transposed(plane: Plane, step_px: float) -> Plane:
    """Gaussian blur down the columns, of σ one step, sampled evenly about the middle row."""
    rows, columns = plane.shape
    samples = int(rows / step_px) + 2
    result, line = np.empty((columns, samples), np.float32), np.empty(columns, np.float32)
    bend = math.exp(-1 / step_px**2)  # a bell's ratio from row to row shrinks by this
    for sample in range(samples):
        centre = (sample - (samples - 1) / 2) * step_px + (rows - 1) / 2
        first, last = max(math.ceil(centre - 3 * step_px), 0), math.floor(centre + 3 * step_px)
        weight = math.exp(-(((first - centre) / step_px) ** 2) / 2) / step_px / math.sqrt(math.tau)
        ratio = math.exp((centre - first - 0.5) / step_px**2)
        line[:] = 0
        for y in range(first, min(last + 1, rows)):
            for x in range(columns):
                line[x] += np.float32(weight) * plane[y, x]
            weight, ratio = weight * ratio, ratio * bend
        for x in range(columns):
            result[x, sample] = line[x]
    return result


@compiled
def smoothed(light: Image, brightness: float) -> Plane:
    """Up to CEILING, through a 3×3 binomial filter that evens out noise and the sharpest lenses."""
    smooth, width = np.zeros(light.shape, np.float32), light.shape[1]
    # Rows end to end make one long loop, which is vectorised.
    above, here, below = light.ravel(), light.ravel()[width:], light.ravel()[2 * width :]
    down = np.empty(len(below), np.float32)
    for i in range(len(down)):
        down[i] = np.int32(above[i] + 2 * here[i] + below[i])
    inner, gain = smooth.ravel()[width + 1 :], np.float32(1 / (16 * brightness))
    for i in range(len(down) - 2):
        level = gain * (down[i] + np.float32(2) * down[i + 1] + down[i + 2])
        inner[i] = min(level, np.float32(CEILING))
    smooth[:, 0] = smooth[:, -1] = 0  # so that every outline closes
    return smooth
