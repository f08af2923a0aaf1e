"""The odds that a sighting continues a track. Lengths are in m and speeds in m/s.

Every spread belongs to a heavy-tailed distribution, so that a gust or a tumble makes a link less
likely without ruling it out. A link is *clean* if both sightings show the whole particle alone,
and *rough* if one is cut or touches another particle: it then gives no speed.
"""

from typing import NamedTuple

import numpy as np

from rigd.compiled import compiled
from rigd.records import Floats, Integers
from rigd.vision.looks import (
    LOOK,
    SPOILT_SPREADS,
    WIDEST_SPREADS,
    likeness,
    seconds_between,
    touching,
)
from rigd.vision.velocity import BINS, Histograms, accumulated, add_peak, out_of_view, share_between

CLEAN, ROUGH = range(2)
CENTRE_ERRORS = 0.03, 0.2  # of each kind of link, as shares of the particle's size


class Chances(NamedTuple):
    least: float = 0.02  # of a link that is worth following
    missed: float = 0.02  # that a particle in view, and clear of others, gives no sighting
    unforeseen: float = 0.015  # that a track begins where nothing could have entered
    cut_unlike: float = 0.2  # that a cut sighting looks nothing like the whole particle


CHANCE = Chances()


@compiled
def link_odds(
    tracks: Floats,
    velocities: Histograms,
    looks: Floats,
    expected: Histograms,
    usual: Floats,
    spreads: tuple[float, float, float],
    period_s: float,
    view: tuple[float, float],
) -> tuple[Floats, Floats]:
    """The odds of each link, against the track's leaving and a new particle's coming.

    `tracks` holds each one's last look. `expected`, `usual` and `spreads` are from `Experience`,
    and each `expected` velocity is narrowed, in place, to those that were out of view in the frame
    before, `period_s` ago. `view` is the frame's width and height.

    Returns the odds (CLEAN and ROUGH, tracks, sightings), and each track's chance of being in view.
    """
    arrivals, touches = np.empty(len(looks)), np.empty(len(looks))
    for column, look in enumerate(looks):
        touches[column] = touching(look, looks, view)
        unforeseen = (
            CHANCE.unforeseen + 0.1 * touches[column]
        )  # or it comes out from behind another
        entered = out_of_view(look, expected[column], -period_s, view, unforeseen)
        arrivals[column] = entered * len(looks) / (view[0] * view[1])
    odds, in_view = np.zeros((2, len(tracks), len(looks))), np.empty(len(tracks))
    for row, track in enumerate(tracks):
        seconds = seconds_between(track, looks[0])
        missed = CHANCE.missed + touching(track, looks, view) / 2  # of two that touch, one is seen
        leaves = out_of_view(track, velocities[row].copy(), seconds, view, missed)
        in_view[row] = (1 - leaves) / (1 - missed)
        stays = (missed if looks[0, LOOK.frame] - track[LOOK.frame] > 1 else 1) / leaves
        cumulative = accumulated(velocities[row])
        for column, look in enumerate(looks):
            prior = stays / arrivals[column]
            there = prior * _place_density(track, look, cumulative, ROUGH)
            if there < 1e-4:
                continue
            # Looking alike proves little in snow that all looks like that.
            cut = track[LOOK.cut] + look[LOOK.cut] > 0
            by_chance = max(usual[column, int(cut)], likeness(look, track, WIDEST_SPREADS, not cut))
            alike = likeness(look, track, SPOILT_SPREADS, not cut) / by_chance
            if cut:
                # Only part of it shows, which cannot be larger than the whole.
                growth = (look[LOOK.area] - track[LOOK.area]) * (look[LOOK.cut] - track[LOOK.cut])
                alike = (CHANCE.cut_unlike + (1 - CHANCE.cut_unlike) * alike) * (
                    1.5 if growth < 0.15 else 0.05
                )
                odds[ROUGH, row, column] = there * alike
            else:
                odds[ROUGH, row, column] = there * alike * 2 * touches[column]  # in either frame
                there = prior * _place_density(track, look, cumulative, CLEAN)
                alike = likeness(look, track, spreads, True) / by_chance
                odds[CLEAN, row, column] = there * alike * (1 - touches[column])
    return odds, in_view


def among_rivals(odds: Floats) -> Floats:
    """The chance of each link (tracks, sightings), given that no track or sighting has two.

    By belief propagation (Williams and Lau 2014).
    """
    return _propagate(odds, *np.divmod(np.flatnonzero(odds > 1e-3), odds.shape[1]))


@compiled
def _propagate(odds: Floats, rows: Integers, columns: Integers) -> Floats:
    free, claims = np.ones(len(rows)), np.empty(len(rows))  # free: of other tracks' claims
    for _ in range(12):
        offered, claimed = np.ones(odds.shape[0]), np.ones(odds.shape[1])
        for link in range(len(rows)):
            offered[rows[link]] += odds[rows[link], columns[link]] * free[link]
        for link in range(len(rows)):
            own = odds[rows[link], columns[link]]
            claims[link] = own / max(offered[rows[link]] - own * free[link], 1)
            claimed[columns[link]] += claims[link]
        for link in range(len(rows)):
            free[link] = 1 / max(claimed[columns[link]] - claims[link], 1)
    chances = np.zeros(odds.shape)
    for link in range(len(rows)):
        chances[rows[link], columns[link]] = claims[link] / claimed[columns[link]]
    return chances


@compiled
def follow(
    tracks: Floats,
    looks: Floats,
    odds: Floats,
    chances: Floats,
    flutter_m_s: float,
    velocities: Histograms,
) -> None:
    """Mix into each sighting's velocity, in place, the one that each of its links would measure."""
    for column, look in enumerate(looks):
        is_new = 1.0
        for row in range(len(tracks)):
            is_new -= chances[row, column] * (chances[row, column] > CHANCE.least)
        for axis in range(2):
            for speed in range(BINS):
                velocities[column, axis, speed] *= np.float32(max(is_new, 0))
        for row, track in enumerate(tracks):
            if chances[row, column] > CHANCE.least:
                kind = int(odds[ROUGH, row, column] > odds[CLEAN, row, column])
                seconds = seconds_between(track, look)
                spread = (
                    flutter_m_s
                    + CENTRE_ERRORS[kind] * max(track[LOOK.size], look[LOOK.size]) / seconds
                )
                for axis in range(2):
                    mean = (look[axis] - track[axis]) / seconds
                    add_peak(velocities[column, axis], axis, mean, spread, chances[row, column])


@compiled
def _place_density(track: Floats, look: Floats, cumulative: Histograms, kind: int) -> float:
    """The chance per m² that the track has moved to where the sighting is."""
    slack = 2 * CENTRE_ERRORS[kind] * max(track[LOOK.size], look[LOOK.size])
    density, seconds = 1 / (2 * slack) ** 2, seconds_between(track, look)
    for axis in range(2):
        moved = look[axis] - track[axis]
        low, high = (moved - slack) / seconds, (moved + slack) / seconds
        density *= share_between(cumulative[axis], axis, low, high)
    return float(density)
