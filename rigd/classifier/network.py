"""A network with one tanh hidden layer (Araújo, Dias and Almeida, 1994)."""

from dataclasses import dataclass

import numpy as np

from rigd.features.table import Vectors
from rigd.records import Floats


@dataclass(frozen=True, eq=False)
class Network:
    hidden_weights: Floats  # axes × nodes
    hidden_bias: Floats
    output_weights: Floats  # nodes × classes
    output_bias: Floats

    def scores(self, queries: Vectors) -> Floats:
        """Log likelihoods, queries × classes, before calibration."""
        hidden = np.tanh(queries @ self.hidden_weights + self.hidden_bias)
        return np.asarray(hidden @ self.output_weights + self.output_bias)


def against_first(odds: Floats) -> Floats:
    """Two classes' columns, from the one output that gives the second's log odds."""
    return np.concatenate([np.zeros_like(odds), odds], axis=-1)
