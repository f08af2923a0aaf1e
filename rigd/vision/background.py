"""What the camera sees when no snow falls, learnt from frames in which it does."""

from collections.abc import Sequence
from statistics import median_low

import cv2
import numpy as np

from rigd.compiled import compiled
from rigd.records import Box, Image
from rigd.vision.boxes import region
from rigd.vision.noise import Levels, levels_of

TILE_PX = 4
SAMPLE_PIXELS = 3000
LIT_PIXELS_IN_A_TILE = 3  # fewer are noise, or a hot pixel that blinks


class Background:
    """`ground` is the picture without snow. A pixel has to pass `limit` to be part of a particle.

    The limit is higher on and beside fixed bright objects, which flicker and shake.
    """

    def __init__(self, frames: Sequence[Image], masks: Sequence[Box] = ()) -> None:
        self._masks = masks
        self.ground = _without_snow(frames)
        self.limit = np.empty_like(self.ground)
        step = max(1, round((self.ground.size / SAMPLE_PIXELS) ** 0.5))
        self._sample = np.s_[step // 2 :: step, step // 2 :: step]
        self._derive_limit()
        self.usual_noise = median_low(self.levels(frame).noise for frame in frames)

    def levels(self, pixels: Image) -> Levels:
        differences = pixels[self._sample].astype(np.int16) - self._ground_sample
        return levels_of(differences[self._in_view])

    def lit_tiles(self, pixels: Image, levels: Levels) -> Image:
        """A picture TILE_PX times smaller than the frame: 1 where something is in the air."""
        return _lit_tiles(pixels, self.limit, levels.offset + levels.faint)

    def share_brighter_than(self, level: int) -> float:
        """The share of the unmasked view whose background is that bright."""
        return float(np.mean(self._ground_sample[self._in_view] > level)) if self._seen else 1.0

    def lags(self, levels: Levels) -> bool:
        """Whether the light has moved on: evenly, or in places, which reads as more noise."""
        return abs(levels.offset) > levels.faint / 2 or levels.noise > 1.25 * self.usual_noise + 1

    def follow(self, pixels: Image, levels: Levels) -> None:
        """Take one small step towards this frame."""
        _step_towards(self.ground.ravel(), pixels.ravel(), levels.distinct)
        self._derive_limit()

    def absorb(self, pixels: Image, boxes: Sequence[Box]) -> None:
        """Accept at once that what these boxes show has come to stay."""
        for box in boxes:
            self.ground[region(box)] = pixels[region(box)]
        self._derive_limit()

    def _derive_limit(self) -> None:
        for mask in self._masks:
            self.ground[region(mask)] = 0
        in_view = np.ones_like(self.ground[self._sample], bool)
        self._ground_sample = self.ground[self._sample].copy()
        self.black = levels_of(self._ground_sample.astype(np.int16).ravel()).offset
        cv2.dilate(self.ground, np.ones((3, 3), np.uint8), dst=self.limit)
        _allow_swing(self.limit.ravel(), self.black)
        for mask in self._masks:
            self.ground[region(mask)] = self.limit[region(mask)] = 255
        if self._masks:
            in_view = self.ground[self._sample] == self._ground_sample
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


# The casts below keep the arithmetic in bytes, which makes these loops four times as fast.


@compiled
def _step_towards(ground: Image, pixels: Image, distinct: int) -> None:
    """Steps of a fixed size settle on the median, which passing snow hardly moves."""
    far = np.uint8(min(distinct, 255))
    for i in range(ground.size):
        level, pixel = ground[i], pixels[i]
        step = np.uint8(np.uint8(level >> 5) + np.uint8(1))
        rise, fall = np.uint8(max(pixel, level) - level), np.uint8(max(pixel, level) - pixel)
        # A pixel far darker than its ground cannot be snow: frost has gone, or a lamp.
        down = np.uint8(fall >> 1) if fall > far else np.minimum(fall, step)
        ground[i] = np.uint8(level + np.minimum(rise, step)) - down


@compiled
def _allow_swing(limit: Image, black: int) -> None:
    """A fixed object may get brighter by 3/16 from one frame to the next."""
    dark = np.uint8(black)
    for i in range(limit.size):
        level = limit[i]
        light = np.uint8(max(level, dark) - dark)
        swing = np.uint8(np.uint8(light >> 3) + np.uint8(light >> 4))
        limit[i] = level + np.minimum(swing, np.uint8(255 - level))


@compiled
def _lit_tiles(pixels: Image, limit: Image, margin: int) -> Image:
    """One pass over the frame, in loops simple enough to be vectorised."""
    height, width = pixels.shape
    tiles = np.empty((-(-height // TILE_PX), -(-width // TILE_PX)), np.uint8)
    column_counts = np.zeros(tiles.shape[1] * TILE_PX, np.uint8)
    four_columns = column_counts.view(np.uint32)
    needed = np.int16(margin)
    for tile_row in range(tiles.shape[0]):
        for y in range(tile_row * TILE_PX, min(height, (tile_row + 1) * TILE_PX)):
            row, row_limit = pixels[y], limit[y]
            for x in range(width):
                above = np.int16(np.int16(row[x]) - np.int16(row_limit[x]))
                column_counts[x] += np.uint8((above >= needed) & (row_limit[x] < 255))
        row_tiles = tiles[tile_row]
        for tile in range(four_columns.size):
            lit = np.uint32(four_columns[tile] * np.uint32(0x01010101)) >> 24  # sums its bytes
            row_tiles[tile] = lit >= LIT_PIXELS_IN_A_TILE
            four_columns[tile] = 0
    return tiles
