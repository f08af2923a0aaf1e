"""The k nearest neighbours vote, with each class given an equal say."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rigd.compiled import compiled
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
    reach = np.partition(distances, k - 1, axis=1)[:, k - 1].copy()
    return _log_odds_within(np.ascontiguousarray(distances), reach, is_graupel)


@compiled
def _log_odds_within(distances: Distances, reach: Distances, is_graupel: Truth) -> Scores:
    queries, examples = distances.shape
    graupel_share = is_graupel.sum() / examples
    log_odds = np.empty(queries)
    for query in range(queries):
        voters = graupel = np.int32(0)
        for example in range(examples):
            votes = distances[query, example] <= reach[query]
            voters = np.int32(voters + votes)
            graupel = np.int32(graupel + (votes & is_graupel[example]))
        for_snowflake = (voters - graupel) / (1 - graupel_share) + 1
        log_odds[query] = math.log((graupel / graupel_share + 1) / for_snowflake)
    return log_odds
