"""The k nearest neighbours vote, with each class given an equal say."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rigd.features.table import Vectors

Truth = NDArray[np.bool_]  # True for graupel
Scores = NDArray[np.float64]  # one a particle
Distances = NDArray[np.float32]  # a row a query, a column an example

DISTANCES_AT_ONCE = 1 << 19  # few enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Neighbours:
    points: NDArray[np.float32]
    is_graupel: Truth
    k: int

    def log_odds(self, queries: Vectors) -> Scores:
        """Of graupel, for each query."""
        step = max(16, DISTANCES_AT_ONCE // len(self.points))
        parts = (queries[start : start + step] for start in range(0, len(queries), step))
        return np.concatenate([vote(self.distances(p), self.is_graupel, self.k) for p in parts])

    def distances(self, queries: Vectors) -> Distances:
        """Squared Euclidean distances, less each query's own square, which changes no order."""
        extended = np.ones((len(queries), len(self._terms)), np.float32)
        extended[:, :-1] = queries
        return extended @ self._terms

    @cached_property
    def _terms(self) -> NDArray[np.float32]:
        return np.vstack([-2 * self.points.T, np.square(self.points).sum(axis=1)]).copy("C")


def vote(distances: Distances, is_graupel: Truth, k: int) -> Scores:
    """Log odds of graupel among each row's k nearest.

    All that tie for the last place vote, so the order of the examples does not matter. A vote
    weighs less the commoner its class, and each class starts with half a vote.

    >>> np.exp(vote(np.float32([[1, 2, 3, 4]]), np.array([True, True, False, False]), k=3))
    array([1.66666667])
    """
    queries, examples = distances.shape
    reach = np.partition(distances, k - 1, axis=1)[:, k - 1, None]
    query, voter = np.divmod(np.flatnonzero(distances <= reach), examples)
    votes = np.bincount(2 * query + is_graupel[voter], minlength=2 * queries)
    graupel_share = np.count_nonzero(is_graupel) / examples
    for_graupel = votes[1::2] / graupel_share + 1
    for_snowflake = votes[::2] / (1 - graupel_share) + 1
    return np.asarray(np.log(for_graupel / for_snowflake))
