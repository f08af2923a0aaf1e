"""Which pixels of a small window belong to which particle."""

from collections.abc import Iterator

import cv2
import numpy as np

from rigd.compiled import compiled
from rigd.records import Image, Particle
from rigd.vision.measure import Labels, measure
from rigd.vision.noise import Levels

GLOW_REACH = np.ones((9, 9), np.uint8)
GLOW_SHARE = 8  # a pixel this many times dimmer than one nearby is only that one's glow
DIM_IN_FAINT_LEVELS = 10  # the thin links of anything dimmer may be lost in the noise


def particles_in(
    pixels: Image,
    ground: Image,
    limit: Image,
    levels: Levels,
    white: int,
    origin: tuple[int, int] = (0, 0),
) -> Iterator[Particle]:
    """Every particle in a window whose top left corner is at `origin`.

    `white` is the level above the ground at which the camera saturates.
    """
    light = cv2.addWeighted(pixels, 1, ground, -1, -levels.offset)
    clearance = cv2.addWeighted(pixels, 1, limit, -1, -levels.offset)
    joined = _join(light, clearance, cv2.dilate(light, GLOW_REACH), levels.faint)  # type: ignore[arg-type]
    count, labels = cv2.connectedComponents(joined)
    peaks = _peaks_and_extents(clearance, labels, count)  # type: ignore[arg-type]
    for label, (peak, left, top, right, bottom) in enumerate(peaks.tolist()):
        if peak >= levels.distinct:
            extent = left, top, right + 1, bottom + 1
            if particle := measure(light, labels, label, extent, levels.faint, white, origin):  # type: ignore[arg-type]
                yield particle


@compiled
def _join(light: Image, clearance: Image, brightest_near: Image, faint: int) -> Image:
    """Spread each lit pixel, which bridges gaps of 2 px, or 4 px within a dim, fluffy flake."""
    height, width = light.shape
    joined = np.zeros((height, width), np.uint8)
    for y in range(height):
        for x in range(width):
            if clearance[y, x] >= faint and light[y, x] * GLOW_SHARE >= brightest_near[y, x]:
                reach = 2 if brightest_near[y, x] < DIM_IN_FAINT_LEVELS * faint else 1
                for row in range(max(0, y - reach), min(height, y + reach + 1)):
                    for column in range(max(0, x - reach), min(width, x + reach + 1)):
                        joined[row, column] = 1
    return joined


@compiled
def _peaks_and_extents(clearance: Image, labels: Labels, count: int) -> Labels:
    """A row a label: its highest clearance, then its first and last column and row."""
    height, width = labels.shape
    found = np.zeros((count, 5), np.int32)
    for row in found:
        row[1], row[2] = width, height
    for y in range(height):
        for x in range(width):
            label = labels[y, x]
            if label:
                found[label, 0] = max(found[label, 0], clearance[y, x])
                found[label, 1] = min(found[label, 1], x)
                found[label, 2] = min(found[label, 2], y)
                found[label, 3] = max(found[label, 3], x)
                found[label, 4] = y
    return found
