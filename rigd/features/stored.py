"""The descriptor that is stored with each sighting, to classify it again without its picture."""

from collections.abc import Sequence

import numpy as np

from rigd.features.scale import at_scale, can_rescale, is_same_scale
from rigd.features.table import Vectors, describe, length
from rigd.records import Cutout

STORED = ("outline", "shading")  # databases hold these, in this order: only ever add to the end
STANDARD_PIXEL_MM = 0.1


def stored_pixel_mm(pixel_mm: float) -> float:
    """The pixel size at which a camera's particles are described: the standard one if in reach."""
    return STANDARD_PIXEL_MM if can_rescale(pixel_mm, STANDARD_PIXEL_MM) else pixel_mm


def stored_descriptors(cutouts: Sequence[Cutout], pixel_mm: float) -> list[bytes]:
    """For each cutout, the values of STORED as little-endian float16."""
    scaled = at_scale(cutouts, pixel_mm, stored_pixel_mm(pixel_mm))
    return list(map(bytes, describe(scaled, STORED).astype("<f2"))) if cutouts else []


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
