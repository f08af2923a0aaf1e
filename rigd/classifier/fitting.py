"""From described examples and a recipe to a model."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.model_selection import PredefinedSplit
from sklearn.utils.class_weight import compute_sample_weight

from rigd.classes import LABELS
from rigd.classifier.backpropagation import backpropagate
from rigd.classifier.metric import learn_metric
from rigd.classifier.model import Model
from rigd.classifier.neighbours import Neighbours
from rigd.classifier.network import Network, against_first
from rigd.classifier.recipe import Recipe
from rigd.errors import RigdError
from rigd.features.table import HISTOGRAMS, Vectors, length
from rigd.records import Floats, Integers

Folds = NDArray[np.intp]  # for each example, the number of the fold that it is tested in

K_CHOICES = (3, 5, 7, 11, *range(15, 96, 10))
CALIBRATIONS = np.geomspace(0.05, 4, 60)
TRIALS_PER_FOLD = 500  # enough to choose k and the calibration by


def fit(
    vectors: Vectors, truth: Integers, recipe: Recipe, pixel_mm: float, folds: Folds | None = None
) -> Model:
    """Fit a model to `describe(cutouts, recipe.descriptors)` and each one's place in LABELS.

    k and the calibration are chosen by trials across `folds`, which should keep related
    examples together. Without them, the examples are taken to be independent.
    """
    present, classes = np.unique(truth, return_inverse=True)
    if folds is None:
        folds = np.argsort(np.argsort(classes, kind="stable")) % 5
    centre, projection = fit_projection(vectors, classes, recipe)
    fit_classifier = _fit_neighbours if recipe.classifier == "knn" else _fit_network
    classifier, factor = fit_classifier((vectors - centre) @ projection, classes, recipe, folds)
    labels, card = tuple(LABELS[index] for index in present), {"recipe": asdict(recipe)}
    return Model(labels, recipe.descriptors, pixel_mm, centre, projection, classifier, factor, card)


def fit_projection(vectors: Vectors, classes: Integers, recipe: Recipe) -> tuple[Floats, Floats]:
    """The centre and the matrix that take vectors to the classifier's axes."""
    centre = np.median(vectors, axis=0)  # not dragged by outliers, so distances keep their digits
    spread = _spread(vectors, recipe.descriptors) if recipe.standardise else np.ones_like(centre)
    points, projection = (vectors - centre) / spread, np.diag(1 / spread)
    if recipe.pca_share is not None:
        (axes,) = principal_axes(points, [recipe.pca_share])
        points, projection = points @ axes, projection @ axes
    if recipe.learn_metric:
        projection = projection @ learn_metric(points, classes, recipe.seed)
    return centre, projection


def principal_axes(points: Vectors, shares: list[float]) -> list[Floats]:
    """For each share, the fewest axes (as columns) that hold that much of the variance."""
    if not np.ptp(points, axis=0).any():
        return [np.eye(points.shape[1], 1) for _ in shares]
    pca = PCA(svd_solver="covariance_eigh" if len(points) > points.shape[1] else "full").fit(points)
    counts = np.searchsorted(np.cumsum(pca.explained_variance_ratio_), shares) + 1
    return [pca.components_[:count].T for count in counts]


def splits(folds: Folds, classes: Integers) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """The (training, test) rows of each fold that leaves every class to learn from."""
    pairs = PredefinedSplit(folds).split()
    return [(train, test) for train, test in pairs if set(classes[train]) == set(classes)]


def _spread(vectors: Vectors, descriptors: tuple[str, ...]) -> Floats:
    """Divisors that give each descriptor an equal share of a variance of 1 a value."""
    lengths = [length(name) for name in descriptors]
    variances = np.split(vectors.var(axis=0), np.cumsum(lengths)[:-1])
    spreads = []
    for name, variance in zip(descriptors, variances, strict=True):
        if name in HISTOGRAMS:
            variance[:] = variance.mean()
        varies = variance > 1e-18  # any less is rounding
        spreads.append(np.sqrt(np.where(varies, variance, 1) * len(variance) / np.mean(lengths)))
    return np.concatenate(spreads)


def _fit_neighbours(
    points: Vectors, classes: Integers, recipe: Recipe, folds: Folds
) -> tuple[Neighbours, float]:
    if recipe.k is not None and recipe.k >= len(points):
        raise RigdError(
            f"k = {recipe.k} is too many for {len(points)} training examples:"
            " give a smaller --k, or label more"
        )
    choices = [recipe.k] if recipe.k else _sensible_ks(classes)
    examples = points.astype(np.float32)
    trials, truth = [], []
    for train, test in splits(folds, classes):
        tried = test[:: -(-len(test) // TRIALS_PER_FOLD)]
        neighbours = Neighbours(examples[train], classes[train], max(choices))
        trials.append(neighbours.scores_by_k(points[tried], choices))
        truth.append(classes[tried])
    if not trials:
        return Neighbours(examples, classes, choices[0]), 1
    results = [_calibrate(scores, np.concatenate(truth)) for scores in np.hstack(trials)]
    (_, calibration), k = min(zip(results, choices, strict=True))
    return Neighbours(examples, classes, k), calibration


def _sensible_ks(classes: Integers) -> list[int]:
    """Trials on a few hundred examples are too noisy to be trusted with every k.

    Past half the rarest class, neighbours come from across the boundary. Far below, votes are luck.
    """
    most = max(np.bincount(classes).min() / 2, K_CHOICES[0])
    return [k for k in K_CHOICES if min(most / 2, 15) <= k <= most]


def _fit_network(
    points: Vectors, classes: Integers, recipe: Recipe, folds: Folds
) -> tuple[Network, float]:
    def trained(rows: NDArray[np.intp]) -> Network:
        size = np.sqrt(points[rows].var(axis=0).mean()) or 1  # the gains suit inputs of about 1
        net = backpropagate(points[rows] / size, classes[rows], recipe.hidden_nodes, recipe.seed)
        (hidden, output), (hidden_bias, output_bias) = net.coefs_, net.intercepts_
        if net.n_outputs_ == 1:
            output, output_bias = against_first(output), against_first(output_bias)
        return Network(hidden / size, hidden_bias, output, output_bias)

    network = trained(np.arange(len(points)))
    if not (trials := splits(folds, classes)):
        return network, 1
    scores = np.concatenate([trained(train).scores(points[test]) for train, test in trials])
    truth = np.concatenate([classes[test] for _, test in trials])
    return network, _calibrate(scores, truth)[1]


def _calibrate(scores: Floats, classes: Integers) -> tuple[float, float]:
    """The least log loss that a factor on the scores reaches, and that factor.

    As in Platt's method, the targets stop short of certainty, so that a few trials without a
    mistake do not make a model sure of itself.
    """
    doubt = 1 / (len(classes) + 2)
    beside_truth = scores.T - scores[range(len(classes)), classes]
    right = 1 / sum(np.exp(np.outer(CALIBRATIONS, gap).clip(max=50)) for gap in beside_truth)
    right = np.clip(right, 1e-9, 1 - 1e-9)
    losses = -((1 - doubt) * np.log(right) + doubt * np.log1p(-right))
    loss = np.average(losses, axis=1, weights=compute_sample_weight("balanced", classes))
    return float(loss.min()), float(CALIBRATIONS[loss.argmin()])
