"""The particles in one frame, given its background."""

import cv2
import numpy as np

from rigd.records import CUTOUT_PAD_PX, Box, Image, Particle
from rigd.vision.background import TILE_PX, Background
from rigd.vision.label import particles_in
from rigd.vision.noise import Levels

# No snowfall comes near these.
MOST_PARTICLES = 1000
MOST_LIT_SHARE = 0.4
MOST_OFFSET = 24


class Flooded(Exception):
    """The frame shows something other than snow: lamps switching, a bird or a torch."""


def detect(pixels: Image, background: Background, levels: Levels, least_px: int) -> list[Particle]:
    """Label only the windows in which something is lit: whole frames take ten times as long."""
    if abs(levels.offset) > MOST_OFFSET:
        raise Flooded("the light has changed")
    tiles = background.lit_tiles(pixels, levels)
    lit = cv2.countNonZero(tiles)
    if not lit:
        return []
    # A spare tile all round keeps soft edges in the window, and a fluffy flake in one patch.
    spread = cv2.dilate(tiles, np.ones((3, 3), np.uint8))
    patches, _ = cv2.findContours(spread, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if lit > MOST_LIT_SHARE * tiles.size or len(patches) > MOST_PARTICLES:
        raise Flooded("too much of the frame is lit")
    white = 255 - background.black - levels.offset
    found = []
    for patch in patches:
        x, y, width, height = Box(*(TILE_PX * side for side in cv2.boundingRect(patch)))
        window = np.s_[y : y + height, x : x + width]
        ground, limit = background.ground[window], background.limit[window]
        for particle in particles_in(pixels[window], ground, limit, levels, white, (x, y)):
            if particle.pixel_count >= least_px and _lies_in(patch, particle):
                found.append(particle)
    if len(found) > MOST_PARTICLES:
        raise Flooded("too much of the frame is lit")
    return found


def _lies_in(patch: cv2.typing.MatLike, particle: Particle) -> bool:
    """A patch's window may take in part of another patch, whose particles are not its own."""
    x, y, _, _ = particle.box
    x += int(particle.cutout.mask[CUTOUT_PAD_PX].argmax()) - CUTOUT_PAD_PX
    return cv2.pointPolygonTest(patch, (x // TILE_PX, y // TILE_PX), False) >= 0
