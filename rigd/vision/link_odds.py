"""The odds that a sighting continues a track. Lengths are in m and speeds in m/s.

A look is one row of floats that describes a sighting. Every spread belongs to a heavy-tailed
distribution, so that a gust or a tumble makes a link less likely without ruling it out.
"""

import numpy as np

from rigd.compiled import compiled
from rigd.records import Floats
from rigd.vision.velocity import BIN_M_S, BINS, Histograms, add_peak, share_between

# The columns of a look. From AREA to FILL, which is area over size squared, they are logarithms.
LOOK = X, Y, SIZE, AREA, BRIGHTNESS, SHARPNESS, FILL, CUT = range(8)

FLUTTER_M_S = 0.04  # the change of velocity from one frame to the next
MISSED = 0.03  # the chance that a particle in view gives no sighting
UNFORESEEN = 0.05  # the chance that a track begins where nothing could have entered
CUT_UNLIKE = 0.2  # the share of cut sightings that look nothing like the whole particle
WIND_SIGHTINGS = 40  # the wind is the drift of this many of the latest

# Of area, brightness and sharpness: between two sightings of one particle, and among all.
OWN_SPREADS = 0.06, 0.04, 0.05
WIDEST_SPREADS = 1.1, 0.28, 0.28


@compiled
def expect(
    looks: Floats, recent: Floats, velocities: Histograms, prior: Histograms
) -> tuple[Histograms, Floats]:
    """What recent sightings, oldest first and with their velocities, say of each new look.

    Returns its velocity (n, 2, BINS): the drift of the latest, and the fall of those of its size
    and build. Also the density of its appearance among them (n, 2), compared whole and cut.
    """
    expected, usual = np.empty((len(looks), 2, BINS), np.float32), np.zeros((len(looks), 2))
    wind = velocities[-WIND_SIGHTINGS:, 0].sum(axis=0) + 2 * prior[0]
    for index, look in enumerate(looks):
        fall = prior[1].copy()
        for row, other in enumerate(recent):
            usual[index, 0] += _likeness(look, other, False, OWN_SPREADS) / len(recent)
            usual[index, 1] += _likeness(look, other, True, OWN_SPREADS) / len(recent)
            apart = ((look[AREA] - other[AREA]) / 0.5) ** 2 + (
                (look[FILL] - other[FILL]) / 0.2
            ) ** 2
            weight = np.float32(0.2 if look[CUT] else 1 / (1 + apart) ** 2)
            for speed in range(BINS):
                fall[speed] += weight * velocities[row, 1, speed]
        expected[index, 0], expected[index, 1] = wind / wind.sum(), fall / fall.sum()
    return expected, usual


@compiled
def out_of_view(
    look: Floats, velocity: Histograms, seconds: float, view: tuple[float, float], unseen: float
) -> tuple[float, Histograms]:
    """The chance of no sighting of a particle `seconds` later or earlier, and its velocity if so.

    `view` is the width and height of the frame, and `unseen` the chance of none within it.
    """
    inside = np.empty_like(velocity)
    for axis in range(2):
        step, reach = BIN_M_S[axis] * seconds, view[axis] / 2 + look[SIZE] / 4
        start = look[axis] - view[axis] / 2 - step * (BINS - 1) / 2
        for speed in range(BINS):
            inside[axis, speed] = velocity[axis, speed] * (abs(start + step * speed) < reach)
    across, down = inside[0].sum(), inside[1].sum()
    inside[0] *= (1 - unseen) * down
    inside[1] *= (1 - unseen) * across
    chance = 1 - (1 - unseen) * across * down
    return chance, (velocity - inside) * np.float32(1 / chance)


