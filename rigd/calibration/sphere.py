"""The true radius of a bead in a picture, from a model of a lit sphere behind a blurring lens.

No threshold gives it: blur draws the half-bright contour of a disc inwards, and a sphere grows
dim towards its limb, the more so on the side away from the lamp. So all of that is fitted. The
sphere has an even brightness, plus Lambert's law for one lamp; the lens's blur is a Gaussian.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from rigd.records import Floats

CORE_SHARE = 0.5  # of the radius: glints lie there, and it says nothing about the limb
LEAST_BLUR_PX = 0.15
SAMPLES_ACROSS = 50  # a bead is drawn on at least so fine a grid


class Sphere(NamedTuple):
    x: float  # of its centre, in the columns and rows of the picture
    y: float
    radius_px: float
    blur_px: float = 1  # the Gaussian's σ
    lamp_x: float = 0  # the way to the lamp, where that to the camera is (0, 0, 1)
    lamp_y: float = 0


def fit_sphere(
    light: Floats, usable: NDArray[np.bool_], guess: Sphere, noise: float
) -> tuple[Sphere, float]:
    """Fit one bead, by least squares.

    `light` is in grey levels above the background, with this RMS `noise`. `usable` has the same
    shape, and is False on pixels to leave out, such as a neighbour's. Returns the sphere, and the
    RMS of what it leaves unexplained beyond the noise, as a share of the bead's brightness.
    """
    rows, columns = np.indices(light.shape)
    usable = usable & (np.hypot(columns - guess.x, rows - guess.y) > CORE_SHARE * guess.radius_px)
    seen = light[usable]
    fineness = max(2, math.ceil(SAMPLES_ACROSS / (2 * guess.radius_px)))

    def residuals(values: Floats) -> Floats:
        terms = _draw(Sphere(*values), light.shape, fineness)[usable]
        brightness = np.linalg.lstsq(terms.T @ terms, terms.T @ seen)[0]
        return np.asarray(terms @ brightness - seen, np.float64)

    reach_px = guess.radius_px / 2
    lowest = guess.x - reach_px, guess.y - reach_px, reach_px, LEAST_BLUR_PX, -3, -3
    highest = guess.x + reach_px, guess.y + reach_px, 3 * reach_px, guess.radius_px, 3, 3
    fit = least_squares(residuals, guess, bounds=(lowest, highest), ftol=1e-3, max_nfev=20)
    unexplained = math.sqrt(max(np.mean(fit.fun**2) - noise**2, 0))
    return Sphere(*fit.x.tolist()), unexplained / np.percentile(seen, 95)


def _draw(sphere: Sphere, shape: tuple[int, ...], fineness: int) -> Floats:
    """The evenly lit sphere and the lamp-lit one, with shape (rows, columns, 2)."""
    y, x = ((np.arange(size * fineness) + 0.5) / fineness - 0.5 for size in shape)
    x, y = (x - sphere.x) / sphere.radius_px, (y[:, None] - sphere.y) / sphere.radius_px
    half_sample = 0.5 / (fineness * sphere.radius_px)
    inside = 1 - np.sqrt(x**2 + y**2)
    inner, outer = (np.maximum(inside + side, 0) for side in (half_sample, -half_sample))
    covered = (inner - outer) / (2 * half_sample)  # so that the fit sees no steps at the limb
    depth = np.minimum((inner + outer) / 2, 1)
    facing = np.maximum(x * sphere.lamp_x + y * sphere.lamp_y + np.sqrt(depth * (2 - depth)), 0)
    sharp = np.dstack([covered, covered * facing])
    side = 2 * math.ceil(4 * sphere.blur_px * fineness) + 1
    blurred = cv2.GaussianBlur(sharp, (side, side), sphere.blur_px * fineness)
    return np.asarray(cv2.resize(blurred, shape[::-1], interpolation=cv2.INTER_AREA), np.float64)
