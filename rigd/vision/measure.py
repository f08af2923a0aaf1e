"""Step 4: the size, centre and sharpness of a cropped particle."""

import math
from collections.abc import Sequence

import numpy as np

from rigd.classes import Flag
from rigd.compiled import compiled
from rigd.records import CUTOUT_PAD_PX, Box, Cutout, Image, Particle
from rigd.settings import Settings
from rigd.vision.crop import Cropped
from rigd.vision.smear import smear

_Sizes = tuple[float, float, int, float, float, float]
_Measures = tuple[tuple[int, int, int, int], _Sizes, tuple[Image, Image], tuple[float, float]]


def measure(cropped: Sequence[Cropped]) -> list[Particle]:
    """Area, centroid, maximum (Feret) dimension, sharpness and smear, all in pixels."""
    return [
        Particle(Box._make(box), *sizes, 0, Cutout._make(images), *smears)
        for box, sizes, images, smears in _measures(cropped)
    ]


@compiled
def _measures(cropped: Sequence[Cropped]) -> list[_Measures]:
    measures, pad = [], CUTOUT_PAD_PX
    for light, mask, x, y, brightness in cropped:
        pixel_count, centre_x, centre_y, max_dimension, slope = _dimensions(light, mask)
        # Blur rounds off the tips, the more so the wider the edge is than a perfect one's 2 px.
        edge_px = brightness / max(slope, 1)
        if pixel_count < 0.85 * math.pi / 4 * max_dimension**2:  # a disc has none
            max_dimension += min(max(0.6 * (edge_px - 2), 0), 1)
        box = x, y, mask.shape[1] - 2 * pad, mask.shape[0] - 2 * pad
        centre_x, centre_y = x + centre_x - pad, y + centre_y - pad
        sizes = centre_x, centre_y, pixel_count, max_dimension, brightness, slope / brightness
        measures.append((box, sizes, (light, mask), smear(light)))
    return measures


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
    pixels, levels = mask.ravel(), light.ravel()
    slope, outline = np.float32(0), np.int32(0)
    # Rows end to end make one long loop, and with no branch in it that is vectorised.
    here, below, beside, under = (
        pixels[width - 1 :],
        pixels[2 * width :],
        levels[width - 1 :],
        levels[2 * width :],
    )
    for i in range(len(below)):
        on_outline = here[i + 1] & ~(pixels[i] & below[i] & here[i] & here[i + 2])
        across = np.float32(beside[i + 2]) - np.float32(beside[i])
        down = np.float32(under[i]) - np.float32(levels[i])
        slope += np.float32(on_outline) * np.sqrt(across * across + down * down)
        outline += np.int32(on_outline)
    ends = np.empty((3, height), np.int64)  # y, first x and last x of each row that has any
    count = sum_x = sum_y = rows = 0
    for y in range(height):
        in_row = along = last = from_right = np.int32(0)
        for x in range(width):
            lit = np.int32(mask[y, x])
            place = np.int32(lit * np.int32(x))
            in_row, along = np.int32(in_row + lit), np.int32(along + place)
            last, from_right = max(last, place), max(from_right, np.int32(lit * width - place))
        count, sum_x, sum_y = count + int(in_row), sum_x + int(along), sum_y + int(in_row) * y
        ends[0, rows], ends[1, rows], ends[2, rows] = y, width - from_right, last
        rows += int(in_row > 0)
    # The two pixels furthest apart are at the ends of their rows.
    furthest = 0
    for one in range(rows):
        for other in range(rows):
            across_px, down_px = ends[2, one] - ends[1, other], ends[0, one] - ends[0, other]
            furthest = max(furthest, across_px * across_px + down_px * down_px)
    # The outline runs outside those pixels' centres, by a quarter pixel each on average.
    return (
        count,
        sum_x / count,
        sum_y / count,
        math.sqrt(furthest) + 0.5,
        float(slope) / 2 / outline,
    )
