"""Link the sightings of one particle from frame to frame.

At 30 fps a particle moves a third of the frame or more between pictures, so the nearest neighbour
is seldom the same particle. Each possible link is weighed instead: how much likelier is it that
this track moved there and looks like that, than that it left and a new particle came?
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigd.classes import Flag
from rigd.records import LONGEST_TRACK_US, Particle
from rigd.times import SECOND_US
from rigd.vision.detect import MOST_PARTICLES
from rigd.vision.link_odds import CUT, LOOK, X, Y, link_odds
from rigd.vision.wind import Wind

LONGEST_GAP_US = 150_000  # over more, nearly every particle has left the view
STRANGERS_KEPT = 48
PACE_WEIGHT, PACE_FADING = 0.1, 0.01


class Link(NamedTuple):
    track: int
    step: int
    fall_speed_m_s: float | None


class _Track(NamedTuple):
    number: int
    step: int
    began_us: int
    seen_us: int
    seen_in: int  # counts the frames given to the tracker
    look: tuple[float, ...]  # as link_odds takes it
    velocity: tuple[float, float] = math.nan, math.nan  # m/s across and down


class Tracker:
    def __init__(self, pixel_mm: float) -> None:
        self._pixel_m = pixel_mm / 1000
        self._open: list[_Track] = []
        self._frames = 0
        self._wind = Wind()
        self._strangers = np.empty((STRANGERS_KEPT, len(LOOK)))  # the last particles to leave
        self._departures = 0
        self._pace = 1.0  # of recent tracks, as a share of their law's speed

    def link(
        self,
        particles: Sequence[Particle],
        expected_m_s: Sequence[float],
        frame: int,
        time_us: int,
        shape: tuple[int, ...],
    ) -> list[Link]:
        """A link for each particle. A new track is numbered after its frame and its place there."""
        self._frames += 1
        self._close_tracks(time_us)
        looks = list(map(self._look, particles, expected_m_s))
        matches = self._match(looks, time_us, shape) if looks and self._open else {}
        links, drifts = [], []
        for index, look in enumerate(looks):
            if index in matches:
                old = self._open[matches[index]]
                seconds = (time_us - old.seen_us) / SECOND_US
                velocity = (look[X] - old.look[X]) / seconds, (look[Y] - old.look[Y]) / seconds
                track = _Track(
                    old.number, old.step + 1, old.began_us, time_us, self._frames, look, velocity
                )
                self._open[matches[index]] = track
                whole = not (look[CUT] or old.look[CUT])  # a cut particle's centre is not its own
                links.append(Link(track.number, track.step, velocity[1] if whole else None))
                drifts.append(velocity[0])
                if track.step > 1:  # by now it is hardly ever a false link
                    self._pace += PACE_WEIGHT * (velocity[1] / expected_m_s[index] - self._pace)
            else:
                number = frame * MOST_PARTICLES + index
                self._open.append(_Track(number, 0, time_us, time_us, self._frames, look))
                links.append(Link(number, 0, None))
        self._wind.learn(drifts, time_us)
        return links

    def _close_tracks(self, time_us: int) -> None:
        """A track outlives one frame without it, as when it passes behind another particle."""
        tracks, self._open = self._open, []
        for track in tracks:
            if (
                0 < time_us - track.seen_us <= LONGEST_GAP_US
                and time_us - track.began_us < LONGEST_TRACK_US
                and self._frames - track.seen_in <= 2
            ):
                self._open.append(track)
            elif not track.look[CUT]:
                self._strangers[self._departures % STRANGERS_KEPT] = track.look
                self._departures += 1
                self._pace += PACE_FADING * (1 - self._pace)  # fast snow makes no long tracks

    def _look(self, particle: Particle, expected_m_s: float) -> tuple[float, ...]:
        trust = min(max(2 * self._pace, 0.05), 1)  # the law gives way to far slower snow
        return (
            particle.centre_x * self._pixel_m,
            particle.centre_y * self._pixel_m,
            particle.max_dimension_px * self._pixel_m,
            math.log(particle.pixel_count),
            math.log(particle.brightness),
            math.log(particle.sharpness + 0.01),
            expected_m_s * trust,
            particle.flags & Flag.CUT.value,
        )

    def _match(
        self, looks: list[tuple[float, ...]], time_us: int, shape: tuple[int, ...]
    ) -> dict[int, int]:
        """The index of the open track that each particle continues, where there is one."""
        motions = [
            (*track.velocity, (time_us - track.seen_us) / SECOND_US, self._frames - track.seen_in)
            for track in self._open
        ]
        before, now = np.array([track.look for track in self._open]), np.array(looks)
        since = np.array(motions)
        self._wind.survey(before, since, now)
        odds: NDArray[np.float64] = link_odds(
            before,
            since,
            now,
            self._strangers[: self._departures],
            (shape[1] * self._pixel_m, shape[0] * self._pixel_m),
            (self._wind.speed, self._wind.spread),
        )
        likely = np.flatnonzero(odds)
        matches: dict[int, int] = {}
        continued = set()
        for link in likely[np.argsort(-odds.ravel()[likely])].tolist():  # the surest first
            track, particle = divmod(link, len(looks))
            if particle not in matches and track not in continued:
                matches[particle] = track
                continued.add(track)
        return matches
