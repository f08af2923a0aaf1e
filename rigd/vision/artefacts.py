"""What is lit without being in the air: things on the window, shaken edges, and ringing."""

from collections.abc import Sequence

import cv2
import numpy as np

from rigd.compiled import compiled
from rigd.records import CUTOUT_PAD_PX, Box, Image, Particle
from rigd.vision.boxes import grown, region

ALLOWED_LOSS = 0.08  # of a particle's light
ALLOWED_COVER = 0.12  # of the rim of its cutout
REACH_PX = 8  # of a block of JPEG or video compression, and of a mount's shake to and fro


def is_ringing(particle: Particle, pixels: Image, background: Image) -> bool:
    """Compression scatters faint specks through the blocks that a bright edge crosses."""
    if particle.pixel_count > REACH_PX**2 or particle.brightness > 40:
        return False
    near = region(grown(particle.box, REACH_PX, pixels.shape))
    return bool(cv2.subtract(pixels[near], background[near]).max() > 5 * particle.brightness)


def is_fringe(particle: Particle, background: Image) -> bool:
    """Whether a particle hugs a fixed object, as a shake or a flicker of that object would."""
    x, y, width, height = particle.box
    around = grown(particle.box, REACH_PX, background.shape)
    part = background[region(around)]
    relief = cv2.dilate(part, np.ones((REACH_PX + 1, REACH_PX + 1), np.uint8)) - np.float32(
        np.quantile(part[::2, ::2], 0.25)
    )
    own = particle.cutout.mask[region(Box(CUTOUT_PAD_PX, CUTOUT_PAD_PX, width, height))]
    under = relief[region(Box(x - around.x, y - around.y, width, height))][own > 0]
    return bool(np.mean(under > particle.brightness / 3) > 0.7)


def split_off_still(
    particles: Sequence[Particle],
    pixels: Image,
    others: Sequence[Image],
    background: Image,
    faint: int,
) -> tuple[list[Particle], list[Box]]:
    """The particles of `pixels` that have moved in any of the other frames; the rest's boxes."""
    moving, still = [], []
    for particle in particles:
        x, y, _, _ = particle.box
        allowed, cover = ALLOWED_LOSS * particle.brightness * particle.pixel_count, 0.0
        for other in others:
            cover = max(cover, _cover(pixels, other, particle.cutout.mask, x, y, faint, allowed))
            if cover > 1:
                break
        else:
            box = grown(particle.box, CUTOUT_PAD_PX, pixels.shape)
            # What grows in from the border may be a large flake, until it has a root there.
            at_border = box.width * box.height < particle.cutout.mask.size
            has_root = np.ptp(background[region(box)]) > 3 * faint
            if has_root or not at_border or cover <= ALLOWED_COVER:
                still.append(box)
                continue
        moving.append(particle)
    return moving, still


@compiled
def _cover(
    pixels: Image, other: Image, mask: Image, left: int, top: int, faint: int, allowed: float
) -> float:
    """The share of a cutout's rim that is brighter in `other`; 2 if light has left its place.

    Frost may thicken where it is, and creep outwards.
    """
    (height, width), (rows, columns) = mask.shape, pixels.shape
    left, top = left - CUTOUT_PAD_PX, top - CUTOUT_PAD_PX
    first, stop = max(0, left), min(columns, left + width)
    loss = rim = covered = 0
    for y in range(max(0, top), min(rows, top + height)):
        now, then, own = pixels[y, first:stop], other[y, first:stop], mask[y - top, first - left :]
        for x in range(len(now)):
            lost = np.int32(np.int32(now[x]) - np.int32(then[x]))
            loss += int(np.int32(lost * (lost > faint) * own[x]))
        if loss > allowed:
            return 2.0
    for y in range(max(0, top), min(rows, top + height)):
        for x in range(first, stop):
            if y == top or y == top + height - 1 or x == left or x == left + width - 1:
                rim += 1
                covered += int(np.int32(other[y, x]) - np.int32(pixels[y, x]) > faint)
    return covered / max(rim, 1)
