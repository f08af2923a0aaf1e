"""Crops side by side, all to one scale."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from rigd.recordings.images import ImageError, decode_image
from rigd.records import Image
from rigd.store.labelled import StoredCrop
from rigd.vision.boxes import grown, region

_MARGIN_KEPT_PX = 6


def contact_sheet(crops: Iterable[StoredCrop], shape: tuple[int, int], pixel_mm: float) -> Image:
    """Rows of as many crops as fit, taken in the order given so that no size is favoured."""
    height, width = shape
    rows: list[list[Image]] = []
    chosen: list[Image] = []
    for picture in (whole[:height, :width] for whole in _to_scale(crops, pixel_mm)):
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


def _to_scale(crops: Iterable[StoredCrop], pixel_mm: float) -> Iterator[Image]:
    for crop in crops:
        try:
            pixels = decode_image(crop.png)
        except ImageError:  # one damaged crop must not cost the whole report
            continue
        pixels = pixels[region(grown(crop.box, _MARGIN_KEPT_PX, pixels.shape))]
        size = [max(round(length * crop.pixel_mm / pixel_mm), 1) for length in pixels.shape[::-1]]
        yield np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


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
