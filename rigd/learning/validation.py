"""Cross-validation: every example is scored by a model that saw nothing of its block."""

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from rigd.classes import LABELS
from rigd.classifier.fitting import Folds, fit, splits
from rigd.classifier.recipe import Recipe
from rigd.errors import RigdError
from rigd.features.table import Vectors
from rigd.learning.examples import Examples
from rigd.learning.progress import Progress, unwatched
from rigd.records import Floats

FOLDS = 5


def folds_of(examples: Examples) -> Folds:
    """Whole blocks, dealt so that the folds hold the classes in like shares."""
    examples.check_enough_to_learn()
    blocks, truth = examples.blocks, examples.truth
    folds = np.zeros(len(blocks), np.intp)
    if (count := min(FOLDS, blocks.max() + 1)) > 1:
        dealt = StratifiedGroupKFold(count).split(blocks, truth, blocks)
        for number, (_, test) in enumerate(dealt):
            folds[test] = number
    if min(len(set(folds[truth == own])) for own in set(truth)) < 2:
        raise RigdError(
            f"one class in {examples.source} is all copies or close neighbours, so nothing could"
            " test it: label more particles, from other times"
        )
    return folds


def cross_validate(
    examples: Examples, vectors: Vectors, recipe: Recipe, progress: Progress = unwatched
) -> Floats:
    """Probabilities, examples × LABELS. Scaling, PCA, metric and k are fitted in each fold."""
    folds, truth = folds_of(examples), examples.truth
    chances = np.empty((len(folds), len(LABELS)))
    for train, test in progress(splits(folds, truth), "Cross-validating"):
        model = fit(vectors[train], truth[train], recipe, examples.pixel_mm, folds[train])
        chances[test] = model.chances(vectors[test])
    return chances
