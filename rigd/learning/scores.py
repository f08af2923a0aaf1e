"""How well labels agree with the truth, in a forecaster's terms."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.classes import LABELS
from rigd.learning.blocks import Blocks
from rigd.learning.examples import Examples
from rigd.records import Floats, Integers

Score = dict[str, Any]  # plain values by name; None where there is nothing to divide by

SKILLS = (
    "accuracy",
    "balanced_accuracy",
    *(f"{skill}_{label}" for skill in ("pod", "far") for label in LABELS),
    "heidke",
)
CONFUSIONS = tuple(f"{truth}_as_{said}" for truth in LABELS for said in LABELS)
SIZE_EDGES_MM = (0, 1, 2, 4, 8, math.inf)
DRAWS = 2000


def full_score(examples: Examples, chances: Floats) -> Score:
    """The score of all the examples, with that of each class of maximum dimension."""
    sizes_mm = np.array([item.size_mm for item in examples.items])
    by_size = []
    for low, high in itertools.pairwise(SIZE_EDGES_MM):
        if (rows := (low <= sizes_mm) & (sizes_mm < high)).any():
            part = score(examples.truth[rows], chances[rows], examples.blocks[rows])
            by_size.append({"size_mm": f"{low}-{high}" if high < math.inf else f"{low}+"} | part)
    whole = score(examples.truth, chances, examples.blocks)
    return whole | {"left_out": examples.left_out, "by_size": by_size}


def score(truth: Integers, chances: Floats, blocks: Blocks) -> Score:
    """Each skill with its 95% interval, the confusion matrix, and how honest the confidence is.

    `truth` holds places in LABELS, and `chances` is examples × LABELS.
    """
    confusion = _confusions(truth, chances, blocks).sum(axis=0)
    lows, highs = np.quantile(skill_draws(truth, chances, blocks), [0.025, 0.975], axis=1).tolist()
    result: Score = {"n": len(chances)}
    for name, value, low, high in zip(SKILLS, skills(confusion).tolist(), lows, highs, strict=True):
        found = (None,) * 3 if math.isnan(value) else (value, min(low, value), max(high, value))
        result |= zip((name, f"{name}_low", f"{name}_high"), found, strict=True)
    result |= zip(CONFUSIONS, confusion.ravel().tolist(), strict=True)
    return result | {
        "mean_confidence": float(chances.max(axis=1).mean()),
        "brier": float(np.square(chances - np.eye(len(LABELS))[truth]).sum(axis=1).mean() / 2),
    }


def skill_draws(truth: Integers, chances: Floats, blocks: Blocks, seed: int = 0) -> Floats:
    """SKILLS × DRAWS, by a Bayesian bootstrap over blocks, as mistakes come in spells.

    The blocks weigh the same whatever the seed, so two models' draws come in pairs. The seed draws
    Jeffreys's half a count in each cell, which keeps a short run without a mistake from certainty.
    """
    by_block = _confusions(truth, chances, blocks)
    present, called = by_block.any(axis=(0, 2)), by_block.any(axis=(0, 1))
    possible = np.outer(present, present | called | (present.sum() < 2))
    weights = np.random.default_rng(0).exponential(size=(DRAWS, len(by_block)))
    halves = np.random.default_rng([1, seed]).gamma(0.5, 1, (DRAWS, *possible.shape))
    return skills(np.tensordot(weights, by_block, 1) + possible * halves)


def _confusions(truth: Integers, chances: Floats, blocks: Blocks) -> Integers:
    """Counts by block, true class and class called."""
    counts = np.zeros((blocks.max() + 1, len(LABELS), len(LABELS)), np.int64)
    np.add.at(counts, (blocks, truth, chances.argmax(axis=1)), 1)
    return counts


def skills(confusion: NDArray[Any]) -> Floats:
    """SKILLS along the first axis, from counts by true class and class called on the last two.

    POD is the share of a class that is found; FAR is the share of its calls that are wrong.
    Balanced accuracy is the mean POD of the classes that occur, if two do.

    >>> skills(np.array([[6, 2], [1, 1]]))[:6].round(2).tolist()
    [0.7, 0.62, 0.75, 0.5, 0.14, 0.67]
    """
    counts = np.moveaxis(confusion, (-2, -1), (0, 1))
    hits, true, called = np.einsum("ii...->i...", counts), counts.sum(axis=1), counts.sum(axis=0)
    total, present = true.sum(axis=0), (true > 0).sum(axis=0)
    with np.errstate(invalid="ignore"):
        pod, accuracy = hits / true, hits.sum(axis=0) / total
        balanced = np.where(present > 1, np.nansum(pod, axis=0) / present, np.nan)
        by_luck = (true * called).sum(axis=0) / total**2
        heidke = (accuracy - by_luck) / (1 - by_luck)
        return np.array([accuracy, balanced, *pod, *(1 - hits / called), heidke])
