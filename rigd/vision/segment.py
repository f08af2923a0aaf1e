"""From a stream of frames to the particles in each."""

from collections import Counter, deque
from itertools import islice
from typing import NamedTuple

from rigd.classes import Flag
from rigd.records import Box, Image, Particle
from rigd.settings import VisionSettings
from rigd.vision.background import Background
from rigd.vision.boxes import is_cut
from rigd.vision.detect import Flooded, detect
from rigd.vision.noise import Levels
from rigd.vision.still import split_off_still
from rigd.vision.view import BLINDED, DARK, LampWatch, window_trouble

LEARNING_FRAMES = 16
STILL_FRAMES = 2  # what stays put for this many more frames is on the window, not in the air
FOLLOW_EVERY = 4  # frames
# Larger than any snowflake.
MOST_DIMENSION_MM = 50
MOST_AREA_MM2 = 700
TOO_LARGE = "something far larger than a snowflake is in view"


class Scene(NamedTuple):
    particles: list[Particle]
    unusable: str | None = None  # why the frame says nothing about snow


class Segmenter:
    """Frames go in by `add` and their scenes come out of `take`, in order.

    A frame is best taken once the segmenter is `ready`: by then it has seen the frames that
    follow, and so can tell the first frames' snow from the background, and new frost from snow.
    """

    def __init__(self, settings: VisionSettings, pixel_mm: float) -> None:
        self._settings = settings
        self._pixel_mm = pixel_mm
        self.masks = [Box(*mask) for mask in settings.masks_px]
        self.trouble: str | None = None  # what the operator should know about the view
        self._ahead: deque[Image] = deque()
        self._behind: deque[Image] = deque(maxlen=LEARNING_FRAMES)
        self._learnt = False
        self._lamps: LampWatch | None = None
        self._taken = 0
        self._flooded_in_a_row = 0

    @property
    def is_learning(self) -> bool:
        return not self._learnt

    @property
    def ready(self) -> bool:
        if self._learnt:
            return len(self._ahead) > STILL_FRAMES
        return bool(self._ahead) and len(self._ahead) + len(self._behind) >= LEARNING_FRAMES

    def add(self, pixels: Image) -> None:
        self._ahead.append(pixels)

    def take(self) -> Scene:
        pixels = self._ahead.popleft()
        try:
            if not self._learnt:
                self._learn([*self._behind, pixels, *self._ahead])
            scene = self._look_at(pixels)
            self._flooded_in_a_row = 0
        except Flooded as flood:
            scene = Scene([], str(flood))
            self._flooded_in_a_row += 1
            if self._flooded_in_a_row % LEARNING_FRAMES == 0:  # it lasts: it is the new normal
                self._learnt = False
        finally:
            self._behind.append(pixels)
            while self._learnt and len(self._behind) > STILL_FRAMES + self._flooded_in_a_row:
                self._behind.popleft()
            self._taken += 1
        return scene

    def _learn(self, frames: list[Image]) -> None:
        ((shape, _),) = Counter(frame.shape for frame in frames).most_common(1)
        self._background = Background([f for f in frames if f.shape == shape], self.masks)
        self._window = window_trouble(self._background)
        self._learnt = len(frames) >= LEARNING_FRAMES

    def _look_at(self, pixels: Image) -> Scene:
        background = self._background
        if pixels.shape != background.ground.shape:
            raise Flooded("its size differs from the other frames'")
        levels = background.levels(pixels)
        found = detect(pixels, background, levels, self._settings.min_area_px)
        # A bird may sit still. So does the long, thin edge of spreading frost, which is no flood.
        if any(p.pixel_count * self._pixel_mm**2 > MOST_AREA_MM2 for p in found):
            raise Flooded(TOO_LARGE)
        falling = self._without_still(found, pixels, levels)
        if any(p.max_dimension_px * self._pixel_mm > MOST_DIMENSION_MM for p in falling):
            raise Flooded(TOO_LARGE)
        self._lamps = self._lamps or LampWatch(background.ground, self.masks)
        dark = self._lamps.looks_dark(pixels, shows_snow=bool(falling))
        if self._taken % FOLLOW_EVERY == 0 or background.lags(levels):
            background.follow(pixels, levels)
            self._window = window_trouble(background)
        self.trouble = DARK if dark else self._window
        if self.trouble in (DARK, BLINDED):
            return Scene([], self.trouble)
        return Scene([self._flagged(particle, pixels.shape) for particle in falling])

    def _without_still(
        self, found: list[Particle], pixels: Image, levels: Levels
    ) -> list[Particle]:
        """Move to the background whatever stays put in the next frames, or did in the last."""
        falling, still = found, []
        for frames in (self._ahead, reversed(self._behind)):
            others = [f for f in islice(frames, STILL_FRAMES) if f.shape == pixels.shape]
            if len(others) == STILL_FRAMES:
                falling, stayed = split_off_still(falling, pixels, others, levels.faint)
                still += stayed
        if still:
            self._background.absorb(pixels, still)
        return falling

    def _flagged(self, particle: Particle, shape: tuple[int, ...]) -> Particle:
        flags = 0
        if is_cut(particle.box, shape, self.masks):
            flags |= Flag.CUT
        if particle.sharpness < self._settings.blurred_below_sharpness:
            flags |= Flag.BLURRED
        if particle.max_dimension_px * self._pixel_mm < self._settings.small_below_mm:
            flags |= Flag.SMALL
        return particle._replace(flags=int(flags)) if flags else particle
