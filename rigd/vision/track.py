"""Link the sightings of one particle from frame to frame.

At 30 fps a particle moves a third of the frame or more between pictures, so the nearest neighbour
is seldom the same particle. Each possible link is weighed instead: how much likelier is it that
this track moved there and looks like that, than that it left and a new particle came?

Where to look is learnt from the latest sightings alone. No speed law or label plays a part, so
the same frames always give the same tracks.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rigd.classes import Flag
from rigd.records import LONGEST_LINK_US, LONGEST_TRACK_US, Floats, Particle
from rigd.times import SECOND_US
from rigd.vision.experience import Experience
from rigd.vision.link_odds import CLEAN, ROUGH, among_rivals, follow, link_odds
from rigd.vision.looks import LOOK
from rigd.vision.velocity import BINS
from rigd.vision.view import MOST_PARTICLES

SUREST = 0.9999  # that a link is ever taken to be


class Link(NamedTuple):
    """A sighting's place in its track, and its link to the track's previous sighting.

    The speeds are given only where both sightings show the whole particle, and alone.
    """

    track: int
    step: int = 0
    link_odds: float | None = None  # natural log odds that the link is right
    drift_m_s: float | None = None  # to the right
    fall_speed_m_s: float | None = None


class _Track(NamedTuple):
    link: Link  # of its last sighting
    began_us: int
    seen_us: int


class Tracker:
    """Give it every usable frame in turn, the empty ones too."""

    def __init__(self, pixel_mm: float) -> None:
        self._pixel_m = pixel_mm / 1000
        self._experience = Experience()
        self._frames, self._time_us = 0, 0
        # The open tracks, and a row for each: its last look, and its velocity.
        self._tracks: list[_Track] = []
        self._looks, self._velocities = np.empty((0, len(LOOK))), np.empty((0, 2, BINS), np.float32)

    def link(
        self, particles: Sequence[Particle], frame: int, time_us: int, shape: tuple[int, ...]
    ) -> list[Link]:
        """A link for each particle. A new track is numbered after its frame and its place there."""
        period_s = (time_us - self._time_us) / SECOND_US
        self._frames, self._time_us = self._frames + 1, time_us
        if not particles:
            return []
        self._close_old_tracks()
        looks, before = np.array(list(map(self._look, particles))), self._looks
        experience, view = self._experience, (shape[1] * self._pixel_m, shape[0] * self._pixel_m)
        velocities, usual = experience.expect(looks)
        odds, in_view = link_odds(
            before, self._velocities, looks, velocities, usual, experience.spreads, period_s, view
        )
        chances = among_rivals(odds[CLEAN] + odds[ROUGH])
        follow(before, looks, odds, chances, experience.flutter_m_s, velocities)

        tracks = [
            _Track(Link(frame * MOST_PARTICLES + index), time_us, time_us)
            for index in range(len(looks))
        ]
        clean = []
        for row, column, chance in _surest_first(chances):
            last, began_us, seen_us = self._tracks[row]
            link = Link(last.track, last.step + 1, math.log(chance / (1 - chance)))
            if odds[CLEAN, row, column] > odds[ROUGH, row, column]:
                seconds = (time_us - seen_us) / SECOND_US
                drift, fall = (
                    (looks.item(column, i) - before.item(row, i)) / seconds
                    for i in (LOOK.x, LOOK.y)
                )
                link, looks[column, LOOK.fall] = Link(*link[:3], drift, fall), fall
                clean.append((row, column))
            tracks[column], in_view[row] = _Track(link, began_us, time_us), 0
        experience.learn(before, looks, velocities, np.array(clean, np.int64).reshape(-1, 2))

        # A track that should be in view may be behind another particle, and come out again.
        self._keep(np.flatnonzero(in_view > 0.2).tolist())
        self._tracks += tracks
        self._looks = np.concatenate((self._looks, looks))
        self._velocities = np.concatenate((self._velocities, velocities))
        return [track.link for track in tracks]

    def _close_old_tracks(self) -> None:
        rows = [
            row
            for row, (_, began_us, seen_us) in enumerate(self._tracks)
            if 0 < self._time_us - seen_us <= LONGEST_LINK_US
            and self._time_us - began_us < LONGEST_TRACK_US
        ]
        if len(rows) < len(self._tracks):
            self._keep(rows)

    def _keep(self, rows: list[int]) -> None:
        self._tracks = [self._tracks[row] for row in rows]
        self._looks, self._velocities = self._looks[rows], self._velocities[rows]

    def _look(self, particle: Particle) -> tuple[float, ...]:
        return (
            particle.centre_x * self._pixel_m,
            particle.centre_y * self._pixel_m,
            particle.max_dimension_px * self._pixel_m,
            math.log(particle.pixel_count),
            math.log(particle.brightness),
            math.log(particle.sharpness + 0.01),
            math.log(particle.pixel_count / particle.max_dimension_px**2),
            particle.smear_px,
            particle.flags & Flag.CUT.value,
            self._time_us,
            self._frames,
            math.nan,
        )


def _surest_first(chances: Floats) -> Iterator[tuple[int, int, float]]:
    """Track, sighting and chance of each link that is likelier than one of the two having none."""
    alone = 1 - np.maximum(chances.sum(axis=0), chances.sum(axis=1, keepdims=True))
    rows, columns = np.nonzero(chances > np.maximum(alone, 0.1))
    links = zip(chances[rows, columns].tolist(), rows.tolist(), columns.tolist(), strict=True)
    continued, placed = set(), set()
    for chance, row, column in sorted(links, reverse=True):
        if row not in continued and column not in placed:
            continued.add(row)
            placed.add(column)
            yield row, column, min(chance, SUREST)
