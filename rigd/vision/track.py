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
from scipy.optimize import linear_sum_assignment

from rigd.labels import Flag
from rigd.records import Particle
from rigd.times import SECOND_US
from rigd.vision.detect import MOST_PARTICLES
from rigd.vision.link_odds import link_odds

LONGEST_GAP_US = 150_000  # over more, nearly every particle has left the view
LONGEST_TRACK_US = 2 * SECOND_US
UNKNOWN_WIND_M_S = 0.8
LEAST_WIND_SPREAD_M_S = 0.06
WIND_MEMORY_S = 20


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
    velocity: tuple[float, float]  # m/s across and down; until it is seen twice, NaN and a guess


class Tracker:
    def __init__(self, pixel_mm: float) -> None:
        self._pixel_m = pixel_mm / 1000
        self._open: list[_Track] = []
        self._frames = 0
        self._wind = _Wind()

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
        # A track outlives one frame without it, as when it passes behind another particle.
        self._open = [
            track
            for track in self._open
            if 0 < time_us - track.seen_us <= LONGEST_GAP_US
            and time_us - track.began_us < LONGEST_TRACK_US
            and self._frames - track.seen_in <= 2
        ]
        looks = [self._look(particle) for particle in particles]
        matches = self._match(looks, time_us, shape) if looks and self._open else {}
        links, drifts = [], []
        for index, look in enumerate(looks):
            if index in matches:
                old = self._open[matches[index]]
                seconds = (time_us - old.seen_us) / SECOND_US
                velocity = (look[0] - old.look[0]) / seconds, (look[1] - old.look[1]) / seconds
                track = _Track(
                    old.number, old.step + 1, old.began_us, time_us, self._frames, look, velocity
                )
                self._open[matches[index]] = track
                whole = not (look[-1] or old.look[-1])  # a cut particle's centre is not its own
                links.append(Link(track.number, track.step, velocity[1] if whole else None))
                drifts.append(velocity[0])
            else:
                number, guess = frame * MOST_PARTICLES + index, (math.nan, expected_m_s[index])
                self._open.append(_Track(number, 0, time_us, time_us, self._frames, look, guess))
                links.append(Link(number, 0, None))
        self._wind.learn(drifts, time_us)
        return links

    def _look(self, particle: Particle) -> tuple[float, ...]:
        return (
            particle.centre_x * self._pixel_m,
            particle.centre_y * self._pixel_m,
            particle.max_dimension_px * self._pixel_m,
            math.log(particle.pixel_count),
            math.log(particle.brightness),
            math.log(particle.sharpness + 0.01),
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
        odds: NDArray[np.float64] = link_odds(
            np.array([track.look for track in self._open]),
            np.array(motions),
            np.array(looks),
            (shape[1] * self._pixel_m, shape[0] * self._pixel_m),
            (self._wind.speed, self._wind.spread),
        )
        tracks, particles = linear_sum_assignment(odds, maximize=True)
        worthwhile = odds[tracks, particles] > 0
        return dict(zip(particles[worthwhile].tolist(), tracks[worthwhile].tolist(), strict=True))


class _Wind:
    """The sideways drift that particles share, and how much they differ, from recent links."""

    def __init__(self) -> None:
        self.speed, self.spread = 0.0, UNKNOWN_WIND_M_S
        self._evidence, self._learnt_us = 0, 0

    def learn(self, drifts: Sequence[float], time_us: int) -> None:
        if abs(time_us - self._learnt_us) > WIND_MEMORY_S * SECOND_US:
            self.speed, self.spread, self._evidence = 0.0, UNKNOWN_WIND_M_S, 0
        for drift in drifts:
            self._evidence, self._learnt_us = min(self._evidence + 1, 30), time_us
            weight = 1 / (self._evidence + 2)
            surprise = min(max(drift - self.speed, -3 * self.spread), 3 * self.spread)
            self.speed += weight * surprise
            self.spread += weight * (max(abs(surprise), LEAST_WIND_SPREAD_M_S) - self.spread)