@compiled
def link_odds(
    tracks: Floats,
    velocities: Histograms,
    ages: Floats,
    looks: Floats,
    expected: Histograms,
    usual: Floats,
    period_s: float,
    view: tuple[float, float],
) -> Floats:
    """The odds of each link (tracks, sightings) against the track's leaving and a new one's coming.

    A track is its last look, its velocity, and a row of `ages`: the seconds and frames since.
    `expected` and `usual` are from `expect`. Each `expected` velocity is then narrowed, in place,
    to those that were out of view in the frame before, `period_s` ago.
    """
    arrivals = np.full(len(looks), len(looks) / (view[0] * view[1]))  # per m²
    for column, look in enumerate(looks):
        entered, expected[column] = out_of_view(look, expected[column], -period_s, view, UNFORESEEN)
        arrivals[column] *= entered
    odds = np.zeros((len(tracks), len(looks)))
    for row, track in enumerate(tracks):
        seconds, frames = ages[row]
        leaves, _ = out_of_view(track, velocities[row], seconds, view, MISSED)
        cumulative = np.cumsum(velocities[row, 0]), np.cumsum(velocities[row, 1])
        for column, look in enumerate(looks):
            cut, slack = track[CUT] + look[CUT] > 0, 2 * _centre_error(track, look)
            ratio = MISSED ** (frames - 1) / (leaves * arrivals[column] * (2 * slack) ** 2)
            for axis in range(2):
                moved = look[axis] - track[axis]
                low, high = (moved - slack) / seconds, (moved + slack) / seconds
                ratio *= share_between(cumulative[axis], axis, low, high)
            # Looking alike proves little in snow that all looks like that.
            by_chance = max(usual[column, int(cut)], _likeness(look, track, cut, WIDEST_SPREADS))
            likeness = _likeness(look, track, cut, OWN_SPREADS) / by_chance
            if cut:
                # Only part of it shows, which cannot be larger than the whole.
                growth = (look[AREA] - track[AREA]) * (look[CUT] - track[CUT])
                likeness = CUT_UNLIKE + (1 - CUT_UNLIKE) * likeness
                likeness *= 1.5 if growth < 0.15 else 0.05
            odds[row, column] = ratio * likeness
    return odds


@compiled
def among_rivals(odds: Floats) -> Floats:
    """The chance of each link, given that no track or sighting has two.

    By belief propagation (Williams and Lau 2014).
    """
    free = np.ones_like(odds)  # the chance that no other track claims the sighting
    for _ in range(8):
        offers = odds * free
        claims = odds / (1 + offers.sum(axis=1).reshape(-1, 1) - offers)
        free = 1 / (1 + claims.sum(axis=0) - claims)
    return np.asarray(claims / (1 + claims.sum(axis=0)))


@compiled
def follow(
    tracks: Floats, ages: Floats, looks: Floats, chances: Floats, velocities: Histograms
) -> None:
    """Mix into each sighting's velocity, in place, the one that each of its links would measure."""
    for column, look in enumerate(looks):
        likely = np.flatnonzero(chances[:, column] > 0.01)
        velocities[column] *= np.float32(1 - chances[likely, column].sum())
        for row in likely:
            seconds = ages[row, 0]
            spread = FLUTTER_M_S + _centre_error(tracks[row], look) / seconds
            for axis in range(2):
                speed = (look[axis] - tracks[row, axis]) / seconds
                add_peak(velocities[column, axis], axis, speed, spread, chances[row, column])


@compiled
def _centre_error(one: Floats, other: Floats) -> float:
    """How far a tumble, or a cut, may move the centre of a particle between two sightings."""
    return float(max(one[SIZE], other[SIZE]) * (0.2 if one[CUT] + other[CUT] else 0.03))


@compiled
def _likeness(one: Floats, other: Floats, cut: bool, spreads: tuple[float, ...]) -> float:
    """The density of their difference in appearance, of which a cut leaves only a rough idea."""
    leeway = 2.0 if cut else 1.0
    density = _student(one[BRIGHTNESS] - other[BRIGHTNESS], leeway * spreads[1])
    density *= _student(one[SHARPNESS] - other[SHARPNESS], leeway * spreads[2])
    return density if cut else density * _student(one[AREA] - other[AREA], spreads[0])


@compiled
def _student(deviation: float, spread: float) -> float:
    """The density of Student's t with three degrees of freedom."""
    return 0.3676 / spread / (1 + (deviation / spread) ** 2 / 3) ** 2
