"""Which pixels of a small window belong to which particle."""

from collections.abc import Iterator
from typing import cast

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
    light = cast(Image, cv2.addWeighted(pixels, 1, ground, -1, -levels.offset))
    clearance = cast(Image, cv2.addWeighted(pixels, 1, limit, -1, -levels.offset))
    faint, distinct = levels.faint, levels.distinct
    joined = _join(light, clearance, cast(Image, cv2.dilate(light, GLOW_REACH)), faint)
    count, labels = cast(tuple[int, Labels], cv2.connectedComponents(joined))
    groups = _peaks_and_extents(clearance, labels, count).tolist()
    for label, (peak, left, top, right, bottom) in enumerate(groups):
        if peak >= distinct:
            extent = left, top, right + 1, bottom + 1
            if particle := measure(light, labels, label, extent, faint, white, origin):
                yield particle


@compiled
def _join(light: Image, clearance: Image, brightest_near: Image, faint: int) -> Image:
    """Spread each lit pixel, which bridges gaps of 2 px, or 4 px within a dim, fluffy flake."""
    height, width = light.shape
    joined = np.zeros((height, width), np.uint8)
    for y in range(height):
        painted_reach = 0  # by the pixel before, which leaves this one a single column to add
        for x in range(width):
            reach = 0
            if clearance[y, x] >= faint and light[y, x] * GLOW_SHARE >= brightest_near[y, x]:
                reach = 2 if brightest_near[y, x] < DIM_IN_FAINT_LEVELS * faint else 1
                first = x + reach if painted_reach == reach else max(0, x - reach)
                for column in range(first, min(width, x + reach + 1)):
                    for row in range(max(0, y - reach), min(height, y + reach + 1)):
                        joined[row, column] = 1
            painted_reach = reach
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
