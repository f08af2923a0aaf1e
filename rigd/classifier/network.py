"""A network with one tanh hidden layer (Araújo, Dias and Almeida, 1994)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rigd.features.table import Vectors


@dataclass(frozen=True, eq=False)
class Network:
    hidden_weights: NDArray[np.float64]  # inputs × nodes
    hidden_bias: NDArray[np.float64]
    output_weights: NDArray[np.float64]
    output_bias: NDArray[np.float64]  # one value

    def log_odds(self, queries: Vectors) -> NDArray[np.float64]:
        """Of graupel, for each query."""
        hidden = np.tanh(queries @ self.hidden_weights + self.hidden_bias)
        return np.asarray(hidden @ self.output_weights + self.output_bias)
