"""The log odds that a sighting continues a track. Lengths are in m and speeds in m/s.

Every spread belongs to a heavy-tailed distribution, so that a gust or a tumble makes a link less
likely without ruling it out. So a fall-speed law only helps to choose among look-alikes.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled

Floats = NDArray[np.float64]
Place = tuple[float, float, float, float]  # x, y, and the spread of each

# A look is a row of these. The measures of appearance are logarithms.
LOOK = X, Y, SIZE, AREA, BRIGHTNESS, SHARPNESS, LAW_SPEED, CUT = range(8)

SPEED_SCATTER = 0.4  # about the law's speed, for a particle seen only once so far
FLUTTER = 0.06  # change of speed from one frame to the next
UPDRAUGHT_ODDS = 0.02
OVERLOOKED = 0.03  # the chance of missing a particle that is in view
UNFORESEEN = 0.1  # the chance that a particle is new where none could have entered
SLIVERS = 0.2  # the share of cut sightings that look nothing like the whole

# Of area, brightness and sharpness: between two sightings of one particle, and at most among all.
OWN_SPREADS = 0.06, 0.04, 0.05
STRANGERS_SPREADS = 1.1, 0.28, 0.28


@compiled
def link_odds(
    tracks: Floats,
    motions: Floats,
    sightings: Floats,
    strangers: Floats,
    view: tuple[float, float],
    wind: tuple[float, float],
) -> Floats:
    """A row a track and a column a sighting; 0 wherever the odds are against the link.

    `tracks`, `sightings` and `strangers`, which are particles that have left, hold looks. A row of
    `motions` holds a track's velocity across and down (NaN until it is measured), and the seconds
    and frames since it was seen.
    """
    period = np.inf
    for motion in motions:
        period = min(period, motion[2])
    about = np.zeros((len(sightings), 3))  # how common its look is, whole and cut; how new it is
    for column in range(len(sightings)):
        seen = sightings[column]
        for stranger in strangers:
            about[column, 0] += _likeness(seen, stranger, False, OWN_SPREADS) / len(strangers)
            about[column, 1] += _likeness(seen, stranger, True, OWN_SPREADS) / len(strangers)
        before = _guess(seen, wind, -period)
        about[column, 2] = 1 - (1 - UNFORESEEN) * _in_view(before, seen[SIZE], view)
    odds = np.zeros((len(tracks), len(sightings)))
    for row in range(len(tracks)):
        track = tracks[row]
        across, down, seconds, frames = motions[row]
        flutter = FLUTTER * seconds
        place = track[X] + across * seconds, track[Y] + down * seconds, flutter, flutter
        if math.isnan(across):
            place = _guess(track, wind, seconds)
        x, y, x_spread, y_spread = place
        leaves = 1 - _in_view(place, track[SIZE], view) + OVERLOOKED
        against = leaves * len(sightings) / (view[0] * view[1]) / OVERLOOKED ** (frames - 1)
        for column in range(len(sightings)):
            seen = sightings[column]
            cut = track[CUT] + seen[CUT] > 0
            off_centre = max(track[SIZE], seen[SIZE]) * (0.2 if cut else 0.05)
            ratio = _density(seen[X] - x, x_spread + off_centre)
            ratio *= _density(seen[Y] - y, y_spread + off_centre)
            if seen[Y] < track[Y] - track[SIZE]:
                ratio *= UPDRAUGHT_ODDS
            # Looking alike proves little in snow that all looks like that.
            by_chance = max(about[column, int(cut)], _likeness(seen, track, cut, STRANGERS_SPREADS))
            likeness = _likeness(seen, track, cut, OWN_SPREADS) / by_chance
            if cut:
                # Only part of it shows, which cannot be larger than the whole.
                growth = (seen[AREA] - track[AREA]) * (seen[CUT] - track[CUT])
                likeness = (SLIVERS + (1 - SLIVERS) * likeness) * (1.5 if growth < 0.15 else 0.05)
            ratio *= likeness / (against * about[column, 2])
            if ratio > 1:
                odds[row, column] = math.log(ratio)
    return odds


@compiled
def _guess(look: Floats, wind: tuple[float, float], seconds: float) -> Place:
    """Where a particle of unknown velocity is that much later."""
    drift, fall = wind[0] * seconds, look[LAW_SPEED] * seconds
    return look[X] + drift, look[Y] + fall, wind[1] * abs(seconds), SPEED_SCATTER * abs(fall)


@compiled
def _density(deviation: float, spread: float) -> float:
    """Student's t with three degrees of freedom."""
    return 0.3676 / spread / (1 + (deviation / spread) ** 2 / 3) ** 2


@compiled
def _likeness(one: Floats, other: Floats, cut: bool, spreads: tuple[float, ...]) -> float:
    """The density of their difference in appearance, of which a cut leaves only a rough idea."""
    leeway = 2.0 if cut else 1.0
    density = _density(one[BRIGHTNESS] - other[BRIGHTNESS], leeway * spreads[1])
    density *= _density(one[SHARPNESS] - other[SHARPNESS], leeway * spreads[2])
    return density if cut else density * _density(one[AREA] - other[AREA], spreads[0])


@compiled
def _in_view(place: Place, size: float, view: tuple[float, float]) -> float:
    """The chance that some of a particle expected there shows."""
    chance = 1.0
    for axis in range(2):
        steepness = 0.7 / (place[2 + axis] + 0.1 * size)
        before_end = math.tanh(steepness * (view[axis] + size / 2 - place[axis]))
        chance *= (before_end + math.tanh(steepness * (place[axis] + size / 2))) / 2
    return chance
