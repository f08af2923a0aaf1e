"""The default descriptor: the shape of a particle's outline, and how even its face is."""

import math

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.features.contour import SHAPE_VALUES, Plane, shape, trace
from rigd.records import Cutout, Image

_LEVELS = (0.35, 0.7)  # of the particle's own median brightness, so that gain changes nothing


def outline(cutout: Cutout) -> NDArray[np.float32]:
    return _outline(cutout.light, cutout.mask)


@compiled
def _outline(light: Image, mask: Image) -> NDArray[np.float32]:
    values = np.zeros(len(_LEVELS) * SHAPE_VALUES + 4, np.float32)
    smooth = _smoothed(light)
    brightness = _median(light, mask)
    for i in range(len(_LEVELS)):
        shape(trace(smooth, _LEVELS[i] * brightness), values[i * SHAPE_VALUES :][:SHAPE_VALUES])
    _face(light, smooth, mask, brightness, values[-4:])
    return values


@compiled
def _smoothed(light: Image) -> Plane:
    rows, columns = light.shape
    smooth = np.zeros((rows, columns), np.float32)
    for y in range(1, rows - 1):
        above, here, below = light[y - 1], light[y], light[y + 1]
        for x in range(1, columns - 1):
            sides = above[x] + below[x] + here[x - 1] + here[x + 1]
            corners = above[x - 1] + above[x + 1] + below[x - 1] + below[x + 1]
            smooth[y, x] = np.float32(np.int32(4 * here[x] + 2 * sides + corners)) / 16
    return smooth


@compiled
def _median(light: Image, mask: Image) -> float:
    counts = np.zeros(256, np.int64)
    total = 0
    for y in range(light.shape[0]):
        for x in range(light.shape[1]):
            if mask[y, x]:
                counts[light[y, x]] += 1
                total += 1
    seen = 0
    for level in range(1, 256):
        seen += counts[level]
        if 2 * seen >= total:
            return float(level)
    return 1.0


@compiled
def _face(
    light: Image, smooth: Plane, mask: Image, brightness: float, values: NDArray[np.float32]
) -> None:
    rows, columns = light.shape
    inner = rim = 0
    fine = coarse = spread = slope = 0.0
    for y in range(2, rows - 2):
        for x in range(2, columns - 2):
            if not mask[y, x]:
                continue
            here = smooth[y, x]
            if mask[y - 2, x] & mask[y + 2, x] & mask[y, x - 2] & mask[y, x + 2]:
                inner += 1
                fine += abs(light[y, x] - here)
                across = smooth[y, x - 2] + smooth[y, x + 2] - 2 * here
                down = smooth[y - 2, x] + smooth[y + 2, x] - 2 * here
                coarse += max(across, 0) + max(down, 0)
                spread += abs(here - brightness)
            elif not (mask[y - 1, x] & mask[y + 1, x] & mask[y, x - 1] & mask[y, x + 1]):
                rim += 1
                across = smooth[y, x + 1] - smooth[y, x - 1]
                down = smooth[y + 1, x] - smooth[y - 1, x]
                slope += math.sqrt(across**2 + down**2) / 2
    total = max(inner, 1) * brightness
    values[0] = math.log(fine / total + 0.01)
    values[1] = math.log(coarse / total + 0.02)
    values[2] = math.log(spread / total + 0.05)
    values[3] = math.log(slope / (max(rim, 1) * brightness) + 0.02)
