"""Crops as the page shows them: the particle in the middle, brightened, with a scale bar."""

import base64
from typing import NamedTuple

import cv2
import numpy as np

from rigd.classes import COUNTED_AS, UNCLASSIFIED, Flag
from rigd.recordings.images import ImageError, decode_image
from rigd.recordings.png import encode_png
from rigd.store.queues import ShownCrop
from rigd.vision.boxes import region

_SMALLEST_SIDE_PX = 48
_PARTICLE_SHARE = 0.68  # of a tile's side, at most
_BRIGHTEST, _MOST_GAIN = 235, 4
_BARS_MM = [step * 10.0**power for power in range(-3, 3) for step in (1, 2, 5)]


class Tile(NamedTuple):
    """Places are x, y, width and height, in hundredths of the tile's side."""

    uri: str
    picture: tuple[float, ...]
    box: tuple[float, ...]
    bar_mm: float
    bar_length: float


def tile(crop: ShownCrop) -> Tile | None:
    """None for a damaged crop."""
    try:
        pixels = decode_image(crop.png)
    except ImageError:
        return None
    box, (height, width) = crop.box, pixels.shape
    gain = np.clip(_BRIGHTEST / pixels[region(box)].max(initial=1), 1, _MOST_GAIN)
    brightened = np.asarray(cv2.convertScaleAbs(pixels, alpha=gain), np.uint8)
    side_px = max(_SMALLEST_SIDE_PX, max(box.width, box.height) / _PARTICLE_SHARE)
    left, top = box.x + (box.width - side_px) / 2, box.y + (box.height - side_px) / 2

    def place(x: int, y: int, *size: int) -> tuple[float, ...]:
        return tuple(round(100 * length / side_px, 2) for length in (x - left, y - top, *size))

    side_mm = side_px * crop.pixel_mm
    bar_mm = max((mm for mm in _BARS_MM if mm <= 0.4 * side_mm), default=_BARS_MM[0])
    uri = data_uri("png", encode_png(brightened))
    return Tile(uri, place(0, 0, width, height), place(*box), bar_mm, 100 * bar_mm / side_mm)


def named(label: str, flags: int, reviewed_as: str | None = None) -> tuple[str, str]:
    """A sighting's class, and the word for it: its label, or why that is not to be trusted."""
    if reviewed_as:
        return reviewed_as if reviewed_as in COUNTED_AS else UNCLASSIFIED, reviewed_as
    if flags:
        return UNCLASSIFIED, ", ".join(str(flag.name).lower() for flag in Flag(flags))
    return label, label


def data_uri(kind: str, content: bytes) -> str:
    """Pictures travel inside the page: one request, which tells through a slow tunnel."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
