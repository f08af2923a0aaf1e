"""What the camera sees when no snow falls, learnt from frames in which it does."""

from collections.abc import Sequence
from statistics import median_low

import cv2
import numpy as np

from rigd.compiled import compiled
from rigd.records import Box, Image
from rigd.vision.boxes import region
from rigd.vision.noise import Levels, levels_of

SAMPLE_PIXELS = 3000
SWING = 3 / 16  # by which a fixed object may get brighter from one frame to the next


class Background:
    """`image` is the view without snow. A pixel has to pass `threshold` to be part of a particle.

    The threshold is higher on and beside fixed bright objects, which flicker and shake.
    """

    def __init__(self, frames: Sequence[Image], masks: Sequence[Box] = ()) -> None:
        self._masks = masks
        self.image = _without_snow(frames)
        self.threshold = np.empty_like(self.image)
        step = max(1, round((self.image.size / SAMPLE_PIXELS) ** 0.5))
        self._sample = np.s_[step // 2 :: step, step // 2 :: step]
        self._derive_threshold()
        self.usual_noise = median_low(self.levels(frame).noise for frame in frames)

    def levels(self, pixels: Image) -> Levels:
        """The offset and noise of a frame, from a sample of its pixels."""
        differences = pixels[self._sample].astype(np.int16) - self._image_sample
        return levels_of(differences[self._in_view], self.black)

    def share_brighter_than(self, level: int) -> float:
        """The share of the unmasked view whose background is that bright."""
        return float(np.mean(self._image_sample[self._in_view] > level)) if self._seen else 1.0

    def lags(self, levels: Levels) -> bool:
        """Whether the light has moved on: evenly, or in places, which reads as more noise."""
        return abs(levels.offset) > levels.faint / 2 or levels.noise > 1.25 * self.usual_noise + 1

    def follow(self, pixels: Image, levels: Levels) -> None:
        """Step towards this frame: a running median (McFarlane and Schofield, 1995)."""
        _step_towards(self.image.ravel(), pixels.ravel(), levels.distinct)
        self._derive_threshold()

    def absorb(self, pixels: Image, boxes: Sequence[Box]) -> None:
        """Copy these boxes of a frame into the background."""
        for box in boxes:
            self.image[region(box)] = pixels[region(box)]
        self._derive_threshold()

    def _derive_threshold(self) -> None:
        for mask in self._masks:
            self.image[region(mask)] = 0
        in_view = np.ones_like(self.image[self._sample], bool)
        self._image_sample = self.image[self._sample].copy()
        self.black = levels_of(self._image_sample.astype(np.int16).ravel()).offset
        cv2.dilate(self.image, np.ones((3, 3), np.uint8), dst=self.threshold)
        swung = cv2.addWeighted(self.threshold, 1, self.threshold, SWING, -SWING * self.black)
        cv2.max(self.threshold, swung, dst=self.threshold)
        for mask in self._masks:
            self.image[region(mask)] = self.threshold[region(mask)] = 255
        if self._masks:
            in_view = self.image[self._sample] == self._image_sample
        self._in_view, self._seen = in_view, bool(in_view.any())


def _without_snow(frames: Sequence[Image]) -> Image:
    """Snow only ever brightens a pixel, so a low rank among the frames leaves no ghost."""
    if len(frames) == 1:
        return np.full_like(frames[0], np.median(frames[0]))
    darkest = [np.full_like(frames[0], 255) for _ in range(1 + len(frames) // 5)]
    for frame in frames:
        for rank, held in enumerate(darkest):
            darkest[rank], frame = np.minimum(held, frame), np.maximum(held, frame)
    return darkest[-1]


@compiled
def _step_towards(ground: Image, pixels: Image, distinct: int) -> None:
    """Steps of a fixed size settle on the median, which passing snow hardly moves."""
    far = np.uint8(min(distinct, 255))  # arithmetic in bytes is four times as fast
    for i in range(ground.size):
        level, pixel = ground[i], pixels[i]
        step = np.uint8(np.uint8(level >> 5) + np.uint8(1))
        rise, fall = np.uint8(max(pixel, level) - level), np.uint8(max(pixel, level) - pixel)
        # A pixel far darker than its ground cannot be snow: frost has gone, or a lamp.
        down = np.uint8(fall >> 1) if fall > far else np.minimum(fall, step)
        ground[i] = np.uint8(level + np.minimum(rise, step)) - down
