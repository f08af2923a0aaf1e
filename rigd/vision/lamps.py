"""Whether the camera can see: failed lamps and an iced window must not read as "no snow"."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.records import Box, Image
from rigd.vision.background import Background

DARK = "the view has gone dark: check the lamps and the window"
BLINDED = "the view is washed out: check the window and for stray light"
VEILED = "much of the background is bright: check the window for frost"

DARK_SHARE = 0.3
ROW_STEP = 8
TELLING_LEVEL = 1.5  # a view blacker than this looks the same with the lamps off


class LampWatch:
    """Compares empty frames with the dimmest that the view has been while the lamps were on."""

    def __init__(self, ground: Image, masks: Sequence[Box]) -> None:
        self._masks = masks
        self._lit = self._glow(ground)
        self._last_empty = ground
        self._dark = False

    def looks_dark(self, pixels: Image, shows_snow: bool) -> bool:
        if shows_snow:
            if self._dark:  # snow is only seen by lamplight: the view has merely changed
                self._lit, self._dark = self._glow(self._last_empty), False
            return False
        self._last_empty = pixels
        glow = self._glow(pixels)
        self._dark = bool(np.any((self._lit > TELLING_LEVEL) & (glow < DARK_SHARE * self._lit)))
        if not self._dark:
            self._lit = np.minimum(self._lit, glow)
        return self._dark

    def _glow(self, pixels: Image) -> NDArray[np.float64]:
        """The level of the view, and the contrast of its fixed objects with noise averaged out."""
        rows = pixels[::ROW_STEP].copy()
        for x, y, width, height in self._masks:
            rows[y // ROW_STEP : (y + height) // ROW_STEP + 1, x : x + width] = np.median(rows)
        return np.ravel(cv2.meanStdDev(cv2.blur(rows, (32, 1))))


def window_trouble(background: Background) -> str | None:
    if background.share_brighter_than(200) > 0.3:
        return BLINDED
    return VEILED if background.share_brighter_than(100) > 0.2 else None
