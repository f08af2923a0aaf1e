"""A cutout as a camera with other pixels would have seen it."""

import cv2
import numpy as np

from rigd.records import CUTOUT_PAD_PX, Cutout, Image


def rescaled(cutout: Cutout, zoom: float) -> Cutout:
    """The cutout with `zoom` times as many pixels along each side of its particle."""
    cover = _resized(cutout.mask * np.uint8(255), zoom)
    mask = (cover >= min(128, cover.max())).astype(np.uint8)  # the thinnest keeps a pixel
    x, y, width, height = cv2.boundingRect(mask)
    padded = np.s_[y : y + height + 2 * CUTOUT_PAD_PX, x : x + width + 2 * CUTOUT_PAD_PX]
    light = _resized(cutout.light, zoom)
    return Cutout(_padded(light)[padded].copy(), _padded(mask)[padded].copy())


def _resized(image: Image, zoom: float) -> Image:
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=method), np.uint8)


def _padded(image: Image) -> Image:
    pad = CUTOUT_PAD_PX
    return np.asarray(cv2.copyMakeBorder(image, pad, pad, pad, pad, cv2.BORDER_CONSTANT), np.uint8)
