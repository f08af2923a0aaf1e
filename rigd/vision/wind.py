"""The sideways drift that particles share, in m/s, and how much they differ in it."""

from collections.abc import Sequence

import numpy as np

from rigd.compiled import compiled
from rigd.times import SECOND_US
from rigd.vision.link_odds import Floats, X, Y

UNKNOWN_SPREAD, SURVEYED_SPREAD, LEAST_SPREAD = 0.8, 0.1, 0.02
MEMORY_S = 20
STRONGEST, BIN = 4.0, 0.02
SURVEY_EVERY = 4  # frames
FADING = 0.9  # from one survey to the next


class Wind:
    def __init__(self) -> None:
        self.speed, self.spread = 0.0, UNKNOWN_SPREAD
        self._evidence, self._learnt_us = 0, 0
        self._votes, self._frames = np.zeros(round(2 * STRONGEST / BIN)), 0

    def learn(self, drifts: Sequence[float], time_us: int) -> None:
        """From the links that were made."""
        if abs(time_us - self._learnt_us) > MEMORY_S * SECOND_US:
            self.speed, self.spread, self._evidence = 0.0, UNKNOWN_SPREAD, 0
        for drift in drifts:
            self._evidence, self._learnt_us = min(self._evidence + 1, 30), time_us
            weight = 1 / (self._evidence + 2)
            surprise = min(max(drift - self.speed, -3 * self.spread), 3 * self.spread)
            self.speed += weight * surprise
            self.spread += weight * (max(abs(surprise), LEAST_SPREAD) - self.spread)

    def survey(self, tracks: Floats, motions: Floats, sightings: Floats) -> None:
        """From every pair, linked or not: among look-alikes, false links confirm a false wind."""
        _vote(self._votes, tracks, motions, sightings)
        self._frames += 1
        if self._frames % SURVEY_EVERY:
            return
        near = np.convolve(self._votes, np.ones(3), "same")
        around = np.convolve(self._votes, np.full(41, 3 / 41), "same")
        excess = (near - around) / np.sqrt(around + 1)
        peak = int(excess.argmax())
        if excess[peak] > 4 and near[peak] > 1.5 * around[peak]:
            self.speed = (peak + 0.5) * BIN - STRONGEST
            self.spread = min(self.spread, SURVEYED_SPREAD)
        self._votes *= FADING


@compiled
def _vote(votes: Floats, tracks: Floats, motions: Floats, sightings: Floats) -> None:
    for row in range(len(tracks)):
        _, _, seconds, frames = motions[row]
        for seen in sightings:
            drift = (seen[X] - tracks[row, X]) / seconds
            if frames == 1 and seen[Y] > tracks[row, Y] and abs(drift) < STRONGEST - BIN:
                votes[int((drift + STRONGEST) / BIN)] += 1
