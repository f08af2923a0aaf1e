"""Step 3: each particle cut out alone, along an outline set by its own brightness."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.records import CUTOUT_PAD_PX, Box, Cutout, Image
from rigd.vision.label import Component, Extent, Labels
from rigd.vision.noise import Levels, quantile

# Blur leaves an edge at half the brightness behind it, and a rim of ice is a little dimmer than
# the particle as a whole. So the outline follows each particle's brightness, not the lamps'.
EDGE_SHARE = 0.47
THIN_EDGE_SHARE = 0.15  # more for thin branches, which blur leaves dimmer than their ice


class Cropped(NamedTuple):
    box: Box  # in the frame
    cutout: Cutout
    brightness: float  # the median grey level above the background


def crop(component: Component, levels: Levels) -> Cropped:
    """Cut a component out of its window. A neighbour's pixels play no part."""
    window, labels, number, extent = component
    light = _alone(window.light, labels, number, extent)
    brightness, edge = _edge_level(light, levels.faint, levels.white)
    mask = (light >= edge).view(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    x, y = x - CUTOUT_PAD_PX, y - CUTOUT_PAD_PX
    padded = np.s_[y : y + height + 2 * CUTOUT_PAD_PX, x : x + width + 2 * CUTOUT_PAD_PX]
    box = Box(window.x + extent[0] + x, window.y + extent[1] + y, width, height)
    return Cropped(box, Cutout(light[padded].copy(), mask[padded].copy()), brightness)


@compiled
def _alone(light: Image, labels: Labels, number: int, extent: Extent) -> Image:
    """The light of one component, with CUTOUT_PAD_PX of black around its extent."""
    left, top, right, bottom = extent
    pad = CUTOUT_PAD_PX
    own = np.zeros((bottom - top + 2 * pad, right - left + 2 * pad), np.uint8)
    for y in range(bottom - top):
        # Loops that count from 0 along one row are the ones that get vectorised.
        lights, numbers = light[top + y, left:right], labels[top + y, left:right]
        row = own[pad + y, pad:]
        for x in range(right - left):
            row[x] = lights[x] * (numbers[x] == number)
    return own


@compiled
def _edge_level(own: Image, faint: int, white: int) -> tuple[float, int]:
    """The particle's median brightness, and the level at which its outline runs."""
    counts, levels = np.zeros(256, np.int64), own.ravel()
    peak = 0
    for level in levels:
        if level:
            counts[level] += 1
            peak = max(peak, int(level))
    brightness, edge = 0.0, max(faint, peak // 8)  # from below, so that a glint does not set it
    for _ in range(3):
        brightness = quantile(counts, edge, 256, 0.5)
        edge = max(math.ceil(brightness * EDGE_SHARE), faint * 2 // 3)
    share = EDGE_SHARE + THIN_EDGE_SHARE * _thinness(own, edge)
    if brightness >= white - faint:
        share = min(share + _clipped_edge_share(counts, brightness), 0.95)
    return brightness, min(max(math.ceil(brightness * share), faint * 2 // 3), peak)


@compiled
def _thinness(own: Image, edge: int) -> float:
    """From 0 for a disc of any size to 1 for branches two or three pixels wide."""
    levels, width = own.ravel(), own.shape[1]
    here, before, above = levels[width:], levels[width - 1 :], levels
    area = crossings = 0
    for i in range(len(here)):
        inside = here[i] >= edge
        area += inside
        crossings += (inside & (before[i] < edge)) + (inside & (above[i] < edge))
    of_a_disc = 4 * math.sqrt(area / math.pi)
    return min(max(crossings - of_a_disc, 0) / (0.3 * area + 1), 1)


@compiled
def _clipped_edge_share(counts: NDArray[np.int64], white: float) -> float:
    """How much higher the outline of a saturated particle runs, as a share of white.

    Its true brightness is hidden, but clipping makes the blurred edge lopsided: the dim half is
    as wide as the bright half at the point of saturation, and 1.4 times as wide at twice that.
    """
    outer = middle = inner = 0.0  # the areas within three contours, each averaged over a band
    for level in range(256):
        bands = (level / white - 0.08) / 0.28
        outer += counts[level] * min(max(bands, 0), 1)
        middle += counts[level] * min(max(bands - 1, 0), 1)
        inner += counts[level] * min(max(bands - 2, 0), 1)
    if middle - inner < 1:
        return 0
    lopsided = (math.sqrt(outer) - math.sqrt(middle)) / (math.sqrt(middle) - math.sqrt(inner))
    return 0.55 * max(lopsided - 1, 0)  # fits a Gaussian blur
