"""How a body looks to the camera: lit, projected, and blurred by the lens."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.simulation.beads import RADIUS, SCATTER, Body, scaled

Plane = NDArray[np.float32]

_SAMPLES = 3  # a side of each pixel; odd, so that no pixel is exactly half covered


@dataclass(frozen=True, slots=True)
class Light:
    brightness: float = 200  # grey level of thick rime that faces the lamp
    direction: tuple[float, float, float] = (0.5, -0.2, 0.84)  # to the lamp; z is to the camera
    diffuse: float = 0.6  # share that reaches every side, having scattered inside the ice
    half_bright_mm: float = 0.035  # the thickness of rime that returns half the light
    blur_px: float = 0.6  # the lens's Gaussian σ
    smear_px: float = 0  # how far the particle falls while the shutter is open


class Picture(NamedTuple):
    x: int  # of its top left corner
    y: int
    grey: Plane  # above the background; unclipped and free of noise
    coverage: Plane  # the share of each pixel that ice covers, before blur


def photograph(body: Body, x: float, y: float, pixel_mm: float, light: Light) -> Picture:
    """The body with its origin at (x, y) in the image, where pixel (0, 0) spans 0 to 1."""
    spheres = scaled(body, 1 / pixel_mm)
    spheres[:, 0] += x
    spheres[:, 1] += y
    reach = spheres[:, RADIUS] + (3 * light.blur_px + light.smear_px / 2 + 1)
    left, top = (math.floor((spheres[:, axis] - reach).min()) for axis in (0, 1))
    right, bottom = (math.ceil((spheres[:, axis] + reach).max()) for axis in (0, 1))
    spheres[:, 0] -= left
    spheres[:, 1] -= top
    spheres[:, :SCATTER] *= _SAMPLES
    half_bright = light.half_bright_mm / pixel_mm * _SAMPLES
    coverage, returned, height = _project(spheres, bottom - top, right - left, half_bright)
    grey = light.brightness * returned * _shading(coverage, height, light, pixel_mm)
    return Picture(left, top, smeared(_blurred(grey, light.blur_px), light.smear_px), coverage)


def outline_size(picture: Picture) -> tuple[int, float]:
    """How many pixels are at least half covered, and the maximum dimension across them."""
    covered = (picture.coverage >= 0.5).view(np.uint8)
    if not covered.any():
        return 0, 0.0
    hull = cv2.convexHull(cv2.findNonZero(covered)).reshape(-1, 2)
    across_px = math.sqrt(((hull[:, None] - hull) ** 2).sum(axis=2).max()) + 0.5
    return cv2.countNonZero(covered), across_px


def smeared(grey: Plane, smear_px: float) -> Plane:
    """Drawn out evenly along its fall, as the shutter does."""
    half = math.ceil(smear_px / 2)
    shares = (max(smear_px, 1) / 2 + 0.5 - np.abs(np.arange(-half, half + 1))).clip(0, 1)
    return np.asarray(cv2.filter2D(grey, -1, shares[:, None] / shares.sum()), np.float32)


@compiled
def _project(spheres: Body, rows: int, columns: int, half_bright: float) -> Plane:
    """For each pixel: the share covered, the share of light returned, and height × coverage."""
    front = np.full((rows * _SAMPLES, columns * _SAMPLES), -np.inf, np.float32)
    thickness = np.zeros_like(front)
    for i in range(len(spheres)):
        x, y, z, radius, scatter = spheres[i]
        for row in range(int(y - radius + 0.5), int(y + radius + 0.5)):
            for column in range(int(x - radius + 0.5), int(x + radius + 0.5)):
                inside = radius**2 - (row + 0.5 - y) ** 2 - (column + 0.5 - x) ** 2
                if inside > 0:
                    half_chord = math.sqrt(inside)
                    front[row, column] = max(front[row, column], z + half_chord)
                    thickness[row, column] += 2 * half_chord * scatter
    planes = np.zeros((3, rows, columns), np.float32)
    for row in range(rows * _SAMPLES):
        for column in range(columns * _SAMPLES):
            ice = thickness[row, column]
            if ice > 0:
                r, c = row // _SAMPLES, column // _SAMPLES
                planes[0, r, c] += 1 / _SAMPLES**2
                # A layer that scatters and does not absorb, in the two-stream approximation.
                planes[1, r, c] += ice / (ice + half_bright) / _SAMPLES**2
                planes[2, r, c] += front[row, column] / _SAMPLES**3
    return planes


def _shading(coverage: Plane, height: Plane, light: Light, pixel_mm: float) -> Plane:
    """Slopes that face the lamp are brighter, and hollows darker."""
    near, wide = (
        _blurred(height, sigma) / (_blurred(coverage, sigma) + 1e-6)
        for sigma in (0.1 / pixel_mm, 0.3 / pixel_mm)
    )
    slope_x, slope_y = (cv2.Sobel(near, -1, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    to_x, to_y, to_z = light.direction
    facing = (to_z - to_x * slope_x - to_y * slope_y) / np.sqrt(1 + slope_x**2 + slope_y**2)
    hollow_mm = np.maximum(wide - height / (coverage + 1e-6), 0) * pixel_mm
    lit = light.diffuse + (1 - light.diffuse) * np.maximum(facing, 0)
    return np.asarray(lit * (0.7 + 0.3 / (1 + 3 * hollow_mm)), np.float32)


def _blurred(plane: Plane, sigma_px: float) -> Plane:
    bell = cv2.getGaussianKernel(2 * math.ceil(3 * sigma_px) + 1, sigma_px)
    blurred = cv2.sepFilter2D(plane, -1, bell, bell, borderType=cv2.BORDER_CONSTANT)
    return np.asarray(blurred, np.float32)
