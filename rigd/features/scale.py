"""A cutout as a camera with other pixels would have seen it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from rigd.errors import RigdError
from rigd.records import CUTOUT_PAD_PX, Cutout, Image

SAME_SCALE_WITHIN = 0.05  # closer than this, resampling would blur more than it corrects
GREATEST_ZOOM = 4


def is_same_scale(pixel_mm: float, wanted_mm: float) -> bool:
    return math.isclose(pixel_mm, wanted_mm, rel_tol=SAME_SCALE_WITHIN)


def can_rescale(pixel_mm: float, wanted_mm: float) -> bool:
    return 1 / GREATEST_ZOOM <= pixel_mm / wanted_mm <= GREATEST_ZOOM


def at_scale(cutouts: Sequence[Cutout], pixel_mm: float, wanted_mm: float) -> Sequence[Cutout]:
    """The cutouts, resampled from their own pixel size to a model's."""
    if not can_rescale(pixel_mm, wanted_mm):
        raise RigdError(
            f"the model is for {wanted_mm:g} mm pixels, too far from {pixel_mm:g} mm to correct:"
            " train one at this scale with `rigd train`"
        )
    if is_same_scale(pixel_mm, wanted_mm):
        return cutouts
    return [rescaled(cutout, pixel_mm / wanted_mm) for cutout in cutouts]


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
