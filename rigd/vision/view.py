"""What the camera sees apart from the snow, and whether a frame can be used at all."""

from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from rigd.records import Box, Image, Particle, Trouble
from rigd.settings import Settings
from rigd.times import SECOND_US
from rigd.vision.artefacts import is_fringe, is_ringing, split_off_still
from rigd.vision.background import LEARNING_FRAMES, Background, levelled
from rigd.vision.binarize import binarize
from rigd.vision.crop import crop
from rigd.vision.label import label
from rigd.vision.lamps import LampWatch
from rigd.vision.measure import flagged, measure
from rigd.vision.noise import PLAIN_CONTRAST, Levels
from rigd.vision.prepare import BRIGHT_GROUND, Preparer
from rigd.vision.troubles import Unusable
from rigd.vision.visibility import LOOK_US, REMEMBERED_LOOKS, Visibility, cells_of

STILL_FRAMES = 2  # what stays put for this many more frames is on the window, not in the air
# No snowfall comes near these.
MOST_PARTICLES = 1000
MOST_DIMENSION_MM, MOST_AREA_MM2 = 50, 700


class Exposure(NamedTuple):
    """A prepared picture, with the different ones around it in order of time."""

    pixels: Image
    time_us: int
    before: Sequence[Image]
    after: Sequence[Image]


