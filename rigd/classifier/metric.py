"""A metric in which the nearest neighbours are those that are alike in what tells the classes."""

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from rigd.classifier.neighbours import Truth
from rigd.features.table import Vectors


def learn_metric(points: Vectors, is_graupel: Truth, seed: int) -> NDArray[np.float64]:
    """The matrix (inputs × outputs) that projects standardised points."""
    line = LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000, random_state=seed)
    return np.asarray(line.fit(points, is_graupel).coef_.T)
