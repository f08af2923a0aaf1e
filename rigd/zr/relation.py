"""Z = B R^β, with Z in mm⁶ m⁻³ and R in mm/h of water, and the averages that it is fitted to."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from rigd.records import Bools, Floats, Integers


class Relation(NamedTuple):
    """Z = b R^beta.

    >>> Relation(110, 2).rate_mm_h(np.array([440.0]))
    array([2.])
    """

    b: float
    beta: float

    def reflectivity(self, rate_mm_h: Floats) -> Floats:
        return self.b * rate_mm_h**self.beta

    def rate_mm_h(self, z: Floats) -> Floats:
        return (z / self.b) ** (1 / self.beta)


PUBLISHED = {
    "Fujiyoshi et al. 1990": Relation(427, 1.09),
    "Wolfe and Snider 2012": Relation(110, 2),
}


@dataclass(frozen=True)
class Pairs:
    """Positive averages over windows of one length, in order of time. Each has shape [window]."""

    z: Floats
    rate_mm_h: Floats
    event: Integers
    camera_mm_h: Floats | None = None  # where R is a gauge's: the camera's own measure of it
    rate_variance: Floats | None = None  # where R is the camera's: of log₁₀ R, by sampling

    def __len__(self) -> int:
        return len(self.z)

    def where(self, chosen: Bools) -> Self:
        known = {name: column for name, column in vars(self).items() if column is not None}
        return type(self)(**{name: column[chosen] for name, column in known.items()})

    def matching_total(self, beta: float) -> Relation:
        """The relation of exponent `beta` that gives R's total: B = [Σ Z^(1/β) / Σ R]^β."""
        return Relation(float((np.sum(self.z ** (1 / beta)) / self.rate_mm_h.sum()) ** beta), beta)
