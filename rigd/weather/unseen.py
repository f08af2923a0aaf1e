"""Particles that no frame shows: those that pass between two, and those hidden in a crowd."""

import numpy as np

from rigd.classes import COUNTED_AS
from rigd.records import Bools, Floats
from rigd.weather.speeds import SPEEDS_M_S
from rigd.weather.tracks import Tracks


def passed_per_track(tracks: Tracks, is_lone: Bools, lone: Floats) -> Floats:
    """How many particles fell for each track, were it of each class: [track, class].

    A particle at speed v is seen with the chance H / (v Δt), where H is the height over which any
    of it shows. `lone` holds the chances of SPEEDS_M_S, [lone track, class, speed].
    """
    seen, view = tracks.seen[tracks.first[is_lone]], tracks.view[is_lone]
    height_m = (view["height"] + seen["height"]) * tracks.pixel_mm[tracks.first[is_lone]] / 1000
    for_each = np.maximum(np.outer(tracks.period_s[is_lone] / height_m, SPEEDS_M_S), 1)
    passed = np.ones((len(tracks), len(COUNTED_AS)))
    passed[is_lone, :-1] += np.einsum("tcs,ts->tc", lone, for_each - 1)
    return passed * _share_in_view(tracks)[:, None]


def present_per_sighting(tracks: Tracks) -> Floats:
    return np.ones(len(tracks.seen))


def _share_in_view(tracks: Tracks) -> Floats:
    """Of the particles that fall along a side of the view, half have their middle outside it."""
    seen = tracks.seen
    at_side = (seen["x"] == 0) | (seen["x"] + seen["width"] == tracks.view["width"][tracks.of])
    stays_there = (tracks.total(at_side) == tracks.sightings) & (tracks.whole_sightings == 0)
    return np.where(stays_there & np.isfinite(tracks.period_s), 0.5, 1)
