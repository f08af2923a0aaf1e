"""Link the sightings of one particle from frame to frame.

At 30 fps a particle moves a third of the frame or more between pictures, so the nearest neighbour
is seldom the same particle. Each possible link is weighed instead: how much likelier is it that
this track moved there and looks like that, than that it left and a new particle came?

Where to look is learnt from the latest sightings alone. No speed law or label plays a part, so
the same frames always give the same tracks.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rigd.classes import Flag
from rigd.records import LONGEST_LINK_US, LONGEST_TRACK_US, Floats, Particle
from rigd.times import SECOND_US
from rigd.vision.link_odds import CUT, LOOK, Y, among_rivals, expect, follow, link_odds
from rigd.vision.velocity import BINS, Histograms, any_precipitation
from rigd.vision.view import MOST_PARTICLES

RECENT_SIGHTINGS = 128  # that are learnt from


class Link(NamedTuple):
    """A sighting's place in its track, and the speed since the track's previous sighting."""

    track: int
    step: int = 0
    fall_speed_m_s: float | None = None


class _Track(NamedTuple):
    link: Link  # of its last sighting
    began_us: int
    seen_us: int
    seen_in: int  # counts the frames given to the tracker
    look: Floats
    velocity: Histograms


class Tracker:
    """Give it every usable frame in turn, the empty ones too."""

    def __init__(self, pixel_mm: float) -> None:
        self._pixel_m = pixel_mm / 1000
        self._open: list[_Track] = []
        self._frames, self._time_us = 0, 0
        self._prior = any_precipitation()
        self._recent = np.empty((0, len(LOOK))), np.empty((0, 2, BINS), np.float32)

    def link(
        self, particles: Sequence[Particle], frame: int, time_us: int, shape: tuple[int, ...]
    ) -> list[Link]:
        """A link for each particle. A new track is numbered after its frame and its place there."""
        period_s = (time_us - self._time_us) / SECOND_US
        self._frames, self._time_us = self._frames + 1, time_us
        tracks = self._open = list(filter(self._is_open, self._open))
        if not particles:
            return []
        looks = np.array(list(map(self._look, particles)))
        velocities, usual = expect(looks, *self._recent, self._prior)
        before = np.array([track.look for track in tracks]).reshape(-1, len(LOOK))
        known = np.array([track.velocity for track in tracks], np.float32).reshape(-1, 2, BINS)
        ages = np.array(list(map(self._age, tracks))).reshape(-1, 2)
        view = shape[1] * self._pixel_m, shape[0] * self._pixel_m
        odds = link_odds(before, known, ages, looks, velocities, usual, period_s, view)
        chances = among_rivals(odds)
        follow(before, ages, looks, chances, velocities)
        self._remember(looks, velocities)

        matches, links = _surest_first(chances), []
        self._open = [track for row, track in enumerate(tracks) if row not in matches.values()]
        for index, (look, velocity) in enumerate(zip(looks, velocities, strict=True)):
            link, began_us = Link(frame * MOST_PARTICLES + index), time_us
            if index in matches:
                old = tracks[matches[index]]
                fall_m_s = float(look[Y] - old.look[Y]) / self._age(old)[0]
                whole = not (look[CUT] or old.look[CUT])  # a cut particle's centre is not its own
                link = Link(old.link.track, old.link.step + 1, fall_m_s if whole else None)
                began_us = old.began_us
            links.append(link)
            self._open.append(_Track(link, began_us, time_us, self._frames, look, velocity))
        return links

    def _age(self, track: _Track) -> tuple[float, int]:
        """The seconds and the frames since it was seen."""
        return (self._time_us - track.seen_us) / SECOND_US, self._frames - track.seen_in

    def _is_open(self, track: _Track) -> bool:
        """A track outlives one frame without it, as when it passes behind another particle."""
        return (
            0 < self._time_us - track.seen_us <= LONGEST_LINK_US
            and self._time_us - track.began_us < LONGEST_TRACK_US
            and self._frames - track.seen_in <= 2
        )

    def _look(self, particle: Particle) -> tuple[float, ...]:
        return (
            particle.centre_x * self._pixel_m,
            particle.centre_y * self._pixel_m,
            particle.max_dimension_px * self._pixel_m,
            math.log(particle.pixel_count),
            math.log(particle.brightness),
            math.log(particle.sharpness + 0.01),
            math.log(particle.pixel_count / particle.max_dimension_px**2),
            particle.flags & Flag.CUT.value,
        )

    def _remember(self, looks: Floats, velocities: Histograms) -> None:
        whole = looks[:, CUT] == 0
        self._recent = (
            np.concatenate((self._recent[0], looks[whole]))[-RECENT_SIGHTINGS:],
            np.concatenate((self._recent[1], velocities[whole]))[-RECENT_SIGHTINGS:],
        )


def _surest_first(chances: Floats) -> dict[int, int]:
    """The track that each sighting continues, where that is likelier than its being new."""
    rows, columns = np.nonzero(chances > np.maximum(1 - chances.sum(axis=0), 0.1))
    order = np.argsort(-chances[rows, columns])
    matches: dict[int, int] = {}
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if column not in matches and row not in matches.values():
            matches[column] = row
    return matches