class View:
    """The background, the map and the state of the lamps, kept up from frame to frame."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._masks = [Box(*mask) for mask in settings.vision.masks_px]
        self.preparer = Preparer(settings.vision)
        self.visibility: Visibility | None = None
        self.troubles = Trouble(0)  # that the latest frame was used in spite of
        self._looks: deque[int] = deque(maxlen=REMEMBERED_LOOKS)
        self.start_again()

    def start_again(self) -> None:
        """Forget the light, as pictures are prepared in another way from now on."""
        self.is_learning = True
        self._lamps: LampWatch | None = None
        self._frames = self._flooded_in_a_row = self._counted = 0
        self._looked_us = self._mapped_us = self._banded = 0

    def steady(self, exposure: Exposure) -> tuple[Image, Levels]:
        """The picture without bands of flicker, and its offset and noise."""
        self._frames += 1
        if self.is_learning:
            self._learn([*exposure.before, exposure.pixels, *exposure.after], exposure.time_us)
        assert self._lamps
        pixels, background = exposure.pixels, self.background
        if pixels.shape != background.image.shape:
            raise self._flood("its size differs from the other frames'")
        self._lamps.watch(pixels, self._ground(pixels), self.preparer.kind.backlit)
        levels = background.levels(pixels)
        most_offset = PLAIN_CONTRAST + self._usual_ground / 4
        if abs(levels.offset) > most_offset:
            raise self._flood("the light has changed")
        self._banded = max(self._banded - 1, 0)
        if background.is_banded(pixels, levels):
            self._banded = min(self._banded + 3, 2 * LEARNING_FRAMES)
            pixels = levelled(pixels, background.image, 2 * most_offset)
            levels = background.levels(pixels)
        # Light on a quarter of the view or more reads as noise, and would hide everything.
        if levels.noise > min(2 * background.usual_noise + 6, PLAIN_CONTRAST):
            raise self._flood("the light has changed")
        return pixels, levels

    def in_the_air(
        self, found: list[Particle], exposure: Exposure, levels: Levels
    ) -> list[Particle]:
        """Those of a frame's particles that may be snow, flagged. The rest update the view."""
        assert self._lamps
        assert self.visibility
        pixels = exposure.pixels
        visibility = self.visibility
        pixel_mm = self._settings.optics.pixel_mm
        lit = self._without_artefacts(found, pixels)
        found = [particle for particle in lit if not visibility.hides(particle)]
        # A bird may sit still. So does the long, thin edge of spreading frost, which is no flood.
        too_large = any(p.pixel_count * pixel_mm**2 > MOST_AREA_MM2 for p in found)
        found = found if too_large else self._without_still(found, exposure, levels)
        if too_large or any(p.max_dimension_px * pixel_mm > MOST_DIMENSION_MM for p in found):
            raise self._flood("something far larger than a snowflake is in view")
        self._flooded_in_a_row = 0
        self._follow(exposure, levels, [particle.box for particle in lit])
        found = [flagged(p, visibility.touches(p.box), self._settings) for p in found]
        self._lamps.see(found, exposure.time_us)
        if self._usual_ground > 2 * BRIGHT_GROUND and not self.preparer.knows_polarity:
            raise Unusable(Trouble.WASHED_OUT)
        if blind := self._lamps.trouble or self._blind:
            raise Unusable(blind)
        return found

    def _learn(self, frames: list[Image], time_us: int) -> None:
        """Take the background, and a first map, from the frames around the present one."""
        ((shape, _),) = Counter(frame.shape for frame in frames).most_common(1)
        self.is_learning = len(frames) < LEARNING_FRAMES
        self._counted = len(frames)
        frames = [frame for frame in frames if frame.shape == shape]
        self.background = Background(frames, self._masks)
        self.visibility = Visibility(shape, self._masks)
        self._unmasked_room = self._room()
        self._usual_ground = float(np.median([self._ground(frame) for frame in frames]))
        self.visibility.find_opaque(self.background.image, self._usual_ground)
        for frame in frames if len(frames) > LEARNING_FRAMES / 2 else ():
            levels = self.background.levels(frame)
            components = label(binarize(frame, self.background, levels), levels.distinct)
            found = measure(crop(components, levels.faint, levels.white))
            with suppress(Unusable):
                self.visibility.look(p.box for p in self._without_artefacts(found, frame))
        self._flooded_in_a_row = 0
        self._lamps = self._lamps or LampWatch(self._usual_ground)
        self._map(time_us)

    def _without_artefacts(self, found: list[Particle], pixels: Image) -> list[Particle]:
        assert self.visibility
        background, fixed = self.background.image, self.visibility.fixed
        has_fixed, least_px = fixed.any(), self._settings.vision.min_area_px
        found = [p for p in found if p.pixel_count >= least_px]
        most = min(max(pixels.size // 1200, 150), MOST_PARTICLES)  # fewer fit in a small frame
        if len(found) > most or sum(p.pixel_count for p in found) > 0.4 * pixels.size:
            raise self._flood("too much of the frame is lit")
        return [
            particle
            for particle in found
            if not is_ringing(particle, pixels, background)
            and not (
                has_fixed
                and fixed[cells_of(particle.box)].any()
                and is_fringe(particle, background)
            )
        ]

    def _without_still(
        self, found: list[Particle], exposure: Exposure, levels: Levels
    ) -> list[Particle]:
        """Move to the background whatever stays put in the next frames, or did in the last."""
        pixels, _, before, after = exposure
        for others in after[:STILL_FRAMES], before[-STILL_FRAMES:]:
            if sum(other.shape == pixels.shape for other in others) == STILL_FRAMES:
                found, still = split_off_still(
                    found, pixels, others, self.background.image, levels.faint
                )
                if still:
                    self.background.absorb(pixels, still)
                    self._mapped_us -= SECOND_US // 4
        return found

    def _follow(self, exposure: Exposure, levels: Levels, lit: list[Box]) -> None:
        """Bring the background and the map up to date, each as often as it can matter."""
        assert self.visibility
        time_us = exposure.time_us
        # A band that stays may be frost, and levelling hides it until the background has it.
        if self._frames % (2 if self._banded else 8) == 1 or self.background.lags(levels):
            self.background.follow(exposure.pixels, levels)
        self._counted -= 1  # the frames that were learnt from have had their look
        if self._counted < 0 and abs(time_us - self._looked_us) >= LOOK_US:
            self._looked_us = time_us
            # A recording that loops lights the same places again, with nothing new to tell.
            sign = hash((exposure.pixels[::61, ::61].tobytes(), *lit))
            if not lit or sign not in self._looks:
                self._looks.append(sign)
                self.visibility.look(lit)
        if abs(time_us - self._mapped_us) >= SECOND_US:
            self._usual_ground = self._ground(self.background.image)
            self.visibility.find_opaque(self.background.image, self._usual_ground)
            self._map(time_us)

    def _map(self, time_us: int) -> None:
        """Say what the map means for the frames to come."""
        assert self._lamps
        assert self.visibility
        self._mapped_us = time_us
        visibility, kind = self.visibility, self.preparer.kind
        self._lamps.renew(self.background.image, None if kind.backlit else visibility, time_us)
        self.troubles = Trouble(
            Trouble.OBSCURED * bool(visibility.opaque.mean() > 0.12)
            | Trouble.RESTLESS * bool(visibility.restless.any())
            | Trouble.FLICKER * (self._banded > LEARNING_FRAMES)
            | Trouble.INTERLACED * kind.interlaced
            | Trouble.WASHED_OUT * (kind.backlit and not self.preparer.knows_polarity)
        )
        self._blind = Trouble(0)
        if self._room() <= self._unmasked_room / 3:
            self._blind = Trouble.OBSCURED

    def _room(self) -> float:
        """The room that there is for a flake of 5 mm, or for what a very small frame can hold."""
        assert self.visibility
        side = min(round(5 / self._settings.optics.pixel_mm), min(self.visibility.shape) // 8)
        return self.visibility.room_px(side, side)

    def _ground(self, pixels: Image) -> float:
        """The median level of a prepared picture, as the camera gave it."""
        level = self.background.median(pixels)
        return 255 - level if self.preparer.kind.backlit else level

    def _flood(self, reason: str) -> Unusable:
        self._flooded_in_a_row += 1
        if self._flooded_in_a_row % LEARNING_FRAMES == 0:  # it lasts: it is the new normal
            self.is_learning = True
        if self._lamps and self._lamps.trouble:
            return Unusable(self._lamps.trouble)
        return Unusable(Trouble.FLOODED, reason)
