"""What the latest sightings have taught the tracker: how such particles move, and how they vary.

Each sighting is remembered with its velocity as linking left it. For one with no link, that is
whatever speeds would have kept it out of the frame before, so rain that is never seen twice
teaches that it is fast. This is expectation-maximisation, one frame at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
from rigd.records import Floats, Integers
from rigd.vision.looks import LOOK, SPOILT_SPREADS, kinship, likeness
from rigd.vision.velocity import BINS, Histograms, any_precipitation


class Learning(NamedTuple):
    remembered: int = 128  # whole sightings
    wind_sightings: int = 40  # the wind is the drift of about this many
    prior_sightings: float = 0.3  # the weight of what is known before any
    # Between two sightings of one particle: of the logarithms of area, brightness and sharpness,
    # and of the speed in m/s. Each follows the rig's own snow between its least and its most.
    first_changes: tuple[float, ...] = 0.06, 0.04, 0.05, 0.04
    least_changes: tuple[float, ...] = 0.02, 0.015, 0.02, 0.02
    most_changes: tuple[float, ...] = 0.25, 0.1, 0.1, 0.5


LEARNING = Learning()


class Experience:
    def __init__(self) -> None:
        self._prior = any_precipitation()
        self._looks, self._falls = (
            np.empty((LEARNING.remembered, len(LOOK))),
            np.empty((LEARNING.remembered, BINS), np.float32),
        )
        self._count = 0
        self._wind = np.zeros(BINS, np.float32)
        self._changes = np.array(LEARNING.first_changes)

    @property
    def spreads(self) -> tuple[float, float, float]:
        """Of area, brightness and sharpness, between two sightings of one particle."""
        area, brightness, sharpness, _ = self._changes.tolist()
        return area, brightness, sharpness

    @property
    def flutter_m_s(self) -> float:
        """How much a particle's velocity changes from one frame to the next."""
        return float(self._changes[-1])

    def expect(self, looks: Floats) -> tuple[Histograms, Floats]:
        """Each look's velocity (n, 2, BINS), and its density among all (n, 2), whole and cut."""
        known, falls = self._looks[: self._count], self._falls[: self._count]
        kinships, usual = _compare(looks, known, self.spreads)
        velocities = np.empty((len(looks), 2, BINS), np.float32)
        velocities[:, 0] = self._wind + 2 * self._prior[0]
        velocities[:, 1] = kinships @ falls + LEARNING.prior_sightings * self._prior[1]
        velocities /= velocities.sum(axis=2, keepdims=True)
        return velocities, usual

    def learn(self, tracks: Floats, looks: Floats, velocities: Histograms, clean: Integers) -> None:
        """From a frame's sightings, and its clean links (n, 2): rows of `tracks` and `looks`."""
        memory = self._looks, self._falls, self._wind
        self._count = _remember(looks, velocities, *memory, self._count)
        _follow_changes(self._changes, tracks, looks, clean)


@compiled
def _compare(
    looks: Floats, known: Floats, spreads: tuple[float, float, float]
) -> tuple[NDArray[np.float32], Floats]:
    """Each look's kinship with each known one, and its mean likeness to them, whole and cut."""
    kinships, usual = np.empty((len(looks), len(known)), np.float32), np.zeros((len(looks), 2))
    for index in range(len(looks)):
        for row in range(len(known)):
            look, other = looks[index], known[row]
            kinships[index, row] = kinship(look, other)
            usual[index, 0] += likeness(look, other, spreads, True) / len(known)
            usual[index, 1] += likeness(look, other, SPOILT_SPREADS, False) / len(known)
    return kinships, usual


@compiled
def _remember(
    looks: Floats,
    velocities: Histograms,
    known: Floats,
    falls: Histograms,
    wind: Histograms,
    count: int,
) -> int:
    """Write the whole sightings over the oldest, and count them."""
    for index in range(len(looks)):
        if looks[index, LOOK.cut]:
            continue
        for column in range(looks.shape[1]):
            known[count % LEARNING.remembered, column] = looks[index, column]
        for speed in range(BINS):
            falls[count % LEARNING.remembered, speed] = velocities[index, 1, speed]
            wind[speed] += velocities[index, 0, speed] - wind[speed] / np.float32(
                LEARNING.wind_sightings
            )
        count += 1
    return count


@compiled
def _follow_changes(spreads: Floats, tracks: Floats, looks: Floats, clean: Integers) -> None:
    """Step each spread towards that of the t distribution whose median change is the one seen."""
    for link in range(len(clean)):
        for place, column in enumerate((LOOK.area, LOOK.brightness, LOOK.sharpness, LOOK.fall)):
            change = abs(looks[clean[link, 1], column] - tracks[clean[link, 0], column])
            if not np.isnan(change):
                spread = spreads[place] * (1.02 if change > 0.765 * spreads[place] else 1 / 1.02)
                spreads[place] = min(
                    max(spread, LEARNING.least_changes[place]), LEARNING.most_changes[place]
                )
