"""Tells what sits on the window from what falls: only the first is there in the next frames."""

from collections.abc import Sequence

import numpy as np

from rigd.compiled import compiled
from rigd.records import CUTOUT_PAD_PX, Box, Image, Particle
from rigd.vision.boxes import grown
from rigd.vision.noise import Levels

ALLOWED_CHANGE = 0.15  # of a particle's light


def split_off_still(
    particles: Sequence[Particle],
    pairs: Sequence[tuple[Image, Image]],
    ground: Image,
    levels: Levels,
) -> tuple[list[Particle], list[Box]]:
    """The particles that move in some pair of an earlier and a later frame; the others' boxes."""
    moving, still = [], []
    offset, faint = levels.offset, levels.faint
    for particle in particles:
        allowed = ALLOWED_CHANGE * particle.brightness * particle.pixel_count
        for earlier, later in pairs:
            if _moved(earlier, later, ground, *particle.box, offset, faint, allowed):
                moving.append(particle)
                break
        else:
            still.append(grown(particle.box, CUTOUT_PAD_PX, ground.shape))
    return moving, still


@compiled
def _moved(
    earlier: Image,
    later: Image,
    ground: Image,
    left: int,
    top: int,
    width: int,
    height: int,
    offset: int,
    faint: int,
    allowed: float,
) -> bool:
    """Whether light has left its place or come to a new one. Frost may thicken where it is."""
    pad, (rows, columns) = CUTOUT_PAD_PX, ground.shape
    change = 0
    for y in range(max(0, top - pad), min(rows, top + height + pad)):
        for x in range(max(0, left - pad), min(columns, left + width + pad)):
            gain = int(np.int32(later[y, x]) - np.int32(earlier[y, x]))
            was_dark = earlier[y, x] < np.int32(ground[y, x]) + offset + faint // 2
            if gain < -faint or (gain > faint and was_dark):
                change += abs(gain)
        if change > allowed:
            return True
    return False
