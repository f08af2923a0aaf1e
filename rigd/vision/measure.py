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
    x, y, alone, mask, brightness = _outlined(light, labels, label, extent, faint, white)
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
def _outlined(
    light: Image, labels: Labels, label: int, extent: Extent, faint: int, white: int
) -> tuple[int, int, Image, Image, float]:
    """The corner of the particle's box, its cutout, and its brightness."""
    left, top, right, bottom = extent
    pad = CUTOUT_PAD_PX
    own = np.zeros((bottom - top + 2 * pad, right - left + 2 * pad), np.uint8)
    for y in range(bottom - top):
        # Loops that count from 0 along one row are the ones that get vectorised.
        lights, names = light[top + y, left:right], labels[top + y, left:right]
        row = own[pad + y, pad:]
        for x in range(right - left):
            row[x] = lights[x] * (names[x] == label)
    brightness, edge = _edge_level(own, faint, white)
    x, y, alone, mask = _cut_out(own, edge)
    return left + x, top + y, alone, mask, brightness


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
    return brightness, max(math.ceil(brightness * share), faint * 2 // 3)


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


@compiled
def _cut_out(own: Image, edge: int) -> tuple[int, int, Image, Image]:
    """The corner of the padded box around all that reaches `edge`, and its light and mask."""
    height, width = own.shape
    by_row, by_column = np.zeros(height, np.uint8), np.zeros(width, np.uint8)
    for y in range(height):
        row, brightest = own[y], np.uint8(0)
        for x in range(width):
            brightest = np.maximum(brightest, row[x])
            by_column[x] = np.maximum(by_column[x], row[x])
        by_row[y] = brightest
    (top, bottom), (left, right) = _padded_span(by_row, edge), _padded_span(by_column, edge)
    alone = np.empty((bottom - top, right - left), np.uint8)
    mask = np.empty_like(alone)
    for y in range(bottom - top):
        row = own[top + y, left:right]
        for x in range(right - left):
            alone[y, x], mask[y, x] = row[x], row[x] >= edge
    return left, top, alone, mask


@compiled
def _padded_span(levels: Image, edge: int) -> tuple[int, int]:
    start, end = CUTOUT_PAD_PX, len(levels) - CUTOUT_PAD_PX
    while start < end and levels[start] < edge:
        start += 1
    while start < end and levels[end - 1] < edge:
        end -= 1
    return start - CUTOUT_PAD_PX, end + CUTOUT_PAD_PX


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
