"""Crops side by side, all to one scale."""

from collections.abc import Iterable

import cv2
import numpy as np

from rigd.images import decode_image
from rigd.records import CROP_MARGIN_PX, Image
from rigd.store.sightings import StoredCrop

_MARGIN_KEPT_PX = 6


def contact_sheet(crops: Iterable[StoredCrop], shape: tuple[int, int], pixel_mm: float) -> Image:
    """Rows of as many crops as fit, taken in the order given so that no size is favoured."""
    height, width = shape
    rows: list[list[Image]] = []
    chosen: list[Image] = []
    for picture in (_to_scale(crop, pixel_mm)[:height, :width] for crop in crops):
        trial = _in_rows([*chosen, picture], width)
        if sum(len(row[0]) for row in trial) > height:
            break
        chosen.append(picture)
        rows = trial
    sheet, top = np.zeros(shape, np.uint8), 0
    for row in rows:
        left = 0
        for picture in row:
            sheet[top : top + len(picture), left : left + picture.shape[1]] = picture
            left += picture.shape[1]
        top += len(row[0])
    return sheet


def _to_scale(crop: StoredCrop, pixel_mm: float) -> Image:
    pixels = decode_image(crop.png)
    # The frame's border may have taken a margin, and with it any room to spare.
    y, x = (CROP_MARGIN_PX - _MARGIN_KEPT_PX if n > 2 * CROP_MARGIN_PX else 0 for n in pixels.shape)
    pixels = pixels[y : pixels.shape[0] - y, x : pixels.shape[1] - x]
    size = [max(round(length * crop.pixel_mm / pixel_mm), 1) for length in pixels.shape[::-1]]
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


def _in_rows(pictures: list[Image], width: int) -> list[list[Image]]:
    """Tallest first."""
    rows: list[list[Image]] = []
    room = 0
    for picture in sorted(pictures, key=len, reverse=True):
        if picture.shape[1] > room:
            rows.append([])
            room = width
        rows[-1].append(picture)
        room -= picture.shape[1]
    return rows
