"""The particles in one frame, given its background."""

import cv2
import numpy as np

from rigd.records import CUTOUT_PAD_PX, Box, Image, Particle
from rigd.vision.background import TILE_PX, Background
from rigd.vision.boxes import grown, region
from rigd.vision.label import particles_in
from rigd.vision.noise import Levels

# No snowfall comes near these.
MOST_PARTICLES = 1000
MOST_IN_A_SMALL_FRAME, LEAST_ROOM_PX = 150, 1200  # in between, a particle to so many pixels
MOST_LIT_SHARE = 0.4
MOST_OFFSET = 24
MOST_NOISE = 25

BLOCK_PX = 8  # of JPEG and video compression


class Flooded(Exception):
    """The frame shows something other than snow: lamps switching, a bird or a torch."""


def detect(pixels: Image, background: Background, levels: Levels, least_px: int) -> list[Particle]:
    """Label only the windows in which something is lit: whole frames take ten times as long."""
    # Light on a quarter of the view or more reads as noise, and would hide everything.
    most_noise = min(2 * background.usual_noise + 6, MOST_NOISE)
    if abs(levels.offset) > MOST_OFFSET or levels.noise > most_noise:
        raise Flooded("the light has changed")
    tiles = background.lit_tiles(pixels, levels)
    lit = cv2.countNonZero(tiles)
    if not lit:
        return []
    # A spare tile all round keeps soft edges in the window, and a fluffy flake in one patch.
    spread = cv2.dilate(tiles, np.ones((3, 3), np.uint8))
    patches, _ = cv2.findContours(spread, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    most = min(max(pixels.size // LEAST_ROOM_PX, MOST_IN_A_SMALL_FRAME), MOST_PARTICLES)
    if lit > MOST_LIT_SHARE * tiles.size or len(patches) > most:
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
    if len(found) > most:
        raise Flooded("too much of the frame is lit")
    return [particle for particle in found if not _is_ringing(particle, pixels, background)]


def _is_ringing(particle: Particle, pixels: Image, background: Background) -> bool:
    """Compression scatters faint specks through the blocks that a bright edge crosses."""
    if particle.pixel_count > BLOCK_PX**2 or particle.brightness > 40:
        return False
    near = region(grown(particle.box, BLOCK_PX, pixels.shape))
    return bool(cv2.subtract(pixels[near], background.ground[near]).max() > 5 * particle.brightness)


def _lies_in(patch: cv2.typing.MatLike, particle: Particle) -> bool:
    """A patch's window may take in part of another patch, whose particles are not its own."""
    x, y, _, _ = particle.box
    x += int(particle.cutout.mask[CUTOUT_PAD_PX].argmax()) - CUTOUT_PAD_PX
    return cv2.pointPolygonTest(patch, (x // TILE_PX, y // TILE_PX), False) >= 0
