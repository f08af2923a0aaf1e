"""What the latest sightings have taught the tracker: how such particles move, and how they vary.

Each sighting is remembered with its velocity as linking left it. For one with no link, that is
whatever speeds would have kept it out of the frame before, so rain that is never seen twice
teaches that it is fast. This is expectation-maximisation, one frame at a time.
"""

import numpy as np

from rigd.compiled import compiled
from rigd.records import Floats
from rigd.vision.looks import AREA, CUT, FALL, LOOK, SPOILT_SPREADS, kinship, likeness
from rigd.vision.velocity import BINS, Histograms, any_precipitation

REMEMBERED = 128  # whole sightings
WIND_SIGHTINGS = 40  # the wind is the drift of about this many
PRIOR_SIGHTINGS = 0.3  # the weight of what is known before any

# Between two sightings of one particle: of the logarithms of area, brightness and sharpness, and
# of the speed in m/s. Each follows the rig's own snow between its least and its most.
FIRST_CHANGES = 0.06, 0.04, 0.05, 0.04
LEAST_CHANGES = np.array([0.02, 0.015, 0.02, 0.02])
MOST_CHANGES = np.array([0.25, 0.1, 0.1, 0.5])


class Experience:
    def __init__(self) -> None:
        self._prior = any_precipitation()
        self._looks, self._falls = (
            np.empty((REMEMBERED, len(LOOK))),
            np.empty((REMEMBERED, BINS), np.float32),
        )
        self._count = 0
        self._wind = np.zeros(BINS, np.float32)
        self._changes = np.array(FIRST_CHANGES)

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
        known = self._looks[: self._count]
        return _expect(looks, known, self._falls, self._wind, self._prior, self.spreads)

    def learn(self, looks: Floats, velocities: Histograms, before: Floats, after: Floats) -> None:
        """From a frame's sightings, and from the two looks of each of its clean links."""
        memory = self._looks, self._falls, self._wind
        self._count = _remember(looks, velocities, *memory, self._count)
        _follow_changes(self._changes, before, after)


@compiled
def _expect(
    looks: Floats,
    known: Floats,
    falls: Histograms,
    wind: Histograms,
    prior: Histograms,
    spreads: tuple[float, float, float],
) -> tuple[Histograms, Floats]:
    expected, usual = np.empty((len(looks), 2, BINS), np.float32), np.zeros((len(looks), 2))
    drift = wind + 2 * prior[0]
    drift /= drift.sum()
    any_fall = falls[: len(known)].sum(axis=0) + 5 * prior[1]  # for a cut one, of unknown size
    for index, look in enumerate(looks):
        fall = any_fall if look[CUT] else np.float32(PRIOR_SIGHTINGS) * prior[1]
        for row, other in enumerate(known):
            usual[index, 0] += likeness(look, other, spreads, True) / len(known)
            usual[index, 1] += likeness(look, other, SPOILT_SPREADS, False) / len(known)
            weight = np.float32(0 if look[CUT] else kinship(look, other))
            if weight > 0.01:
                for speed in range(BINS):
                    fall[speed] += weight * falls[row, speed]
        scale = 1 / fall.sum()
        for speed in range(BINS):
            expected[index, 0, speed], expected[index, 1, speed] = drift[speed], scale * fall[speed]
    return expected, usual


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
    for index in np.flatnonzero(looks[:, CUT] == 0):
        known[count % REMEMBERED] = looks[index]
        for speed in range(BINS):
            falls[count % REMEMBERED, speed] = velocities[index, 1, speed]
            wind[speed] += velocities[index, 0, speed] - wind[speed] / np.float32(WIND_SIGHTINGS)
        count += 1
    return count


@compiled
def _follow_changes(spreads: Floats, before: Floats, after: Floats) -> None:
    """Step each spread towards that of the t distribution whose median change is the one seen."""
    for link in range(len(before)):
        for place, column in enumerate((AREA, AREA + 1, AREA + 2, FALL)):
            change = abs(after[link, column] - before[link, column])
            if not np.isnan(change):
                spread = spreads[place] * (1.02 if change > 0.765 * spreads[place] else 1 / 1.02)
                spreads[place] = min(max(spread, LEAST_CHANGES[place]), MOST_CHANGES[place])
