"""A metric in which neighbours are near only if they are alike in what tells the classes apart."""

import itertools
import math

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from rigd.features.table import Vectors
from rigd.records import Floats, Integers

MOST_AXES = 6
PLENTY = 600  # examples; with fewer, the values that tell little by themselves are played down
WORK_LIMIT = 5e8  # examples squared times values: about a second's fitting


def learn_metric(points: Vectors, classes: Integers, seed: int) -> Floats:
    """The matrix (inputs × axes) that projects standardised points.

    Its axes are the principal directions in which the boundaries between the classes are crossed,
    each as long as its share of the crossings. One serves a flat boundary; a curved one needs more.
    """
    each = int(math.sqrt(WORK_LIMIT / points.shape[1]) / 2)
    rng = np.random.default_rng(seed)
    groups = [rng.permutation(points[classes == own]) for own in np.unique(classes)[::-1]]
    pairs = list(itertools.combinations(groups, 2))
    separations = np.max([_separations(*pair) for pair in pairs], axis=0)
    weights = separations ** (6 / (1 + (len(points) / PLENTY) ** 2))
    gradients = [_gradients(one[:each] * weights, other[:each] * weights) for one, other in pairs]
    _, strengths, axes = np.linalg.svd(np.vstack(gradients), full_matrices=False)
    return np.asarray(weights[:, None] * axes.T * strengths / (strengths[0] or 1))[:, :MOST_AXES]


def _separations(one: Vectors, other: Vectors) -> Floats:
    """How far each value alone sets two classes apart, as a share of the best."""
    gap = np.abs(one.mean(axis=0) - other.mean(axis=0))
    # The gap's own term keeps a value that is constant within each class from drowning the rest.
    separation = gap / (np.sqrt(one.var(axis=0) + other.var(axis=0) + gap**2 / 16) + 1e-9)
    return np.asarray(separation / separation.max()) if separation.any() else np.ones_like(gap)


def _gradients(one: Vectors, other: Vectors) -> Floats:
    """The slope of a support vector machine between two classes, at each of its support vectors."""
    points = np.vstack([one, other])
    gamma = 1 / (points.var(axis=0).sum() or 1)
    machine = SVC(gamma=gamma, class_weight="balanced")
    machine.fit(points, np.arange(len(points)) < len(one))
    near = machine.support_vectors_
    pull = rbf_kernel(near, gamma=gamma) * machine.dual_coef_
    return np.asarray(pull @ near - pull.sum(axis=1, keepdims=True) * near)
