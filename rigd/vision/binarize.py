"""Step 1: the pixels that are brighter than the background by more than its noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rigd.compiled import compiled, held_list
from rigd.records import Image
from rigd.vision.background import Background
from rigd.vision.noise import Levels
from rigd.vision.regions import Labels, regions

TILE_PX = 4
LIT_PIXELS_IN_A_TILE = 3  # fewer are noise, or a hot pixel that blinks
GLOW_REACH_PX = 4
GLOW_SHARE = 8  # a pixel this many times dimmer than one nearby is only that one's glow
DIM_IN_FAINT_LEVELS = 10  # the thin links of anything dimmer may be lost in the noise

Rectangle = tuple[int, int, int, int]  # as a Box


class Window(NamedTuple):
    """A small part of a frame in which something is lit. The three images have one shape."""

    x: int
    y: int
    light: Image  # grey levels above the background
    excess: Image  # grey levels above the threshold
    binary: Image  # 1 on lit pixels, and on the small gaps between them
    patches: Labels  # of the whole frame's tiles
    patch: int  # the one that it was opened for


def binarize(pixels: Image, background: Background, levels: Levels) -> Sequence[Window]:
    """Threshold a frame, in windows around its lit tiles: whole frames take ten times as long."""
    tiles = lit_tiles(pixels, background.threshold, levels.offset + levels.faint)
    images = pixels, background.image, background.threshold
    return windows_on(tiles, *images, levels.offset, levels.faint)


@compiled
def windows_on(
    tiles: Image, pixels: Image, background: Image, threshold: Image, offset: int, faint: int
) -> Sequence[Window]:
    """A window on each patch of tiles that are 1."""
    # A spare tile all round keeps soft edges in the window, and a fluffy flake in one patch.
    patches, found = regions(dilate(tiles, 1), tiles)
    windows = held_list()
    for patch, (left, top, right, bottom), _, _ in found:
        box = TILE_PX * left, TILE_PX * top, TILE_PX * (right - left), TILE_PX * (bottom - top)
        light, excess, binary = binarize_box(pixels, background, threshold, box, offset, faint)
        windows.append(Window(box[0], box[1], light, excess, binary, patches, patch))
    return windows


@compiled
def binarize_box(
    pixels: Image, background: Image, threshold: Image, box: Rectangle, offset: int, faint: int
) -> tuple[Image, Image, Image]:
    """The `light`, `excess` and `binary` of the Window on `box`, from three whole images."""
    light, excess = _above(pixels, background, box, offset), _above(pixels, threshold, box, offset)
    return light, excess, dilate_lit(light, excess, faint)


@compiled
def _above(pixels: Image, ground: Image, box: Rectangle, offset: int) -> Image:
    """By how much a box of `pixels` is brighter than `ground` plus `offset`, if at all."""
    left, top, width, height = box
    above: Image = np.empty(pixels[top : top + height, left : left + width].shape, np.uint8)
    for y in range(above.shape[0]):
        for x in range(above.shape[1]):
            at = np.uint64(top + y), np.uint64(left + x)  # unsigned, or it is not vectorised
            level = np.int16(np.int16(pixels[at]) - np.int16(ground[at]) - np.int16(offset))
            above[y, x] = min(max(level, np.int16(0)), np.int16(255))
    return above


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
def dilate_lit(light: Image, excess: Image, faint: int) -> Image:
    """The lit pixels, dilated to bridge gaps of 2 px, or 4 px within a dim, fluffy flake."""
    levels, excesses, near = light.ravel(), excess.ravel(), dilate(light, GLOW_REACH_PX).ravel()
    reach = np.empty(len(levels), np.uint8)
    least, dim_below = np.int16(faint), np.int16(DIM_IN_FAINT_LEVELS * faint)
    for i in range(len(levels)):
        is_lit = (np.int16(excesses[i]) >= least) & (np.int16(levels[i] * GLOW_SHARE) >= near[i])
        reach[i] = is_lit * (1 + (np.int16(near[i]) < dim_below))
    binary = dilate(reach.reshape(light.shape), 1)
    flat, further = binary.ravel(), dilate(binary, 1).ravel()
    for i in range(len(flat)):
        flat[i] = (flat[i] > 0) | (further[i] > 1)
    return binary


@compiled
def dilate(image: Image, reach: int) -> Image:
    """OpenCV's dilation by a square of 2 × reach + 1, which costs far more on so small an image."""
    height, width = image.shape
    stride = width + 2 * reach
    flat = np.zeros((height + 2 * reach) * stride, np.uint8)
    for y in range(height):
        for x in range(width):
            flat[np.uint64((y + reach) * stride + reach + x)] = image[y, x]
    for step in (1, stride):  # along the rows, and down the columns
        span = 1
        while span <= 2 * reach:
            shift = min(span, 2 * reach + 1 - span)
            flat, span = np.maximum(flat[: -shift * step], flat[shift * step :]), span + shift
    dilated = np.empty_like(image)
    for y in range(height):
        for x in range(width):
            dilated[y, x] = flat[np.uint64(y * stride + x)]
    return dilated
