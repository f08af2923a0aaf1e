"""Step 3: each particle cut out alone, along an outline set by its own brightness."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled, held_list
from rigd.records import CUTOUT_PAD_PX, Image
from rigd.vision.label import Component
from rigd.vision.noise import quantile
from rigd.vision.regions import Extent, Labels, Region

# Blur leaves an edge at half the brightness behind it, and a rim of ice is a little dimmer than
# the particle as a whole. So the outline follows each particle's brightness, not the lamps'.
EDGE_SHARE = 0.47
THIN_EDGE_SHARE = 0.15  # more for thin branches, which blur leaves dimmer than their ice


class Cropped(NamedTuple):
    """The two images are those of a Cutout."""

    light: Image
    mask: Image
    x: int  # of its box in the frame
    y: int
    brightness: float  # the median grey level above the background


@compiled
def crop(components: Sequence[Component], faint: int, white: int) -> Sequence[Cropped]:
    """Cut each component out of its window. A neighbour's pixels play no part."""
    cropped = held_list()
    for x, y, window, labels, region in components:
        light, mask, left, top, brightness = _cut_out(window, labels, region, faint, white)
        cropped.append(Cropped(light, mask, x + left, y + top, brightness))
    return cropped


@compiled
def _cut_out(
    window: Image, labels: Labels, region: Region, faint: int, white: int
) -> tuple[Image, Image, int, int, float]:
    """A cutout's light and mask, the x and y of its box in the window, and its brightness."""
    number, extent, _, _ = region
    own, pad = _alone(window, labels, number, extent), CUTOUT_PAD_PX
    brightness, edge = _edge_level(own, faint, white)
    by_row, by_column = np.zeros(own.shape[0], np.uint8), np.zeros(own.shape[1], np.uint8)
    for y in range(own.shape[0]):
        brightest = np.uint8(0)
        for x in range(own.shape[1]):
            brightest, by_column[x] = max(brightest, own[y, x]), max(by_column[x], own[y, x])
        by_row[y] = brightest
    rows, columns = np.flatnonzero(by_row >= edge), np.flatnonzero(by_column >= edge)
    left, top = columns[0] - pad, rows[0] - pad
    light = np.empty((rows[-1] + pad + 1 - top, columns[-1] + pad + 1 - left), np.uint8)
    for y in range(light.shape[0]):
        for x in range(light.shape[1]):
            light[y, x] = own[np.uint64(top + y), np.uint64(left + x)]
    mask = (light.ravel() >= np.uint8(edge)).view(np.uint8).reshape(light.shape)
    return light, mask, extent[0] + left, extent[1] + top, brightness


@compiled
def _alone(light: Image, labels: Labels, number: int, extent: Extent) -> Image:
    """The light of one component, with CUTOUT_PAD_PX of black around its extent."""
    left, top, right, bottom = extent
    pad = CUTOUT_PAD_PX
    own = np.zeros((bottom - top + 2 * pad, right - left + 2 * pad), np.uint8)
    for y in range(bottom - top):
        for x in range(right - left):
            at = np.uint64(top + y), np.uint64(left + x)  # unsigned, or it is not vectorised
            own[pad + y, pad + x] = light[at] * (labels[at] == np.int32(number))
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
