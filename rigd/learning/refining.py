"""How much say a model of people's labels gets beside the shipped one."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.utils.class_weight import compute_sample_weight

from rigd.classifier.model import probabilities, refined
from rigd.records import Floats, Integers

HALF_SAY_AT = 15  # labels of the rarest class
MOST_BY_LOT = 0.7
SPREAD = 0.15  # σ of each weight about its usual value, before the labels speak


class Weights(NamedTuple):
    own: float
    base: float


ALONE = Weights(own=1, base=0)


def combined(own: Floats, base: Floats, known: Integers, weights: Weights) -> Floats:
    """Probabilities, examples × LABELS, from two models' and the classes that the first knows."""
    own, base = np.log(np.maximum([own, base], 1e-12))
    return probabilities(refined(base, known.tolist(), weights.own * own[:, known], weights.base))


def fit_weights(own: Floats, base: Floats, truth: Integers) -> Weights:
    """The likeliest weights, given held-out probabilities from both models.

    Few labels leave the shipped model nearly as it is. Many make the two equal partners, unless
    they show that one is the better guide. The two err alike, so the weights add up to about 1.
    Some share of the labels is taken to be given by lot. Otherwise careless labels would be read as
    the shipped model's mistakes, and take its say away.
    """
    known, counts = np.unique(truth, return_counts=True)
    share = counts.min() / (counts.min() + HALF_SAY_AT) / 2
    usual, evened = np.array([share, 1 - share]), compute_sample_weight("balanced", truth)

    def loss(unknowns: Floats) -> float:
        weights, by_lot = unknowns[:2], unknowns[2]
        right = combined(own, base, known, Weights(*weights))[range(len(truth)), truth]
        given = (1 - by_lot) * right + by_lot / len(known)
        return float(np.square((weights - usual) / SPREAD).sum() / 2 - evened @ np.log(given))

    best = minimize(loss, [*usual, 0], bounds=[(0.01, 2), (0, 2), (0, MOST_BY_LOT)])
    return Weights(*best.x[:2].round(3).tolist())
