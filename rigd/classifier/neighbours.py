"""The k nearest neighbours vote, with each class given an equal say."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.features.table import Vectors
from rigd.records import Floats, Integers

QUERIES_AT_ONCE = 4096  # bounds the memory that their neighbours take


@dataclass(frozen=True, eq=False)
class Neighbours:
    points: NDArray[np.float32]  # examples × axes
    classes: Integers  # of each example, numbered from 0 without a gap
    k: int

    def scores(self, queries: Vectors) -> Floats:
        """Log likelihoods, queries × classes, before calibration."""
        return np.asarray(self.scores_by_k(queries, [self.k])[0])

    def scores_by_k(self, queries: Vectors, ks: list[int]) -> Floats:
        """The scores for several k up to this one's, from one search: ks × queries × classes."""
        search, copies = self._search
        votes = []
        for start in range(0, len(queries), QUERIES_AT_ONCE):
            rows = search.kneighbors(queries[start : start + QUERIES_AT_ONCE], None, False)
            ballots = copies.take(rows, axis=0)
            voters = copies.sum(axis=1).take(rows)
            nearer = (voters.cumsum(axis=1) - voters)[:, None]
            votes.append([((nearer < k) @ ballots)[:, 0] for k in ks])
        return vote_scores(np.concatenate(votes, axis=1), self.classes)

    @cached_property
    def _search(self) -> tuple[Any, Floats]:
        """scikit-learn's search over the distinct points, and each one's examples by class.

        Copies of a point vote together, so the order of the examples does not matter.
        The search is a KD-tree up to 15 axes.
        """
        from sklearn.neighbors import NearestNeighbors  # a second that only a kNN need spend

        distinct, which = np.unique(self.points, axis=0, return_inverse=True)
        copies = np.zeros((len(distinct), self.classes.max() + 1))
        np.add.at(copies, (which, self.classes), 1)
        enough = 1 + np.searchsorted(np.sort(copies.sum(axis=1)).cumsum(), self.k)  # for k votes
        search = NearestNeighbors(n_neighbors=min(int(enough), len(distinct)), leaf_size=40)
        return search.fit(distinct.astype(np.float64)), copies


def vote_scores(votes: NDArray[Any], classes: Integers) -> Floats:
    """Log likelihoods from the votes for each class (last axis) among examples of `classes`.

    A vote weighs less the commoner its class, and no class starts from nothing.

    >>> np.exp(vote_scores(np.array([2, 1]), np.array([0, 0, 1, 1])))
    array([5., 3.])
    """
    return np.asarray(np.log1p(votes / (np.bincount(classes) / len(classes))))
