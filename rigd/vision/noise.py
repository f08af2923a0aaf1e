"""A frame's offset and noise against its background, from which its thresholds follow."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled

# Compression and lens flare leave faint patches even where a camera's black is free of noise.
LEAST_FAINT_LEVEL = 8
PLAIN_CONTRAST = 24  # more than any usable noise, and less than any usable particle


class Levels(NamedTuple):
    """Grey levels, counted from the background."""

    offset: int  # by which the whole picture is brighter, as when the lamps flicker
    noise: float  # one standard deviation
    white: int  # at which the camera saturates
    least: int = LEAST_FAINT_LEVEL

    @property
    def faint(self) -> int:
        """What a pixel needs to belong to a particle."""
        return max(self.least, round(3 * self.noise))

    @property
    def distinct(self) -> int:
        """What a particle's brightest pixel needs."""
        return max(2 * self.least, round(6 * self.noise))


def levels_of(differences: NDArray[np.int16], black: int = 0) -> Levels:
    """Offset and noise from a sample of picture minus background, of which some may be snow."""
    offset, noise = _median_and_spread(differences)
    return Levels(offset, noise, 255 - black - offset)


@compiled
def _median_and_spread(differences: NDArray[np.int16]) -> tuple[int, float]:
    counts = np.zeros(511, np.int64)
    for difference in differences:
        counts[difference + 255] += 1
    # The spread is read above the median, as cameras clip the noise below black.
    # Each round leaves out what the one before showed to be snow.
    median, spread, end = 255.0, 0.0, 511
    for _ in range(3):
        median = quantile(counts, 0, end, 0.5)
        spread = (quantile(counts, 0, end, 0.75) - median) / 0.6745  # a quartile, in sigmas
        end = min(511, int(median + 4 * spread) + 3)
    return round(median) - 255 if differences.size else 0, spread


@compiled
def quantile(counts: NDArray[np.int64], start: int, end: int, share: float) -> float:
    """The level below which `share` of a histogram's counts[start:end] lie."""
    wanted = 0.0
    for level in range(start, end):
        wanted += share * counts[level]
    for level in range(start, end):
        if counts[level] > wanted:
            return float(level - 0.5 + wanted / counts[level])
        wanted -= counts[level]
    return float(start)
