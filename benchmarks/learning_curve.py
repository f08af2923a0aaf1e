"""What a number of labels buys: `rigd train`'s defaults on the real crops' published labels.

Each fold is scored by a model trained on a random sample of the other folds.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, report
from rigd.classes import LABELS
from rigd.classifier.fitting import splits
from rigd.classifier.model import load_model
from rigd.classifier.recipe import Recipe
from rigd.learning.examples import FEWEST_PER_CLASS, read_examples
from rigd.learning.scores import score
from rigd.learning.training import train
from rigd.learning.validation import folds_of

LABEL_COUNTS = (25, 50, 100, 200)
REPEATS = 5


def sample(rows, truth, count, rng):
    """Drawn again until `rigd train` would accept it."""
    while True:
        drawn = rng.permutation(rows)[:count]
        if np.bincount(truth[drawn], minlength=2).min() >= FEWEST_PER_CLASS:
            return drawn


def measure() -> Iterator[Figure]:
    if "RIGD_REAL_DATA" not in os.environ:
        yield Figure("Learning curve", "skipped: RIGD_REAL_DATA is not set")
        return
    examples = read_examples(Path(os.environ["RIGD_REAL_DATA"], "particles"), 0.1)
    truth, folds, rng = examples.truth, folds_of(examples), np.random.default_rng(0)

    def held_out(count):
        chances = np.empty((len(truth), len(LABELS)))
        for rest, test in splits(folds, truth):
            labelled = np.isin(np.arange(len(truth)), sample(rest, truth, count, rng))
            model = train(examples.chosen(labelled), Recipe()).model
            chances[test] = examples.chances_by(model)[test]
        return chances

    def figure(work, trials):
        scores = [score(truth, chances, examples.blocks) for chances in trials]
        found = 100 * np.array([(s["accuracy"], s["balanced_accuracy"]) for s in scores])
        plain, balanced = (f"{column.mean():.1f} ± {column.std():.1f}%" for column in found.T)
        return Figure(work, f"accuracy {plain}, balanced {balanced}")

    yield figure("Real crops, shipped model", [examples.chances_by(load_model())])
    for count in LABEL_COUNTS:
        yield figure(f"Real crops, {count} labels", [held_out(count) for _ in range(REPEATS)])


if __name__ == "__main__":
    report(measure())
