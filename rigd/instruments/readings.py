"""What another instrument measured, over intervals of time."""

from dataclasses import dataclass, field

import numpy as np

from rigd.records import Floats, Integers


@dataclass(frozen=True)
class Readings:
    """Means over intervals that are in order and do not overlap. Time between them is unknown."""

    start_us: Integers
    end_us: Integers
    values: Floats
    account: str  # what was read and how, in a line
    facts: dict[str, object] = field(default_factory=dict)  # the same, for `rigd inspect`

    @property
    def step_us(self) -> int:
        """The length of interval in which the readings cover most of their time."""
        lengths = np.sort(self.end_us - self.start_us)
        return int(lengths[np.searchsorted(np.cumsum(lengths), lengths.sum() / 2)])

    def means(self, edges_us: Integers, min_cover: float) -> Floats:
        """The mean between each two edges; NaN where less than `min_cover` of it is known."""
        knots = np.c_[self.start_us, self.end_us].ravel() - edges_us[0]

        def between_edges(amounts: Floats) -> Floats:
            running = np.r_[0, np.cumsum(amounts)]
            at_knots = np.c_[running[:-1], running[1:]].ravel()
            return np.asarray(np.diff(np.interp(edges_us - edges_us[0], knots, at_knots)))

        lengths = (self.end_us - self.start_us).astype(float)
        known = between_edges(lengths)
        enough = known >= min_cover * np.diff(edges_us) - 1
        return between_edges(lengths * self.values) / np.where(enough, known, np.nan)
