"""From evidence to what fell. Every count, series, plot and page takes this one answer."""

from typing import NamedTuple

import numpy as np

from rigd.records import Bools, Floats, Integers, Records
from rigd.times import MINUTE_US
from rigd.weather.evidence import NO_CLASS, Evidence
from rigd.weather.falling import is_falling
from rigd.weather.population import IS_ICE, Clues, fit_populations, read_clues
from rigd.weather.speeds import SPEEDS_M_S, SURE_LINK
from rigd.weather.tracks import Tracks
from rigd.weather.unseen import hidden_chances, passed_per_track

DECISIVE = 0.9  # what a speed must say for a class, to settle it alone
FEWEST_NEIGHBOURS = 3  # tracks that make a mix
NEGLIGIBLE = 0.002  # a probability that is left out


class Fallen(NamedTuple):
    """What each track is counted as. The classes are those of COUNTED_AS."""

    tracks: Tracks
    minutes_us: Integers  # the minutes that have sightings
    populations: Records  # a POPULATION for each
    minute: Integers  # each track's row in both
    falls: Bools  # whether it is precipitation at all
    guess: Floats  # [track, class]: the probabilities without people's labels
    chances: Floats  # [track, class]: with them
    like: Integers  # the likeliest class of ice, for a track that stays unclassified
    has_speed: Floats  # how far its speed alone rules out the next likeliest class, from 0 to 1
    speed_m_s: Floats  # from a sure track or its smear, else NaN
    stands_for: Floats  # [track, class]: particles that fell, seen or not
    in_air: Floats  # [sighting, class]: particles in view, hidden or not


def estimate(evidence: Evidence, populations: Records | None = None) -> Fallen:
    """Give `populations` where those of the same evidence are at hand, to spare fitting them."""
    tracks, times_us = Tracks(evidence), evidence.sightings["time_us"][evidence.inside]
    minutes_us = np.unique(times_us // MINUTE_US) * MINUTE_US
    falls = is_falling(tracks.seen, tracks.of, tracks.pixel_mm, tracks.view)
    falls |= np.isinf(tracks.period_s)  # snapshots show no motion
    clues = read_clues(tracks, minutes_us)
    if populations is None or len(populations) != len(minutes_us):
        weights = tracks.total(tracks.is_whole & evidence.counted) * falls
        populations = fit_populations(clues, weights, minutes_us)
    weighed = clues.speeds.weigh(*clues.usual_speeds(populations["held"]))
    likelihood = clues.looks * weighed.likelihood
    chances = clues.chances(populations, likelihood)
    lone = clues.speeds.lone_chances(*clues.usual_speeds(populations["free"]))
    neighbours = populations["tracks"][clues.minute]
    guess = _with_unclassified(chances, _can_be_told(tracks, clues, likelihood, neighbours))
    hidden = hidden_chances(tracks, guess)
    return Fallen(
        tracks,
        minutes_us,
        populations,
        clues.minute,
        falls,
        guess,
        _with_reviews(guess, tracks),
        (populations["mix"][clues.minute, 0] * likelihood * IS_ICE).argmax(axis=1),
        _settled_by_speed(chances, weighed.likelihood),
        _speeds_m_s(tracks, clues, chances, lone),
        passed_per_track(tracks, hidden, clues.speeds.is_lone, lone),
        1 / (1 - hidden),
    )


def _can_be_told(tracks: Tracks, clues: Clues, likelihood: Floats, neighbours: Floats) -> Bools:
    """Whether a track may count as a class: [track, class].

    That takes pictures, a speed that settles it, or motion and the mix around it. Of a small
    particle only its speed can tell, and only that it is rain.
    """
    is_decisive = likelihood.max(axis=1) > DECISIVE * likelihood.sum(axis=1)
    follows_mix = np.isfinite(tracks.period_s) & (neighbours >= FEWEST_NEIGHBOURS)
    is_told = (tracks.pictures[0] > 0) | is_decisive | follows_mix
    is_drop = np.outer(clues.speeds.by_smear | (clues.speeds.right > 0), ~IS_ICE)
    is_known = tracks.mean(tracks.seen["kind"] == NO_CLASS) <= 0.5  # its label is one of rigd's
    return np.where(tracks.is_small[:, None], is_drop, is_told[:, None]) & is_known[:, None]


def _settled_by_speed(chances: Floats, of_speed: Floats) -> Floats:
    rival, likeliest = np.take_along_axis(of_speed, chances.argsort(axis=1)[:, -2:], 1).T
    return np.asarray((1 - rival / likeliest).clip(0, 1))


def _with_unclassified(chances: Floats, is_told: Bools) -> Floats:
    chances = np.column_stack([chances * is_told, (chances * ~is_told).sum(axis=1)])
    chances *= chances > NEGLIGIBLE
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _with_reviews(guess: Floats, tracks: Tracks) -> Floats:
    """A person's label wins."""
    (rows, reviews), chances = tracks.reviews, guess.copy()
    chances[tracks.of[rows]] = np.eye(NO_CLASS + 1)[reviews["kind"]]
    return chances


def _speeds_m_s(tracks: Tracks, clues: Clues, chances: Floats, lone: Floats) -> Floats:
    speed_m_s, right = tracks.links
    speed_m_s = np.where(right >= SURE_LINK, speed_m_s, np.nan)
    is_lone = clues.speeds.is_lone
    likely_m_s = (chances[is_lone] * (lone @ SPEEDS_M_S)).sum(axis=1)
    speed_m_s[is_lone] = np.where(clues.speeds.by_smear[is_lone], likely_m_s, np.nan)
    return speed_m_s
