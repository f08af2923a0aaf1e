"""A metric in which neighbours are near only if they are alike in what tells the classes apart."""

import math

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from rigd.classifier.neighbours import Truth
from rigd.features.table import Vectors

Matrix = NDArray[np.float64]

MOST_AXES = 6
PLENTY = 600  # examples; with fewer, the values that tell little by themselves are played down
WORK_LIMIT = 5e8  # examples squared times values: about a second's fitting


def learn_metric(points: Vectors, is_graupel: Truth, seed: int) -> Matrix:
    """The matrix (inputs × outputs) that projects standardised points."""
    weights = _separations(points, is_graupel) ** (6 / (1 + (len(points) / PLENTY) ** 2))
    each = int(math.sqrt(WORK_LIMIT / points.shape[1]) / 2)
    rng = np.random.default_rng(seed)
    classes = (np.flatnonzero(is_graupel), np.flatnonzero(~is_graupel))
    rows = np.concatenate([rng.permutation(own)[:each] for own in classes])
    return weights[:, None] * _axes_across_boundary(points[rows] * weights, is_graupel[rows])


def _separations(points: Vectors, is_graupel: Truth) -> Matrix:
    """How far each value alone sets the classes apart, as a share of the best."""
    graupel, snowflakes = points[is_graupel], points[~is_graupel]
    gap = np.abs(graupel.mean(axis=0) - snowflakes.mean(axis=0))
    # The gap's own term keeps a value that is constant within each class from drowning the rest.
    separation = gap / (np.sqrt(graupel.var(axis=0) + snowflakes.var(axis=0) + gap**2 / 16) + 1e-9)
    return np.asarray(separation / separation.max()) if separation.any() else np.ones_like(gap)


def _axes_across_boundary(points: Vectors, is_graupel: Truth) -> Matrix:
    """The directions in which a smooth boundary between the classes is crossed.

    They are the principal axes of the gradients of a support vector machine, each as long as its
    share of them. One axis serves a flat boundary, and a curved one brings in more.
    """
    gamma = 1 / (points.var(axis=0).sum() or 1)
    machine = SVC(gamma=gamma, class_weight="balanced").fit(points, is_graupel)
    near = machine.support_vectors_
    pull = rbf_kernel(near, gamma=gamma) * machine.dual_coef_
    gradients = pull @ near - pull.sum(axis=1, keepdims=True) * near
    _, strengths, axes = np.linalg.svd(gradients, full_matrices=False)
    return np.asarray(axes.T * strengths / (strengths[0] or 1))[:, :MOST_AXES]
