"""What the camera sees when no snow falls, learnt from frames in which it does."""

from collections.abc import Sequence
from statistics import median_low
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.records import Bools, Box, Image
from rigd.vision.boxes import region
from rigd.vision.noise import LEAST_FAINT_LEVEL, Levels, levels_of, quantile

LEARNING_FRAMES = 16
SWING = 3 / 16  # by which a fixed object may get brighter from one frame to the next


class Background:
    """`image` is the view without snow. A pixel has to pass `threshold` to be part of a particle.

    The threshold is higher on and beside fixed bright objects, which flicker and shake.
    """

    def __init__(self, frames: Sequence[Image], masks: Sequence[Box] = ()) -> None:
        self._masks = masks
        step = max(1, round((frames[0].size / 3000) ** 0.5))
        self._sample = np.s_[step // 2 :: step, step // 2 :: step]
        self._set(_without_snow(frames))
        if sum(self.is_banded(frame, self.levels(frame)) for frame in frames) > len(frames) / 2:
            usual = np.rint(sum(frame / np.float32(len(frames)) for frame in frames))
            frames = [levelled(frame, usual.astype(np.uint8), 255) for frame in frames]
            self._set(_without_snow(frames))
        self.usual_noise = median_low(self.levels(frame).noise for frame in frames)

    def levels(self, pixels: Image) -> Levels:
        """The offset and noise of a frame, from a sample of about 3,000 of its pixels."""
        differences = _sampled(pixels[self._sample], self._image_sample, self._in_view)
        return levels_of(differences, self.black)

    def median(self, pixels: Image) -> float:
        """The level of a frame's ground, outside the masks."""
        counts = np.bincount(pixels[self._sample][self._in_view], minlength=256)
        return quantile(counts, 0, 256, 0.5)

    def is_banded(self, pixels: Image, levels: Levels) -> bool:
        """Whether most of some row is off its level, as flicker leaves it in a rolling shutter."""
        sample = pixels[self._sample]
        most = _most_off_level(sample, self._image_sample, self._in_view, levels.offset)
        return bool(most > 0.7 * sample.shape[1])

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

    def _set(self, image: Image) -> None:
        self.image, self.threshold = image, np.empty_like(image)
        in_view = np.ones_like(image, bool)
        for mask in self._masks:
            in_view[region(mask)] = False
        self._in_view = in_view[self._sample].copy()
        self._derive_threshold()

    def _derive_threshold(self) -> None:
        for mask in self._masks:
            self.image[region(mask)] = 0
        self._image_sample = self.image[self._sample].copy()
        self.black = levels_of(self._image_sample[self._in_view].astype(np.int16)).offset
        cv2.dilate(self.image, np.ones((3, 3), np.uint8), dst=self.threshold)
        _allow_for_swing(self.threshold.ravel(), self.black)
        for mask in self._masks:
            self.image[region(mask)] = self.threshold[region(mask)] = 255


def levelled(pixels: Image, background: Image, most: float) -> Image:
    """A frame with each row moved to the level of the background's, by `most` levels at most."""
    columns = np.s_[:, :: max(1, pixels.shape[1] // 64)]
    differences = np.sort(pixels[columns].astype(np.int16) - background[columns], axis=1)
    # A low rank passes over snow; what it takes off every row alike is given back.
    count = differences.shape[1]
    low, middle = differences[:, count // 4], differences[:, count // 2]
    offsets = np.clip(low + np.median(middle - low), -most, most).astype(np.int16)
    bands = cv2.repeat(offsets[:, None], 1, pixels.shape[1])
    return cast(Image, cv2.subtract(pixels, bands, dtype=cv2.CV_8U))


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
def _sampled(sample: Image, ground: Image, in_view: Bools) -> NDArray[np.int16]:
    """A sample's differences from its ground, where it is in view."""
    differences, count = np.empty(sample.size, np.int16), 0
    for y in range(sample.shape[0]):
        for x in range(sample.shape[1]):
            differences[count] = np.int16(sample[y, x]) - np.int16(ground[y, x])
            count += in_view[y, x]
    return differences[:count]


@compiled
def _most_off_level(sample: Image, ground: Image, in_view: Bools, offset: int) -> int:
    """The most by which a row's pixels that are too bright outnumber those too dark, or back."""
    most, least = 0, LEAST_FAINT_LEVEL / 2
    for y in range(sample.shape[0]):
        lead = 0
        for x in range(sample.shape[1]):
            difference = np.int16(sample[y, x]) - np.int16(ground[y, x]) - offset
            lead += in_view[y, x] * (int(difference >= least) - int(difference <= -least))
        most = max(most, abs(lead))
    return most


@compiled
def _allow_for_swing(levels: Image, black: int) -> None:
    """Raise each level, in place, by SWING of its height above black."""
    for i in range(levels.size):
        level = np.float32(levels[i])
        swung = np.rint(level + np.float32(SWING) * (level - np.float32(black)))
        levels[i] = min(max(np.int32(swung), np.int32(levels[i])), np.int32(255))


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
