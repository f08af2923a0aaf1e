"""The log odds that a sighting continues a track. Lengths are in m and speeds in m/s.

Every spread belongs to a heavy-tailed distribution, so that a gust or a tumble makes a link less
likely without ruling it out. So a fall-speed law only helps to choose among look-alikes.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled

USUAL_SPEED = 1.2
SPEED_SCATTER = 0.2  # about the speed expected of a particle seen only once so far
FLUTTER = 0.06  # change of speed from one frame to the next
UPDRAUGHT_ODDS = 0.02
OVERLOOKED = 0.03  # the chance of missing a particle that is in view

# Spreads of the logarithm: between two sightings of one particle, and among all particles.
AREA_SPREADS = 0.06, 0.8
BRIGHTNESS_SPREADS = 0.04, 0.2
SHARPNESS_SPREADS = 0.05, 0.2


@compiled
def link_odds(
    tracks: NDArray[np.float64],
    motions: NDArray[np.float64],
    sightings: NDArray[np.float64],
    view: tuple[float, float],
    wind: tuple[float, float],
) -> NDArray[np.float64]:
    """A row a track and a column a sighting; 0 wherever the odds are against the link.

    A row of `tracks` or `sightings` holds x, y, size, the logarithms of area, brightness and
    sharpness, and whether it is cut. A row of `motions` holds a track's velocity across (NaN
    until it is measured) and down, and the seconds and frames since it was seen.
    """
    odds = np.zeros((len(tracks), len(sightings)))
    for row in range(len(tracks)):
        x, y, size, area, brightness, sharpness, cut = tracks[row]
        across, down, seconds, frames = motions[row]
        across_spread = down_spread = FLUTTER
        if math.isnan(across):
            across, across_spread = wind
            down_spread = down * (2 * SPEED_SCATTER if cut else SPEED_SCATTER)
        x_next, y_next = x + across * seconds, y + down * seconds
        x_spread = across_spread * seconds + size * (0.2 if cut else 0.05)
        y_spread = down_spread * seconds + size * (0.2 if cut else 0.05)
        stays = _within(x_next, x_spread, view[0], size) * _within(y_next, y_spread, view[1], size)
        # Newcomers are as many as the share of the view that the snow moves through meanwhile.
        turnover = min(1.0, 0.05 + USUAL_SPEED * seconds / frames / view[1])
        newcomers_per_m2 = turnover * len(sightings) / (view[0] * view[1])
        against = (1 - stays + OVERLOOKED) * newcomers_per_m2 / OVERLOOKED ** (frames - 1)
        for column in range(len(sightings)):
            seen = sightings[column]
            ratio = _density(seen[0] - x_next, x_spread) * _density(seen[1] - y_next, y_spread)
            if seen[1] < y - size:
                ratio *= UPDRAUGHT_ODDS
            if cut or seen[6]:
                # Only part of it shows, which cannot be larger than the whole.
                growth = seen[3] - area if seen[6] else area - seen[3]
                ratio *= 1.5 if growth < 0.15 or (cut and seen[6]) else 0.05
                leeway = 2.0
            else:
                ratio *= _likeness(seen[3] - area, AREA_SPREADS, 1.0)
                leeway = 1.0
            ratio *= _likeness(seen[4] - brightness, BRIGHTNESS_SPREADS, leeway)
            ratio *= _likeness(seen[5] - sharpness, SHARPNESS_SPREADS, leeway)
            if ratio > against:
                odds[row, column] = math.log(ratio / against)
    return odds


@compiled
def _density(deviation: float, spread: float) -> float:
    """Student's t with three degrees of freedom."""
    return 0.3676 / spread / (1 + (deviation / spread) ** 2 / 3) ** 2


@compiled
def _likeness(change: float, spreads: tuple[float, float], leeway: float) -> float:
    """How much more often one particle changes by this much than two strangers differ by it."""
    return _density(change, leeway * spreads[0]) / _density(change / 2, 1.4 * spreads[1])


@compiled
def _within(position: float, spread: float, length: float, size: float) -> float:
    """The chance that some of a particle expected at `position` shows between 0 and `length`."""
    before_end = math.tanh(0.7 * (length + size / 2 - position) / spread)
    return (before_end + math.tanh(0.7 * (position + size / 2) / spread)) / 2
