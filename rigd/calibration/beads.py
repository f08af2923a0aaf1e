"""Finding whole, single, round beads in a recording, and measuring each in two ways."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.ndimage import binary_dilation, binary_fill_holes
from skimage.filters import threshold_otsu
from skimage.measure import label, regionprops

from rigd.calibration.sphere import CLOSE_MISFIT, MOST_MISFIT, Sphere, fit_sphere
from rigd.errors import RigdError
from rigd.recordings.recording import Recording
from rigd.records import Floats, Frame, Image
from rigd.vision.isolate import isolate

BACKGROUND_FRAMES = 15
ENOUGH_SIGHTINGS, MOST_FRAMES = 400, 3000
LEAST_LEVEL, LEAST_NOISES = 8, 4  # above the background, for a pixel to be part of something
LEAST_DIAMETER_PX, MOST_DIAMETER_PX = 6, 400
MARGIN_PX = 6
SATURATED_LEVEL, SATURATED_SHARE = 254, 0.1
LEAST_ROUNDNESS = 0.65  # short axis over long: its fall smears a bead, and a lamp shades one side
ODD_MISFIT_RATIO = 3  # to that of the recording's usual bead
MOST_BLUR_SHARE = 1 / 4  # of the radius: with more, the size and the blur cannot be told apart

CUT = "cut by the edge of the view or a mask"
WRONG_SIZE = f"not {LEAST_DIAMETER_PX} to {MOST_DIAMETER_PX} pixels across"
NOT_ROUND = "not round, or touching another"
SATURATED = "saturated"
BLURRED = "too far out of focus"

Masks = Sequence[tuple[int, int, int, int]]  # x, y, width, height


class Bead(NamedTuple):
    """One sighting of a bead."""

    diameter_px: float  # of the fitted sphere
    blur_px: float
    measured_px: float  # its maximum dimension, as rigd measures any particle
    misfit: float = 0  # what the sphere leaves unexplained, as a share of its brightness


class Sightings(NamedTuple):
    beads: list[Bead]
    left_out: Counter[str]  # the other things that were seen, by reason


def find_beads(
    recording: Recording, masks_px: Masks, progress: Callable[[list[int]], Iterable[int]] = iter
) -> Sightings:
    """Up to about ENOUGH_SIGHTINGS, from all through the recording, as sizes may come in turn."""
    spaced = np.linspace(0, recording.frame_count - 1, BACKGROUND_FRAMES).astype(int)
    sample = list(_pictures(recording, np.unique(spaced).tolist()))
    sample = [picture for picture in sample if picture.shape == sample[0].shape]
    if len(sample) < 3:
        raise RigdError(f"{recording.path} has under 3 readable frames: record some seconds")
    background = np.median(sample, axis=0).astype(np.float32)
    # Beads are what stands furthest from the background: brighter, or darker against a backlight.
    is_backlit = sum(np.sum((picture - background) ** 3, dtype=float) for picture in sample) < 0
    order = np.random.default_rng(0).permutation(recording.frame_count)[:MOST_FRAMES]
    found = Sightings([], Counter())
    for picture in _pictures(recording, progress(order.tolist())):
        if picture.shape == background.shape:
            for bead in _beads_in(picture, background, is_backlit, masks_px):
                if isinstance(bead, Bead):
                    found.beads.append(bead)
                else:
                    found.left_out[bead] += 1
        if len(found.beads) + found.left_out.total() // 10 >= ENOUGH_SIGHTINGS:
            break
    return _without_hidden_pairs(found)


def _without_hidden_pairs(found: Sightings) -> Sightings:
    """One bead partly behind another is nearly round, but fits far worse than the rest do."""
    usual = float(np.median([bead.misfit for bead in found.beads] or [0]))
    most = max(ODD_MISFIT_RATIO * usual, CLOSE_MISFIT)
    single = [bead for bead in found.beads if bead.misfit <= most]
    return Sightings(single, found.left_out + Counter({NOT_ROUND: len(found.beads) - len(single)}))


def _pictures(recording: Recording, indices: Iterable[int]) -> Iterator[Image]:
    frames = map(recording.frame, indices)
    return (frame.pixels for frame in frames if isinstance(frame, Frame))


def _beads_in(
    picture: Image, background: Any, is_backlit: bool, masks_px: Masks
) -> Iterator[Bead | str]:
    """For each thing in a frame, its measurements or the reason to leave it out."""
    light = background - picture if is_backlit else picture - background
    light -= np.median(light[::8, ::8])  # the lamps' flicker
    noise = 1.48 * float(np.median(np.abs(light[::8, ::8])))
    lit = cv2.blur(light, (3, 3)) > max(LEAST_LEVEL, LEAST_NOISES * noise / 3)
    hidden = np.zeros_like(lit)
    for x, y, width, height in masks_px:
        hidden[y : y + height, x : x + width] = True
    labels = label(lit & ~hidden)
    for region in regionprops(labels):
        top, left, bottom, right = np.add(region.bbox, (-MARGIN_PX,) * 2 + (MARGIN_PX,) * 2)
        window = np.s_[top:bottom, left:right]
        if not LEAST_DIAMETER_PX <= max(region.image.shape) <= MOST_DIAMETER_PX:
            yield WRONG_SIZE
        elif (
            min(top, left, lit.shape[0] - bottom, lit.shape[1] - right) < 0 or hidden[window].any()
        ):
            yield CUT
        else:
            own = binary_fill_holes(labels[window] == region.label)  # glass is dark in the middle
            others = binary_dilation(lit[window] & ~own, iterations=2)
            yield _measure(picture[window], light[window].astype(float), own, others, noise)


def _measure(picture: Image, light: Floats, own: Any, others: Any, noise: float) -> Bead | str:
    # Glints are clipped, or they would draw the level of the outline up to themselves.
    clipped = np.minimum(light, np.percentile(light[own], 80))
    body = binary_fill_holes(own & (clipped > threshold_otsu(clipped[~others | own])))
    if body.sum() < np.pi / 4 * LEAST_DIAMETER_PX**2:
        return WRONG_SIZE
    (outline,) = regionprops(body.astype(np.uint8))
    if outline.axis_minor_length < LEAST_ROUNDNESS * outline.axis_major_length:
        return NOT_ROUND
    saturated = picture >= SATURATED_LEVEL
    # A saturated backlight eats into the outline, as a saturated bead spills over it.
    if max(saturated[body].mean(), saturated[~body].mean()) > SATURATED_SHARE:
        return SATURATED
    row, column = outline.centroid
    guess = Sphere(column, row, outline.axis_major_length / 2)
    glints = binary_dilation(saturated, iterations=2)
    sphere, misfit = fit_sphere(light, ~others & ~glints, guess, noise)
    if misfit > MOST_MISFIT:
        return NOT_ROUND
    particle = isolate(picture)
    if sphere.blur_px > MOST_BLUR_SHARE * guess.radius_px or particle is None:
        return BLURRED
    return Bead(2 * sphere.radius_px, sphere.blur_px, particle.max_dimension_px, misfit)
