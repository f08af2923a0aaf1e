"""Step 4: the size, centre and sharpness of a cropped particle."""

import math

import numpy as np

from rigd.classes import Flag
from rigd.compiled import compiled
from rigd.records import CUTOUT_PAD_PX, Image, Particle
from rigd.settings import Settings
from rigd.vision.crop import Cropped
from rigd.vision.smear import smear


def measure(cropped: Cropped) -> Particle:
    """Area, centroid, maximum (Feret) dimension, sharpness and smear, all in pixels."""
    box, cutout, brightness = cropped
    pixel_count, centre_x, centre_y, max_dimension, slope = _dimensions(*cutout)
    # Blur rounds off the tips, the more so the wider the edge is than a perfect one's 2 px.
    edge_px = brightness / max(slope, 1)
    if pixel_count < 0.85 * math.pi / 4 * max_dimension**2:  # a disc has none
        max_dimension += min(max(0.6 * (edge_px - 2), 0), 1)
    x, y = box.x + centre_x - CUTOUT_PAD_PX, box.y + centre_y - CUTOUT_PAD_PX
    sharpness = slope / brightness
    measures = x, y, pixel_count, max_dimension, brightness, sharpness
    return Particle(box, *measures, 0, cutout, *smear(cutout.light))


def flagged(particle: Particle, is_cut: bool, settings: Settings) -> Particle:
    """The particle, with a flag for each reason to doubt its size or its label."""
    size_mm = particle.max_dimension_px * settings.optics.pixel_mm
    flags = (
        Flag.CUT.value * is_cut
        | Flag.BLURRED.value * (particle.sharpness < settings.vision.blurred_below_sharpness)
        | Flag.SMALL.value * (size_mm < settings.vision.small_below_mm)
    )
    return particle._replace(flags=flags) if flags else particle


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
