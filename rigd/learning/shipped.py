"""Rebuild the shipped model from rendered particles: `python -m rigd.learning.shipped FILE`."""

from dataclasses import replace
from pathlib import Path
from warnings import catch_warnings

import numpy as np
import typer
from numpy.random import Generator
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import KDTree
from sklearn.neural_network import MLPClassifier

from rigd.classes import GRAUPEL, LABELS, RAINDROP, SNOWFLAKE
from rigd.classifier.metric import learn_metric
from rigd.classifier.model import Model, save_model
from rigd.classifier.neighbours import Neighbours
from rigd.classifier.network import Network
from rigd.features.outline import FLOORS
from rigd.features.stored import STORED
from rigd.features.table import Vectors, describe
from rigd.records import Floats, Integers
from rigd.simulation.specimens import PIXEL_MM, hard_specimens
from rigd.vision.isolate import isolate

BODIES = 15_000
LEAST_PIXELS = 6  # as the pipeline's default
K, METRIC_AXES = 75, 3
TOGETHER = 3  # neighbours that stand at one point
CALIBRATION = 1.15  # as trials on held-out rendered crops choose it: votes understate the odds
# Further axes, so that neighbours are alike in size and in blur. In standard deviations.
GIVEN = {"radius_px": 0.5, "edge_slope": 0.35}
SIZE_EXPONENTS = {SNOWFLAKE: 0, GRAUPEL: -0.75}
HIDDEN_NODES = 24
MISLABELLED = 0.003  # keeps the network short of certainty: real snow holds surprises
SIZE_CLASSES_PER_LOG = 4


def build(bodies: int = BODIES, seed: int = 0) -> Model:
    """A network tells drops from ice, and nearest neighbours tell the classes of ice apart."""
    return fitted(*rendered(bodies, seed), seed)


def rendered(bodies: int, seed: int) -> tuple[Vectors, Integers, Floats]:
    """Each crop's descriptors, place in LABELS and maximum dimension, as a camera's would be."""
    rows = [
        (describe([one.cutout], STORED)[0], LABELS.index(label), one.max_dimension_px)
        for label, image in hard_specimens(bodies, seed)
        if (one := isolate(image)) and one.pixel_count >= LEAST_PIXELS
    ]
    vectors, truth, sizes_px = map(np.array, zip(*rows, strict=True))
    return vectors, truth, sizes_px


def fitted(vectors: Vectors, truth: Integers, sizes_px: Floats, seed: int) -> Model:
    rng = np.random.default_rng(seed)
    centre, scaling = vectors.mean(axis=0), np.diag(1 / vectors.std(axis=0))
    points = (vectors - centre) @ scaling
    network = _network(points, truth, _even_weights(truth, sizes_px), rng)
    base = Model(LABELS, STORED, PIXEL_MM, centre, scaling, network, calibration=1)

    ice = np.flatnonzero(truth != LABELS.index(RAINDROP))
    ice = ice[rng.random(len(ice)) < _even_weights(truth[ice], sizes_px[ice])]
    present, classes = np.unique(truth[ice], return_inverse=True)
    # Shading changes with saturation, so ice is told apart by its outline alone.
    outline = np.eye(len(centre), len(FLOORS))
    metric = learn_metric(points[ice] @ outline, classes, seed)[:, :METRIC_AXES]
    given = np.transpose([[GIVEN[name] * (name == other) for other in FLOORS] for name in GIVEN])
    axes = outline @ np.hstack([metric, given])
    examples = points[ice] @ axes
    neighbours = Neighbours(_gathered(examples).astype(np.float32), classes, K)
    counts = dict(zip(LABELS, np.bincount(truth).tolist(), strict=True))
    first = examples[:30].round(3).tolist()  # by which a file that is out of date can be told
    card = {"trained_on": {"source": "rendered", **counts}, "first_examples": first}
    labels = tuple(LABELS[index] for index in present)
    model = Model(labels, STORED, PIXEL_MM, centre, scaling @ axes, neighbours, CALIBRATION, card)
    return replace(model, base=base, size_exponents=SIZE_EXPONENTS)


def _gathered(points: Vectors) -> Vectors:
    """Each moved to the middle of its nearest few. A search takes a third of the time then."""
    _, order, cells, _ = KDTree(points, TOGETHER).get_arrays()
    gathered = points.copy()
    for cell in cells[cells["is_leaf"] > 0]:
        rows = order[cell["idx_start"] : cell["idx_end"]]
        gathered[rows] = points[rows].mean(axis=0)
    return gathered


def _even_weights(truth: Integers, sizes_px: Floats) -> Floats:
    """Weights up to 1 that make the classes equally common at each size, where all occur.

    The model's likelihoods are then those of a picture given its size.
    """
    size_class = (SIZE_CLASSES_PER_LOG * np.log(sizes_px)).astype(np.int64)
    counts = np.zeros((size_class.max() + 1, truth.max() + 1))
    np.add.at(counts, (size_class, truth), 1)
    wanted = np.maximum(counts.min(axis=1), counts.max(axis=1) / 4)
    return np.asarray(np.minimum(wanted[size_class] / counts[size_class, truth], 1))


def _network(points: Vectors, truth: Integers, weights: Floats, rng: Generator) -> Network:
    by_lot = rng.integers(len(LABELS), size=len(truth))
    shown = np.where(rng.random(len(truth)) < MISLABELLED, by_lot, truth)
    net = MLPClassifier(
        (HIDDEN_NODES,), "tanh", solver="lbfgs", alpha=5, random_state=rng.integers(1 << 31)
    )
    with catch_warnings(action="ignore", category=ConvergenceWarning):  # further steps add nothing
        net.fit(points, shown, sample_weight=weights)
    return Network(net.coefs_[0], net.intercepts_[0], net.coefs_[1], net.intercepts_[1])


def main(file: Path, seed: int = 0) -> None:
    """Write the shipped model to FILE."""
    save_model(build(seed=seed), file)


if __name__ == "__main__":
    typer.run(main)
