"""Training the 1994 paper's network: gradient descent with momentum, on random presentations."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from rigd.features.table import Vectors

FIRST_STAGE = 10_000  # presentations, after which gain and momentum are halved
GAIN, MOMENTUM = 0.3, 0.4
WEIGHT_DECAY = 0.01


def backpropagate(
    vectors: Vectors,
    classes: NDArray[Any],
    hidden_nodes: int,
    seed: int,
    presentations: int = 30_000,
    batch: int = 16,
) -> MLPClassifier:
    """A trained network for any number of classes, each of which is presented equally often."""
    _, index, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    chance = 1 / (sizes[index] * len(sizes))
    shown = np.random.default_rng(seed).choice(len(vectors), presentations, p=chance)
    network = MLPClassifier(
        (hidden_nodes,),
        activation="tanh",
        solver="sgd",
        alpha=WEIGHT_DECAY,
        batch_size=batch,
        nesterovs_momentum=False,
        max_iter=1,
        shuffle=False,
        warm_start=True,
        random_state=seed,
    )
    for stage, pace in zip(np.split(shown, [FIRST_STAGE]), (1, 0.5), strict=True):
        network.set_params(learning_rate_init=GAIN * pace, momentum=MOMENTUM * pace)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit(vectors[stage], classes[stage])  # one pass, by design
    return network
