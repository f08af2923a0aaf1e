"""The true radius of a bead in a picture, from a model of a lit sphere behind a blurring lens.

No threshold gives it: blur draws the half-bright contour of a disc inwards, and a sphere grows
dim towards its limb, the more so on the side away from a lamp. So all of that is fitted. The
sphere has an even brightness, plus Lambert's law for each lamp. The lens's blur is a Gaussian,
and the bead's fall smears it down the picture.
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
CLOSE_MISFIT = 0.015  # a fit as close as this is not worth bettering
MOST_MISFIT = 0.1  # beyond this it is no sphere, however it is lit
CLEARLY_CLOSER = 0.8


class Sphere(NamedTuple):
    x: float  # of its centre, in the columns and rows of the picture
    y: float
    radius_px: float
    blur_px: float = 1  # the Gaussian's σ
    smear_px: float = 2  # how far it falls during the exposure
    lamp_x: float = 0  # the way to the first lamp, where that to the camera is (0, 0, 1)
    lamp_y: float = 0


def fit_sphere(
    light: Floats, usable: NDArray[np.bool_], guess: Sphere, noise: float
) -> tuple[Sphere, float]:
    """Fit one bead, by least squares.

    `light` is in grey levels from the background, with this RMS `noise`. `usable` has the same
    shape, and is False on pixels to leave out, such as a neighbour's. Returns the sphere, and the
    RMS of what it leaves unexplained beyond the noise, as a share of the bead's brightness.
    """
    rows, columns = np.indices(light.shape)
    usable = usable & (np.hypot(columns - guess.x, rows - guess.y) > CORE_SHARE * guess.radius_px)
    sphere, misfit = _fit(light, usable, guess, noise, lamp_count=1)
    # Three or four lamps, each of any strength, stand for most rigs' lighting. But they can trade
    # shading for size, so they are believed only where one lamp clearly will not do.
    aside = guess._replace(lamp_x=0.5, lamp_y=0.2)
    for lamp_count in (4, 3):
        if CLOSE_MISFIT < misfit <= MOST_MISFIT:
            other, other_misfit = _fit(light, usable, aside, noise, lamp_count)
            if other_misfit < CLEARLY_CLOSER * misfit:
                sphere, misfit = other, other_misfit
    return sphere, misfit


def _fit(
    light: Floats, usable: NDArray[np.bool_], guess: Sphere, noise: float, lamp_count: int
) -> tuple[Sphere, float]:
    seen = light[usable]
    fineness = max(2, math.ceil(SAMPLES_ACROSS / (2 * guess.radius_px)))

    def residuals(values: Floats) -> Floats:
        terms = _draw(Sphere(*values), lamp_count, light.shape, fineness)[usable]
        brightness = np.linalg.lstsq(terms.T @ terms, terms.T @ seen, rcond=1e-6)[0]
        return np.asarray(terms @ brightness - seen, np.float64)

    x, y, radius_px, *_ = guess
    reach_px = radius_px / 2
    lowest = Sphere(x - reach_px, y - reach_px, reach_px, LEAST_BLUR_PX, 0, -3, -3)
    highest = Sphere(x + reach_px, y + reach_px, 3 * reach_px, radius_px, radius_px, 3, 3)
    fit = least_squares(residuals, guess, bounds=(lowest, highest), ftol=1e-3, max_nfev=20)
    unexplained = math.sqrt(max(np.mean(fit.fun**2) - noise**2, 0))
    return Sphere(*fit.x.tolist()), unexplained / float(np.percentile(seen, 95))


def _draw(sphere: Sphere, lamp_count: int, shape: tuple[int, ...], fineness: int) -> Floats:
    """The sphere lit evenly, and by each lamp, with shape (rows, columns, 1 + lamp_count).

    The lamps stand at equal angles around the line of sight.
    """
    y, x = ((np.arange(size * fineness) + 0.5) / fineness - 0.5 for size in shape)
    x, y = (x - sphere.x) / sphere.radius_px, (y[:, None] - sphere.y) / sphere.radius_px
    half_sample = 0.5 / (fineness * sphere.radius_px)
    inside = 1 - np.sqrt(x**2 + y**2)
    inner, outer = (np.maximum(inside + side, 0) for side in (half_sample, -half_sample))
    covered = (inner - outer) / (2 * half_sample)  # so that the fit sees no steps at the limb
    depth = np.minimum((inner + outer) / 2, 1)
    z = np.sqrt(depth * (2 - depth))
    turns = np.exp(2j * np.pi * np.arange(lamp_count) / lamp_count)
    lamps = complex(sphere.lamp_x, sphere.lamp_y) * turns
    lit = (covered * np.maximum(x * lamp.real + y * lamp.imag + z, 0) for lamp in lamps)
    sharp = np.dstack([covered, *lit])
    blurred = _blur(sharp, sphere.blur_px * fineness, sphere.smear_px * fineness)
    return np.asarray(cv2.resize(blurred, shape[::-1], interpolation=cv2.INTER_AREA), np.float64)


def _blur(sharp: Floats, sigma: float, smear: float) -> Floats:
    """Through the lens, and along the fall. Both lengths are in the picture's own samples."""
    lens = cv2.getGaussianKernel(2 * math.ceil(4 * sigma) + 1, sigma).ravel()
    reach = math.ceil(smear / 2)
    fall = np.clip(smear / 2 + 1 - np.abs(np.arange(-reach, reach + 1)), 0, 1)
    blurred = cv2.sepFilter2D(sharp, -1, lens, np.convolve(lens, fall / fall.sum()))
    return np.asarray(blurred, np.float64)
