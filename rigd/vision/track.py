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
from rigd.compiled import compiled
from rigd.records import LONGEST_LINK_US, LONGEST_TRACK_US, Floats, Integers, Particle
from rigd.times import SECOND_US
from rigd.vision.experience import Experience
from rigd.vision.link_odds import CLEAN, ROUGH, among_rivals, follow, link_odds
from rigd.vision.looks import FALL, LOOK, TIME, X, Y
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
        rows, columns = _surest_first(chances)
        clean = odds[CLEAN, rows, columns] > odds[ROUGH, rows, columns]
        moved = looks[columns] - before[rows]
        speeds = moved[:, (X, Y)] / moved[:, TIME, None] * SECOND_US
        for row, column, chance, speed, is_clean in zip(
            rows.tolist(),
            columns.tolist(),
            chances[rows, columns].tolist(),
            speeds.tolist(),
            clean.tolist(),
            strict=True,
        ):
            link, began_us, _ = self._tracks[row]
            chance = min(chance, SUREST)
            link = Link(
                link.track,
                link.step + 1,
                math.log(chance / (1 - chance)),
                *(speed if is_clean else ()),
            )
            tracks[column] = _Track(link, began_us, time_us)
        looks[columns[clean], FALL] = speeds[clean, 1]
        experience.learn(looks, velocities, before[rows[clean]], looks[columns[clean]])

        # A track that should be in view may be behind another particle, and come out again.
        in_view[rows] = 0
        hidden = np.flatnonzero(in_view > 0.2)
        self._tracks = tracks + [self._tracks[row] for row in hidden.tolist()]
        self._looks = np.concatenate((looks, before[hidden]))
        self._velocities = np.concatenate((velocities, self._velocities[hidden]))
        return [track.link for track in tracks]

    def _close_old_tracks(self) -> None:
        rows = [
            row
            for row, (_, began_us, seen_us) in enumerate(self._tracks)
            if 0 < self._time_us - seen_us <= LONGEST_LINK_US
            and self._time_us - began_us < LONGEST_TRACK_US
        ]
        if len(rows) < len(self._tracks):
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


@compiled
def _surest_first(chances: Floats) -> tuple[Integers, Integers]:
    """The track and sighting of each link that is likelier than one of the two having none."""
    is_new, has_left = 1 - chances.sum(axis=0), 1 - chances.sum(axis=1).reshape(-1, 1)
    rows, columns = np.nonzero(chances > np.maximum(np.minimum(is_new, has_left), 0.1))
    taken = np.zeros(len(rows), np.bool_)
    continued, placed = np.zeros(len(chances), np.bool_), np.zeros(chances.shape[1], np.bool_)
    for link in np.argsort(-chances.ravel()[rows * chances.shape[1] + columns]):
        if not (continued[rows[link]] or placed[columns[link]]):
            taken[link] = continued[rows[link]] = placed[columns[link]] = True
    return rows[taken], columns[taken]
