"""The camera's sensor: background, noise, faults and saturation."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.random import Generator

from rigd.records import Box, Image
from rigd.simulation.optics import Picture, Plane

_FIXED_GREY = 150
_SPARE_NOISE = 1 << 18


def with_noise(light: Plane, noise: float, rng: Generator) -> Image:
    """A picture with a σ of `noise` at black, and shot noise that doubles that by level 150."""
    sigma = np.float32(noise) * np.sqrt(1 + np.maximum(light, 0) / 50)
    grey = light + sigma * rng.standard_normal(light.shape, np.float32)
    return np.asarray(np.rint(grey).clip(0, 255), np.uint8)


class Sensor:
    def __init__(
        self,
        shape: tuple[int, int],
        background: float,
        noise: float,
        fixed_objects: Iterable[Box],
        hot_pixels: int,
        rng: Generator,
    ) -> None:
        self._rng = rng
        # Drawing noise costs more than all the rest, so each frame takes a window on one long draw.
        draw = rng.standard_normal(shape[0] * shape[1] + _SPARE_NOISE, np.float32)
        self._ground = np.rint(background + noise * draw).clip(0, 255).astype(np.uint8)
        fixed = np.zeros(shape, np.uint8)
        for x, y, width, height in fixed_objects:
            ellipse = (x + (width - 1) / 2, y + (height - 1) / 2), (width, height), 0
            cv2.ellipse(fixed, ellipse, [_FIXED_GREY], cv2.FILLED, cv2.LINE_AA)
        fixed.flat[rng.integers(fixed.size, size=hot_pixels)] = 255
        self._fixed = fixed

    def expose(self, pictures: Iterable[Picture]) -> Image:
        start = self._rng.integers(_SPARE_NOISE)
        ground = self._ground[start : start + self._fixed.size].reshape(self._fixed.shape)
        pixels = np.asarray(cv2.add(ground, self._fixed), np.uint8)
        for x, y, grey, _ in pictures:
            region = pixels[
                max(y, 0) : max(y + len(grey), 0), max(x, 0) : max(x + grey.shape[1], 0)
            ]
            seen = grey[max(-y, 0) :, max(-x, 0) :][: region.shape[0], : region.shape[1]]
            region[:] = np.minimum(region + seen + 0.5, 255)
        return pixels
