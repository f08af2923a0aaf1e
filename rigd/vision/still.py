"""Tells what sits on the window from what falls: only the first is there in other frames too."""

from collections.abc import Sequence

import numpy as np

from rigd.compiled import compiled
from rigd.records import CUTOUT_PAD_PX, Box, Image, Particle
from rigd.vision.boxes import grown

ALLOWED_LOSS = 0.08  # of a particle's light
ALLOWED_COVER = 0.12  # of the rim of its cutout


def split_off_still(
    particles: Sequence[Particle], pixels: Image, others: Sequence[Image], faint: int
) -> tuple[list[Particle], list[Box]]:
    """The particles of `pixels` that have moved in any of the other frames; the rest's boxes."""
    moving, still = [], []
    for particle in particles:
        x, y, _, _ = particle.box
        allowed = ALLOWED_LOSS * particle.brightness * particle.pixel_count
        for other in others:
            if _moved(pixels, other, particle.cutout.mask, x, y, faint, allowed):
                moving.append(particle)
                break
        else:
            still.append(grown(particle.box, CUTOUT_PAD_PX, pixels.shape))
    return moving, still


@compiled
def _moved(
    pixels: Image, other: Image, mask: Image, left: int, top: int, faint: int, allowed: float
) -> bool:
    """Whether light has left its place, or something larger covers it.

    Frost may thicken where it is, and creep outwards.
    """
    (height, width), (rows, columns) = mask.shape, pixels.shape
    left, top = left - CUTOUT_PAD_PX, top - CUTOUT_PAD_PX
    loss = rim = covered = 0
    for y in range(max(0, top), min(rows, top + height)):
        for x in range(max(0, left), min(columns, left + width)):
            gain = int(np.int32(other[y, x]) - np.int32(pixels[y, x]))
            if mask[y - top, x - left]:
                loss -= gain * (gain < -faint)
            elif y == top or y == top + height - 1 or x == left or x == left + width - 1:
                rim, covered = rim + 1, covered + (gain > faint)
        if loss > allowed:
            return True
    return covered > ALLOWED_COVER * rim
