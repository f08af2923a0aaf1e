"""Step 1: the pixels that are brighter than the background by more than its noise."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from rigd.compiled import compiled
from rigd.records import Box, Image
from rigd.vision.background import Background
from rigd.vision.noise import Levels

TILE_PX = 4
LIT_PIXELS_IN_A_TILE = 3  # fewer are noise, or a hot pixel that blinks
GLOW_REACH = np.ones((9, 9), np.uint8)
GLOW_SHARE = 8  # a pixel this many times dimmer than one nearby is only that one's glow
DIM_IN_FAINT_LEVELS = 10  # the thin links of anything dimmer may be lost in the noise


class Window(NamedTuple):
    """A small part of a frame in which something is lit. The three images have one shape."""

    x: int
    y: int
    light: Image  # grey levels above the background
    excess: Image  # grey levels above the threshold
    binary: Image  # 1 on lit pixels, and on the small gaps between them
    patch: cv2.typing.MatLike | None = None  # outline of the tiles that it was opened for


def binarize(pixels: Image, background: Background, levels: Levels) -> list[Window]:
    """Threshold a frame, in windows around its lit tiles: whole frames take ten times as long."""
    tiles = lit_tiles(pixels, background.threshold, levels.offset + levels.faint)
    if not cv2.countNonZero(tiles):
        return []
    # A spare tile all round keeps soft edges in the window, and a fluffy flake in one patch.
    spread = cv2.dilate(tiles, np.ones((3, 3), np.uint8))
    windows = []
    for patch in cv2.findContours(spread, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = Box(*(TILE_PX * side for side in cv2.boundingRect(patch)))
        part = np.s_[y : y + height, x : x + width]
        images = pixels[part], background.image[part], background.threshold[part]
        windows.append(Window(x, y, *binarize_window(*images, levels), patch))
    return windows


def binarize_window(
    pixels: Image, background: Image, threshold: Image, levels: Levels
) -> tuple[Image, Image, Image]:
    """The `light`, `excess` and `binary` of a Window, from three images of its shape."""
    light = cast(Image, cv2.addWeighted(pixels, 1, background, -1, -levels.offset))
    excess = cast(Image, cv2.addWeighted(pixels, 1, threshold, -1, -levels.offset))
    brightest_near = cast(Image, cv2.dilate(light, GLOW_REACH))
    return light, excess, dilate_lit(light, excess, brightest_near, levels.faint)


@compiled
def lit_tiles(pixels: Image, threshold: Image, margin: int) -> Image:
    """An image TILE_PX times smaller: 1 where pixels pass a threshold under 255 by `margin`."""
    height, width = pixels.shape
    tiles = np.empty((-(-height // TILE_PX), -(-width // TILE_PX)), np.uint8)
    column_counts = np.zeros(tiles.shape[1] * TILE_PX, np.uint8)
    four_columns = column_counts.view(np.uint32)
    needed = np.int16(margin)  # narrow types let these loops be vectorised
    for tile_row in range(tiles.shape[0]):
        for y in range(tile_row * TILE_PX, min(height, (tile_row + 1) * TILE_PX)):
            row, row_threshold = pixels[y], threshold[y]
            for x in range(width):
                above = np.int16(np.int16(row[x]) - np.int16(row_threshold[x]))
                column_counts[x] += np.uint8((above >= needed) & (row_threshold[x] < 255))
        row_tiles = tiles[tile_row]
        for tile in range(four_columns.size):
            lit = np.uint32(four_columns[tile] * np.uint32(0x01010101)) >> 24  # sums its bytes
            row_tiles[tile] = lit >= LIT_PIXELS_IN_A_TILE
            four_columns[tile] = 0
    return tiles


@compiled
def dilate_lit(light: Image, excess: Image, brightest_near: Image, faint: int) -> Image:
    """The lit pixels, dilated to bridge gaps of 2 px, or 4 px within a dim, fluffy flake."""
    height, width = light.shape
    binary = np.zeros((height, width), np.uint8)
    for y in range(height):
        painted_reach = 0  # by the pixel before, which leaves this one a single column to add
        for x in range(width):
            reach = 0
            if excess[y, x] >= faint and light[y, x] * GLOW_SHARE >= brightest_near[y, x]:
                reach = 2 if brightest_near[y, x] < DIM_IN_FAINT_LEVELS * faint else 1
                first = x + reach if painted_reach == reach else max(0, x - reach)
                for column in range(first, min(width, x + reach + 1)):
                    for row in range(max(0, y - reach), min(height, y + reach + 1)):
                        binary[row, column] = 1
            painted_reach = reach
    return binary
