"""What the camera sees apart from the snow, and whether a frame can be used at all."""

from collections import Counter
from collections.abc import Sequence

import cv2

from rigd.records import Box, Image, Particle
from rigd.settings import Settings
from rigd.vision.background import Background
from rigd.vision.boxes import grown, is_cut, region
from rigd.vision.lamps import BLINDED, DARK, LampWatch, window_trouble
from rigd.vision.measure import flagged
from rigd.vision.noise import Levels
from rigd.vision.still import split_off_still

LEARNING_FRAMES = 16
STILL_FRAMES = 2  # what stays put for this many more frames is on the window, not in the air
FOLLOW_EVERY = 4  # frames
BLOCK_PX = 8  # of JPEG and video compression
# No snowfall comes near these.
MOST_PARTICLES = 1000
MOST_IN_A_SMALL_FRAME, LEAST_ROOM_PX = 150, 1200  # in between, a particle to so many pixels
MOST_OFFSET, MOST_NOISE = 24, 25
MOST_DIMENSION_MM, MOST_AREA_MM2 = 50, 700


class Unusable(Exception):
    """The frame says nothing about snow."""


class View:
    """The background, and the state of the lamps and the window, kept up from frame to frame."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.masks = [Box(*mask) for mask in settings.vision.masks_px]
        self.trouble: str | None = None  # what the operator should know about the view
        self.is_learning = True
        self._lamps: LampWatch | None = None
        self._frames = self._flooded_in_a_row = 0

    def levels(self, pixels: Image, before: Sequence[Image], after: Sequence[Image]) -> Levels:
        """A frame's offset and noise. The first frames' background comes from those around."""
        self._frames += 1
        if self.is_learning:
            frames = [*before, pixels, *after]
            ((shape, _),) = Counter(frame.shape for frame in frames).most_common(1)
            self.background = Background([f for f in frames if f.shape == shape], self.masks)
            self._window = window_trouble(self.background)
            self.is_learning = len(frames) < LEARNING_FRAMES
        if pixels.shape != self.background.image.shape:
            raise self._flood("its size differs from the other frames'")
        levels = self.background.levels(pixels)
        # Light on a quarter of the view or more reads as noise, and would hide everything.
        most_noise = min(2 * self.background.usual_noise + 6, MOST_NOISE)
        if abs(levels.offset) > MOST_OFFSET or levels.noise > most_noise:
            raise self._flood("the light has changed")
        return levels

    def in_the_air(
        self,
        found: list[Particle],
        pixels: Image,
        levels: Levels,
        before: Sequence[Image],
        after: Sequence[Image],
    ) -> list[Particle]:
        """Those of a frame's particles that may be snow, flagged. The rest is background."""
        pixel_mm, least_px = self._settings.optics.pixel_mm, self._settings.vision.min_area_px
        found = [p for p in found if p.pixel_count >= least_px and not self._is_ringing(p, pixels)]
        most = min(max(pixels.size // LEAST_ROOM_PX, MOST_IN_A_SMALL_FRAME), MOST_PARTICLES)
        if len(found) > most or sum(p.pixel_count for p in found) > 0.4 * pixels.size:
            raise self._flood("too much of the frame is lit")
        # A bird may sit still. So does the long, thin edge of spreading frost, which is no flood.
        too_large = any(p.pixel_count * pixel_mm**2 > MOST_AREA_MM2 for p in found)
        for frames in () if too_large else (after[:STILL_FRAMES], before[-STILL_FRAMES:]):
            if sum(frame.shape == pixels.shape for frame in frames) == STILL_FRAMES:
                found, still = split_off_still(found, pixels, frames, levels.faint)
                if still:
                    self.background.absorb(pixels, still)
        if too_large or any(p.max_dimension_px * pixel_mm > MOST_DIMENSION_MM for p in found):
            raise self._flood("something far larger than a snowflake is in view")
        self._flooded_in_a_row = 0
        self._lamps = self._lamps or LampWatch(self.background.image, self.masks)
        dark = self._lamps.looks_dark(pixels, shows_snow=bool(found))
        if self._frames % FOLLOW_EVERY == 1 or self.background.lags(levels):
            self.background.follow(pixels, levels)
            self._window = window_trouble(self.background)
        self.trouble = DARK if dark else self._window
        if self.trouble in (DARK, BLINDED):
            raise Unusable(self.trouble)
        return [flagged(p, is_cut(p.box, pixels.shape, self.masks), self._settings) for p in found]

    def _flood(self, reason: str) -> Unusable:
        self._flooded_in_a_row += 1
        if self._flooded_in_a_row % LEARNING_FRAMES == 0:  # it lasts: it is the new normal
            self.is_learning = True
        return Unusable(reason)

    def _is_ringing(self, particle: Particle, pixels: Image) -> bool:
        """Compression scatters faint specks through the blocks that a bright edge crosses."""
        if particle.pixel_count > BLOCK_PX**2 or particle.brightness > 40:
            return False
        near = region(grown(particle.box, BLOCK_PX, pixels.shape))
        light = cv2.subtract(pixels[near], self.background.image[near])
        return bool(light.max() > 5 * particle.brightness)
