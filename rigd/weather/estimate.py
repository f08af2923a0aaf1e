"""From evidence to what fell. Every count, series, plot and page takes this one answer."""

from typing import NamedTuple

import numpy as np

from rigd.records import Bools, Floats, Integers, Records
from rigd.times import MINUTE_US
from rigd.weather.evidence import NO_CLASS, Evidence
from rigd.weather.population import Clues, fit_populations, read_clues
from rigd.weather.speeds import SPEEDS_M_S, SURE_LINK
from rigd.weather.tracks import Tracks
from rigd.weather.unseen import passed_per_track, present_per_sighting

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
    like: Integers  # the likeliest class, even of a track that stays unclassified
    has_speed: Floats  # how much its speed had to say, from 0 to 1
    speed_m_s: Floats  # from a sure track or its smear, else NaN
    stands_for: Floats  # [track, class]: particles that fell, seen or not
    in_air: Floats  # by sighting: particles in view, hidden or not


def estimate(evidence: Evidence, populations: Records | None = None) -> Fallen:
    """Give `populations` where those of the same evidence are at hand, to spare fitting them."""
    tracks, times_us = Tracks(evidence), evidence.sightings["time_us"][evidence.inside]
    minutes_us = np.unique(times_us // MINUTE_US) * MINUTE_US
    falls = np.ones(len(tracks), bool)
    clues = read_clues(tracks, minutes_us)
    if populations is None or len(populations) != len(minutes_us):
        weights = tracks.total(tracks.is_whole & evidence.counted) * falls * ~tracks.is_small
        populations = fit_populations(clues, weights, minutes_us)
    usual, scatter = clues.usual_speeds(populations)
    weighed = clues.speeds.weigh(usual, scatter)
    likelihood = clues.looks * weighed.likelihood
    chances = clues.chances(populations, likelihood)
    lone = clues.speeds.lone_chances(usual, scatter)
    neighbours = populations["tracks"][clues.minute]
    guess = _with_unclassified(chances, _can_be_told(tracks, likelihood, neighbours))
    return Fallen(
        tracks,
        minutes_us,
        populations,
        clues.minute,
        falls,
        guess,
        _with_reviews(guess, tracks),
        chances.argmax(axis=1),
        (chances * weighed.told).sum(axis=1),
        _speeds_m_s(tracks, clues, chances, lone),
        passed_per_track(tracks, clues.speeds.is_lone, lone),
        present_per_sighting(tracks),
    )


def _can_be_told(tracks: Tracks, likelihood: Floats, neighbours: Floats) -> Bools:
    """By its pictures, by its speed alone, or by its motion together with the mix around it.

    The mix says little of small particles, and nothing of those with a label that rigd lacks.
    """
    is_decisive = likelihood.max(axis=1) > DECISIVE * likelihood.sum(axis=1)
    follows_mix = (
        np.isfinite(tracks.period_s) & ~tracks.is_small & (neighbours >= FEWEST_NEIGHBOURS)
    )
    is_known = tracks.mean(tracks.seen["kind"] == NO_CLASS) <= 0.5
    return np.asarray(((tracks.pictures[0] > 0) | is_decisive | follows_mix) & is_known)


def _with_unclassified(chances: Floats, is_told: Bools) -> Floats:
    chances = np.column_stack([chances * (chances > NEGLIGIBLE) * is_told[:, None], ~is_told])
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
    speed_m_s[is_lone] = np.where(np.ptp(clues.speeds.lone, axis=1) > 0, likely_m_s, np.nan)
    return speed_m_s
