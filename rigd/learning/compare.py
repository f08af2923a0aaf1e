"""Tables 2 to 5 of Nurzyńska et al. (2012), for any labelled crops."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigd.classes import LABELS
from rigd.classifier.fitting import fit, fit_projection, principal_axes, splits
from rigd.classifier.model import probabilities
from rigd.classifier.neighbours import vote_scores
from rigd.classifier.recipe import Recipe
from rigd.errors import RigdError
from rigd.features.table import Vectors
from rigd.learning import training
from rigd.learning.examples import Examples
from rigd.learning.progress import Progress, unwatched
from rigd.learning.scores import Score, score
from rigd.learning.validation import folds_of
from rigd.records import Floats, Integers

PCA_SHARES = (0.99, 0.95, 0.9)
MOST_EXAMPLES = 30_000
PAIRED_WHEN_SLOW = 5  # of the best descriptors, where each trial is a training of its own
QUERIES_AT_ONCE = 128


class Trial(NamedTuple):
    names: tuple[str, ...]
    pca_share: float | None = None


class _Results:
    """What the folds have found so far, by trial."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        shape = len(examples.items), len(LABELS)
        self.chances: dict[Trial, Floats] = defaultdict(lambda: np.zeros(shape))
        self.lengths: dict[Trial, list[int]] = defaultdict(list)

    def row(self, trial: Trial, table: str | None = None) -> Score:
        kind = "pca" if trial.pca_share else "pair" if len(trial.names) > 1 else "single"
        return {
            "table": table or kind,
            "features": "+".join(trial.names),
            "pca": trial.pca_share,
            "length": round(float(np.median(self.lengths[trial]))),
        } | score(self.examples.truth, self.chances[trial], self.examples.blocks)


def compare(examples: Examples, recipe: Recipe, progress: Progress = unwatched) -> list[Score]:
    """Rows for the default recipe, then for these descriptors alone, in pairs and after PCA.

    All share the same folds. Within a table, the best balanced accuracy comes first.
    """
    if len(examples.items) > MOST_EXAMPLES:
        raise RigdError(f"compare takes up to {MOST_EXAMPLES:,} crops: use a sample of them")
    examples.check_enough_to_learn()
    vectors = {
        name: examples.described([name], examples.pixel_mm)
        for name in progress(recipe.descriptors, "Describing")
    }
    recipe, results = replace(recipe, learn_metric=False), _Results(examples)
    if recipe.classifier == "knn" and recipe.k:
        _by_shared_distances(results, vectors, recipe, recipe.k, progress)
    else:
        _by_training_each(results, vectors, recipe, progress)
    rows = {trial: results.row(trial) for trial in results.chances}

    def rank(trial: Trial) -> tuple[object, ...]:
        merit = rows[Trial(trial.names)]["balanced_accuracy"]
        return bool(trial.pca_share), len(trial.names), -merit, trial.names

    return [_default_row(examples), *(rows[trial] for trial in sorted(rows, key=rank))]


def _default_row(examples: Examples) -> Score:
    trial, results = Trial(Recipe().descriptors), _Results(examples)
    trained = training.train(examples, Recipe())
    results.chances[trial] = trained.chances
    results.lengths[trial].append(len(trained.model.centre))
    return results.row(trial, "default")


def _by_shared_distances(
    results: _Results, vectors: Mapping[str, Vectors], recipe: Recipe, k: int, progress: Progress
) -> None:
    """A pair's squared distance is the sum of its two descriptors', so those are found once."""
    truth = results.examples.truth
    present, classes = np.unique(truth, return_inverse=True)
    pairs = [Trial(names) for names in itertools.combinations(vectors, 2)]
    for train, test in progress(splits(folds_of(results.examples), truth), "Comparing"):
        vote = partial(_vote, classes=classes[train], k=min(k, max(1, len(train) // 2)))
        spaces = {
            trial: (_distance_terms(points[train]), points)
            for name in vectors
            for trial, points in _spaces(name, vectors[name], train, truth, recipe)
        }
        for trial in (*spaces, *pairs):
            parts = [trial] if trial in spaces else [Trial((name,)) for name in trial.names]
            results.lengths[trial].append(sum(spaces[part][1].shape[1] for part in parts))
        for rows in np.array_split(test, 1 + len(test) // QUERIES_AT_ONCE):
            alone = {}
            for trial, (terms, points) in spaces.items():
                distances = np.insert(points[rows], 0, 1, axis=1).astype(np.float32) @ terms
                results.chances[trial][np.ix_(rows, present)] = vote(distances)
                if not trial.pca_share:
                    alone[trial.names[0]] = distances
            for pair in pairs:
                one, other = (alone[name] for name in pair.names)
                results.chances[pair][np.ix_(rows, present)] = vote(one + other)


def _distance_terms(points: Vectors) -> NDArray[np.float32]:
    """(1, query) times these is its squared distance to each point, less its own square."""
    return np.vstack([np.square(points).sum(axis=1), -2 * points.T], dtype=np.float32)


def _vote(distances: NDArray[np.float32], classes: Integers, k: int) -> Floats:
    """Probabilities, queries × classes, by the k nearest and any that tie for the last place."""
    reach = np.partition(distances, k - 1, axis=1)[:, [k - 1]]
    ballots = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    return probabilities(vote_scores((distances <= reach) @ ballots, classes))


def _spaces(
    name: str, vectors: Vectors, train: NDArray[np.intp], truth: Integers, recipe: Recipe
) -> Iterator[tuple[Trial, Vectors]]:
    """All the examples' points, before and after each PCA, fitted to the training rows alone."""
    recipe = replace(recipe, descriptors=(name,))
    centre, projection = fit_projection(vectors[train], truth[train], recipe)
    points = (vectors - centre) @ projection
    if recipe.standardise:
        points /= np.sqrt(points.shape[1])  # so that each of a pair has an equal say
    yield Trial((name,)), points
    for share, axes in zip(PCA_SHARES, principal_axes(points[train], [*PCA_SHARES]), strict=True):
        yield Trial((name,), share), points @ axes


def _by_training_each(
    results: _Results, vectors: Mapping[str, Vectors], recipe: Recipe, progress: Progress
) -> None:
    examples, truth = results.examples, results.examples.truth
    folds = folds_of(examples)
    # Inner folds would only calibrate a network, which changes none of its labels.
    inner = folds if recipe.classifier == "knn" else np.zeros_like(folds)

    def run(trials: Sequence[Trial], doing: str) -> None:
        for trial in progress(trials, doing):
            joined = np.hstack([vectors[name] for name in trial.names])
            chosen = replace(recipe, descriptors=trial.names, pca_share=trial.pca_share)
            for train, test in splits(folds, truth):
                model = fit(joined[train], truth[train], chosen, examples.pixel_mm, inner[train])
                results.chances[trial][test] = model.chances(joined[test])
                results.lengths[trial].append(model.projection.shape[1])

    run([Trial((name,), share) for name in vectors for share in (None, *PCA_SHARES)], "Comparing")
    best = sorted(vectors, key=lambda name: -results.row(Trial((name,)))["balanced_accuracy"])
    run([Trial(names) for names in itertools.combinations(best[:PAIRED_WHEN_SLOW], 2)], "Pairing")
