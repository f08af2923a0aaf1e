"""The outline, size and sharpness of one labelled particle."""

import math

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.records import CUTOUT_PAD_PX, Box, Cutout, Image, Particle
from rigd.vision.noise import quantile

Labels = NDArray[np.int32]
Extent = tuple[int, int, int, int]  # left, top, and one past right and bottom

# Blur leaves an edge at half the brightness behind it, and a rim of ice is a little dimmer than
# the particle as a whole. So the outline follows each particle's brightness, not the lamps'.
EDGE_SHARE = 0.47
THIN_EDGE_SHARE = 0.15  # more for thin branches, which blur leaves dimmer than their ice


def measure(
    light: Image,
    labels: Labels,
    label: int,
    extent: Extent,
    faint: int,
    white: int,
    origin: tuple[int, int],
) -> Particle | None:
    """Measure the pixels that carry `label`; a neighbour's pixels play no part."""
    brightness, edge = _edge_level(light, labels, label, extent, faint, white)
    x, y, alone, mask = _cut_out(light, labels, label, extent, edge)
    pixel_count, centre_x, centre_y, max_dimension, slope = _dimensions(alone, mask)
    if not pixel_count:
        return None
    # Blur rounds off the tips, the more so the wider the edge is than a perfect one's 2 px.
    edge_px = brightness / max(slope, 1)
    if pixel_count < 0.85 * math.pi / 4 * max_dimension**2:  # a disc has none
        max_dimension += min(max(0.6 * (edge_px - 2), 0), 1)
    x, y = x + origin[0], y + origin[1]
    height, width = mask.shape
    return Particle(
        Box(x, y, width - 2 * CUTOUT_PAD_PX, height - 2 * CUTOUT_PAD_PX),
        x + centre_x - CUTOUT_PAD_PX,
        y + centre_y - CUTOUT_PAD_PX,
        pixel_count,
        max_dimension,
        brightness,
        slope / brightness,
        0,
        Cutout(alone, mask),
    )


@compiled
def _edge_level(
    light: Image, labels: Labels, label: int, extent: Extent, faint: int, white: int
) -> tuple[float, int]:
    """The particle's median brightness, and the level at which its outline runs."""
    left, top, right, bottom = extent
    counts = np.zeros(256, np.int64)
    peak = 0
    for y in range(top, bottom):
        for x in range(left, right):
            if labels[y, x] == label:
                counts[light[y, x]] += 1
                peak = max(peak, light[y, x])
    brightness, edge = 0.0, max(faint, peak // 8)  # from below, so that a glint does not set it
    for _ in range(3):
        brightness = quantile(counts, edge, 256, 0.5)
        edge = max(math.ceil(brightness * EDGE_SHARE), faint * 2 // 3)
    share = EDGE_SHARE + THIN_EDGE_SHARE * _thinness(light, labels, label, extent, edge)
    if brightness >= white - faint:
        share = min(share + _clipped_edge_share(counts, brightness), 0.95)
    return brightness, max(math.ceil(brightness * share), faint * 2 // 3)


@compiled
def _thinness(light: Image, labels: Labels, label: int, extent: Extent, edge: int) -> float:
    """From 0 for a disc of any size to 1 for branches two or three pixels wide."""
    left, top, right, bottom = extent
    area = crossings = 0
    for y in range(top + 1, bottom):
        for x in range(left + 1, right):
            if labels[y, x] == label and light[y, x] >= edge:
                area += 1
                crossings += (light[y, x - 1] < edge) + (light[y - 1, x] < edge)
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


@compiled
def _cut_out(
    light: Image, labels: Labels, label: int, extent: Extent, edge: int
) -> tuple[int, int, Image, Image]:
    """The corner of the particle's box, and its cutout."""
    left, top, right, bottom = extent
    x0, y0, x1, y1 = right, bottom, left, top
    for y in range(top, bottom):
        for x in range(left, right):
            if light[y, x] >= edge and labels[y, x] == label:
                x0, y0, x1, y1 = min(x0, x), min(y0, y), max(x1, x + 1), y + 1
    pad = CUTOUT_PAD_PX
    shape = max(0, y1 - y0) + 2 * pad, max(0, x1 - x0) + 2 * pad
    alone, mask = np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    for y in range(max(top, y0 - pad), min(bottom, y1 + pad)):
        for x in range(max(left, x0 - pad), min(right, x1 + pad)):
            if labels[y, x] == label:
                alone[y - y0 + pad, x - x0 + pad] = light[y, x]
                mask[y - y0 + pad, x - x0 + pad] = light[y, x] >= edge
    return x0, y0, alone, mask


@compiled
def _dimensions(light: Image, mask: Image) -> tuple[int, float, float, float, float]:
    """Pixel count, centre, maximum dimension, and the mean slope of brightness on the outline."""
    height, width = mask.shape
    first, last = np.full(height, width), np.full(height, -1)
    count = sum_x = sum_y = outline = 0
    slope = 0.0
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if mask[y, x]:
                count, sum_x, sum_y = count + 1, sum_x + x, sum_y + y
                first[y], last[y] = min(first[y], x), x
                if not (mask[y - 1, x] & mask[y + 1, x] & mask[y, x - 1] & mask[y, x + 1]):
                    across = float(light[y, x + 1]) - float(light[y, x - 1])
                    down = float(light[y + 1, x]) - float(light[y - 1, x])
                    slope += math.sqrt(across * across + down * down) / 2
                    outline += 1
    # The two pixels furthest apart are at the ends of their rows.
    furthest = 0
    for y in range(height):
        for other in range(height):
            if last[y] >= 0 and last[other] >= 0:
                furthest = max(furthest, (last[y] - first[other]) ** 2 + (y - other) ** 2)
    # The outline runs outside those pixels' centres, by a quarter pixel each on average.
    return count, sum_x / count, sum_y / count, math.sqrt(furthest) + 0.5, slope / outline
