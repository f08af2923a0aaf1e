"""What training does to the model in service, on the real crops and their published labels."""

import itertools
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.figures import Figure, report
from rigd.classifier.model import load_model
from rigd.classifier.recipe import Recipe
from rigd.errors import RigdError
from rigd.learning.contest import contest
from rigd.learning.examples import read_examples
from rigd.learning.scores import score
from rigd.learning.training import train

LABEL_COUNTS = (20, 37, 60, 100, 144, 200)
QUEUES = {"random": 1, "both": 0.5, "least certain": 0}  # the share that is drawn at random
SEEDS = range(10)


class Trial(NamedTuple):
    """Gains over the shipped model in accuracy and balanced accuracy, on all the crops."""

    is_replaced: bool
    in_service: np.ndarray
    if_forced: np.ndarray


def queued(examples, count, random_share, rng):
    """What a person would label: some crops by lot, and the rest that the model doubts most."""
    drawn = rng.permutation(len(examples.items)) < count * random_share
    sureness = examples.chances_by(load_model()).max(axis=1) + rng.normal(0, 0.03, len(drawn))
    rows = np.argsort(np.argsort(np.where(drawn, -1, sureness))) < count
    items = [item._replace(is_random=lot) for item, lot in zip(examples.items, drawn, strict=True)]
    return replace(examples, items=items).chosen(rows)


def skill(examples, model):
    found = score(examples.truth, examples.chances_by(model), examples.blocks)
    return np.array([found["accuracy"], found["balanced_accuracy"]])


def trial(examples, count, random_share, seed):
    labelled, shipped = (
        queued(examples, count, random_share, np.random.default_rng(seed)),
        load_model(),
    )
    try:
        trained = train(labelled, Recipe())
    except RigdError:  # too few of one class
        return Trial(False, np.zeros(2), np.zeros(2))
    wins = contest(labelled, trained.chances, shipped).new_wins
    gain = skill(examples, trained.model) - skill(examples, shipped)
    return Trial(wins, gain * wins, gain)


def measure() -> Iterator[Figure]:
    if "RIGD_REAL_DATA" not in os.environ:
        yield Figure("Replacing a model", "skipped: RIGD_REAL_DATA is not set")
        return
    examples = read_examples(Path(os.environ["RIGD_REAL_DATA"], "particles"), 0.1)
    for queue, count in itertools.product(QUEUES, LABEL_COUNTS):
        trials = [trial(examples, count, QUEUES[queue], seed) for seed in SEEDS]
        replaced, gains, forced = map(np.array, zip(*trials, strict=True))
        yield Figure(
            f"Real crops, {count} labels, {queue}",
            f"replaced {replaced.sum()} of {len(trials)}; mean {100 * gains.mean():+.1f},"
            f" worst {100 * gains.min():+.1f} points ({100 * forced.min():+.1f} if forced)",
            "never 2 points worse",
            gains.min() > -0.02,
        )


if __name__ == "__main__":
    report(measure())
