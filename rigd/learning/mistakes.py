"""A contact sheet of the particles that a model gets wrong."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from skimage import io, transform, util

from rigd.learning.examples import Example, Examples
from rigd.records import Floats, Image

TILE_PX = 128
COLUMNS = 10
MOST_SHOWN = 200


def mistakes(examples: Examples, chances: Floats) -> list[Example]:
    """The surest first, since those are often wrong labels rather than wrong answers."""
    wrong = np.flatnonzero(chances.argmax(axis=1) != examples.truth)
    surest = wrong[np.argsort(-chances[wrong].max(axis=1), kind="stable")]
    return [examples.items[row] for row in surest[:MOST_SHOWN]]


def write_sheet(shown: list[Example], path: Path) -> None:
    """In rows of ten, each particle enlarged to fill its tile and brightened."""
    tiles = [_tile(example.cutout.light) for example in shown]
    shape = -(-len(tiles) // COLUMNS), min(len(tiles), COLUMNS)
    sheet = util.montage(tiles, fill=0.25, grid_shape=shape, padding_width=2)
    io.imsave(path, np.rint(255 * sheet).astype(np.uint8), check_contrast=False)


def _tile(light: Image) -> NDArray[np.float64]:
    spare = max(light.shape) - np.array(light.shape)
    square = np.pad(light, np.transpose([spare // 2, spare - spare // 2]))
    tile = transform.resize(square, (TILE_PX, TILE_PX))
    return np.asarray(tile / tile.max())
