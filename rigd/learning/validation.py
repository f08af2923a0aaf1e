"""Cross-validation: every example is judged by a model that saw nothing of its block."""

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from rigd.classifier.fitting import Folds, fit, splits
from rigd.classifier.neighbours import Scores
from rigd.classifier.recipe import Recipe
from rigd.errors import RigdError
from rigd.features.table import Vectors
from rigd.learning.examples import Examples
from rigd.learning.progress import Progress, unwatched

FOLDS = 5


def folds_of(examples: Examples) -> Folds:
    """Whole blocks, dealt so that the folds hold the classes in like shares."""
    examples.check_enough_to_learn()
    blocks, is_graupel = examples.blocks, examples.is_graupel
    folds = np.zeros(len(blocks), np.intp)
    if (count := min(FOLDS, blocks.max() + 1)) > 1:
        dealt = StratifiedGroupKFold(count).split(blocks, is_graupel, blocks)
        for number, (_, test) in enumerate(dealt):
            folds[test] = number
    if min(len(set(folds[is_graupel])), len(set(folds[~is_graupel]))) < 2:
        raise RigdError(
            f"one class in {examples.source} is all copies or close neighbours, so nothing could"
            " test it: label more particles, from other times"
        )
    return folds


def cross_validate(
    examples: Examples, vectors: Vectors, recipe: Recipe, progress: Progress = unwatched
) -> Scores:
    """The probability of graupel for each. Scaling, PCA, metric and k are fitted in each fold."""
    folds, is_graupel = folds_of(examples), examples.is_graupel
    chances = np.empty(len(folds))
    for train, test in progress(splits(folds, is_graupel), "Cross-validating"):
        model = fit(vectors[train], is_graupel[train], recipe, examples.pixel_mm, folds[train])
        chances[test] = model.graupel_probability(vectors[test])
    return chances
