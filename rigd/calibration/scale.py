"""From the beads' diameters in pixels, and their stated sizes, to the size of a pixel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import trim_mean

from rigd.calibration.beads import SATURATED, WRONG_SIZE, Sightings
from rigd.errors import RigdError
from rigd.records import Floats

LEAST_SIGHTINGS = 10  # of each size
MATCH = 0.15  # in the log of a diameter: perspective alone gives ±6% over the rig's depth
LEAST_SIZE_RATIO = 1.19
LEAST_MATCHED_SHARE = 0.8
TRIMMED = 0.1  # of the sightings, at each end


class SizeError(NamedTuple):
    """How rigd, with the new pixel size, measures the beads of one size."""

    bead_mm: float
    sightings: int
    measured_mm: float  # the mean maximum dimension
    error_percent: float
    scatter_percent: float  # the standard deviation
    blur_px: float  # the median


class Calibration(NamedTuple):
    """The arrays have a value for each sighting that was used."""

    pixel_mm: float
    standard_error_percent: float  # from the sightings' scatter; the beads' tolerance adds to it
    bead_mm: Floats
    measured_mm: Floats
    blur_px: Floats

    @property
    def error_percent(self) -> Floats:
        return 100 * (self.measured_mm / self.bead_mm - 1)

    def by_size(self) -> list[SizeError]:
        return [self._size_error(float(size_mm)) for size_mm in np.unique(self.bead_mm)]

    def _size_error(self, size_mm: float) -> SizeError:
        chosen = self.bead_mm == size_mm
        errors = self.error_percent[chosen]
        return SizeError(
            size_mm,
            len(errors),
            float(self.measured_mm[chosen].mean()),
            float(errors.mean()),
            float(errors.std(ddof=1)),
            float(np.median(self.blur_px[chosen])),
        )


def calibrate(sightings: Sightings, sizes_mm: Sequence[float]) -> Calibration:
    """The pixel size that brings the beads to their stated diameters. No earlier one is assumed.

    Raises RigdError if there are too few beads, or they do not come in the stated sizes.
    """
    _check_enough(sightings)
    diameter_px, blur_px, measured_px, _ = np.array(sightings.beads).T
    bead_mm = _stated_size_of_each(diameter_px, np.unique(sizes_mm))
    used = np.isfinite(bead_mm)
    # What is left of the fit's error is a fraction of the blur, so only the sharper half of each
    # size is taken, and larger beads count for more.
    sizes, per_mm = np.unique(bead_mm[used]), []
    for size in sizes:
        of_size = bead_mm == size
        per_mm.append(diameter_px[of_size & (blur_px <= np.median(blur_px[of_size]))] / size)
    weights = np.array([len(each) for each in per_mm]) * sizes**2
    weights /= weights.sum()
    pixel_mm = 1 / (weights @ [trim_mean(each, TRIMMED) for each in per_mm])
    variance = weights**2 @ [each.var(ddof=1) / len(each) for each in per_mm]
    return Calibration(
        float(pixel_mm),
        float(100 * np.sqrt(variance) * pixel_mm),
        bead_mm[used],
        measured_px[used] * pixel_mm,
        blur_px[used],
    )


def _check_enough(sightings: Sightings) -> None:
    count, left_out = len(sightings.beads), sightings.left_out
    if left_out[SATURATED] > count:  # the rest are the dim ones, which are not typical
        raise RigdError("most of the beads are saturated: lower the gain, and record them again")
    if count < LEAST_SIGHTINGS:
        reasons = "".join(f", {n} {why}" for why, n in left_out.most_common() if why != WRONG_SIZE)
        raise RigdError(
            f"only {count} sightings of beads can be used{reasons}: record more of them, falling"
            " singly, and best 20 pixels across or more"
        )


def _stated_size_of_each(diameter_px: Floats, sizes_mm: Floats) -> Floats:
    """In mm, or NaN for a sighting of none of them. Tries each sighting as each of the sizes."""
    if (sizes_mm[1:] / sizes_mm[:-1] < LEAST_SIZE_RATIO).any():
        raise RigdError("those bead sizes are too alike to tell apart: let them differ by 20%")
    scales = (np.log(diameter_px)[:, None] - np.log(sizes_mm)).T  # by size, then by sighting
    trials = scales.ravel()
    misfits = [np.minimum(np.abs(scales - trial).min(axis=0), MATCH).sum() for trial in trials]
    apart = np.abs(scales - trials[np.argmin(misfits)])
    bead_mm = np.where(apart.min(axis=0) < MATCH, sizes_mm[apart.argmin(axis=0)], np.nan)
    stated = " and ".join(f"{size:g}" for size in sizes_mm)
    low, high = np.percentile(diameter_px, (5, 95))
    seen = f"the beads are {low:.1f} to {high:.1f} pixels across"
    if np.isfinite(bead_mm).mean() < LEAST_MATCHED_SHARE:
        raise RigdError(f"{seen}, and not all of {stated} mm: give --bead-mm for each size")
    if min((bead_mm == size).sum() for size in sizes_mm) < LEAST_SIGHTINGS:
        raise RigdError(
            f"{seen}, and do not show {LEAST_SIGHTINGS} sightings each of {stated} mm:"
            " record more, or give only the sizes that were dropped and are 10 pixels or more"
        )
    return bead_mm
