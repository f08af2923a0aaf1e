"""The descriptor that is stored with each sighting, to classify it again without its picture."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.features.outline import outline_of
from rigd.features.scale import at_scale, can_rescale, is_same_scale
from rigd.features.shading import shading_of
from rigd.features.table import Vectors, length
from rigd.records import Cutout, Image, Integers

STORED = ("outline", "shading")  # databases hold these, in this order: only ever add to the end
STANDARD_PIXEL_MM = 0.1
AT_ONCE = 64  # cutouts, which then stay in the processor's cache


def stored_pixel_mm(pixel_mm: float) -> float:
    """The pixel size at which a camera's particles are described: the standard one if in reach."""
    return STANDARD_PIXEL_MM if can_rescale(pixel_mm, STANDARD_PIXEL_MM) else pixel_mm


def stored_descriptors(cutouts: Sequence[Cutout], pixel_mm: float) -> list[bytes]:
    """For each cutout, the values of STORED as little-endian float16."""
    if not cutouts:
        return []
    scaled = at_scale(cutouts, pixel_mm, stored_pixel_mm(pixel_mm))
    shapes = np.array([cutout.mask.shape for cutout in scaled])
    values = np.empty((len(shapes), sum(map(length, STORED))), np.float32)
    for start in range(0, len(scaled), AT_ONCE):
        lot = slice(start, start + AT_ONCE)
        pixels = bytearray().join(image.data for cutout in scaled[lot] for image in cutout)
        _describe_all(np.frombuffer(pixels, np.uint8), shapes[lot], values[lot])
    return list(map(bytes, values.astype("<f2")))


@compiled
def _describe_all(pixels: Image, shapes: Integers, values: NDArray[np.float32]) -> None:
    """Fill a row of `values` for each of the cutouts that lie end to end in `pixels`.

    One call for them all leaves the GIL to other threads for all that time.
    """
    end = 0
    for row, (height, width) in enumerate(shapes):
        start, end = end, end + 2 * height * width
        cutout = pixels[start:end].reshape(2, height, width)
        both = outline_of(cutout[0], cutout[1]), shading_of(cutout[0], cutout[1])
        for column, value in enumerate(np.concatenate(both)):
            values[row, column] = value


def is_stored(names: Sequence[str], wanted_mm: float, pixel_mm: float) -> bool:
    """Whether a camera with `pixel_mm` stores these descriptors, at a pixel size of `wanted_mm`."""
    return set(names) <= set(STORED) and is_same_scale(stored_pixel_mm(pixel_mm), wanted_mm)


def is_whole(stored: bytes | None) -> bool:
    return stored is not None and len(stored) == 2 * sum(map(length, STORED))


def unpacked(stored: Sequence[bytes], names: Sequence[str]) -> Vectors:
    """Particles × the values of the named descriptors."""
    values = np.frombuffer(b"".join(stored), "<f2").reshape(len(stored), -1)
    parts = np.split(values, np.cumsum([length(name) for name in STORED]), axis=1)
    return np.hstack([parts[STORED.index(name)] for name in names], dtype=np.float64)
