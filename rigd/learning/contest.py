"""Whether there is fair evidence that a new model is at least as good as the one in service."""

from dataclasses import dataclass

import numpy as np

from rigd.classifier.model import Model
from rigd.errors import RigdError
from rigd.learning.examples import FEWEST_FAIR_PER_CLASS, Examples
from rigd.learning.scores import Score, score, skill_draws
from rigd.records import Floats

TOLERANCE = 0.02  # a loss of accuracy, plain or balanced, that would matter
RISK = 0.2  # the greatest chance of such a loss that is accepted
CLEARLY = 0.99


@dataclass(frozen=True)
class Contest:
    """Two models' scores on the same labels, and what follows from them."""

    labels: str  # which those are
    new: Score
    current: Score
    new_wins: bool
    reason: str


def contest(examples: Examples, chances: Floats, current: Model) -> Contest | None:
    """Set a new model's held-out `chances` for the examples against the current model's own.

    Crops that were picked because a model was unsure of them are unfair to it, and those that it
    learned from flatter it. None if the current model cannot be used at the examples' scale.
    """
    try:
        rivals = chances, examples.chances_by(current)
    except RigdError:
        return None
    drawn, seen = examples.is_random, examples.seen_by(current)
    is_fair = examples.has_two_classes(drawn & ~seen, FEWEST_FAIR_PER_CLASS)
    enough_drawn = examples.has_two_classes(drawn, FEWEST_FAIR_PER_CLASS)
    rows = drawn & ~seen if is_fair else drawn if enough_drawn else np.ones_like(drawn)
    sides = [(examples.truth[rows], side[rows], examples.blocks[rows]) for side in rivals]
    new, old = (score(*side) for side in sides)
    gains = (skill_draws(*sides[0], seed=1) - skill_draws(*sides[1], seed=2))[:2]

    wins = False
    if enough_drawn and np.quantile(gains, 1 - CLEARLY, axis=1).min() > 0:
        wins, reason = True, "the new model is clearly better"  # even where the other is flattered
    elif not is_fair:
        reason = (
            f"a fair test needs {FEWEST_FAIR_PER_CLASS} labels of each of two classes from the"
            " random queue that the current model was not trained on"
        )
    elif new["balanced_accuracy"] < old["balanced_accuracy"]:
        reason = "the new model scores below the current one"
    elif np.quantile(gains, RISK, axis=1).min() < -TOLERANCE:
        reason = "the labels cannot yet show that the new model is as good as the current one"
    else:
        wins, reason = True, "the new model is at least as good"
    labels = f"{rows.sum()} held-out {'random-queue ' * (enough_drawn and not drawn.all())}labels"
    if flattering := seen[rows].sum():
        labels += f", of which the current model was trained on {flattering}"
    return Contest(labels, new, old, wins, reason)
