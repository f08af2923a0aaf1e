"""How well labels agree with the truth, in a forecaster's terms."""

import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.classes import LABELS
from rigd.classifier.neighbours import Scores, Truth
from rigd.learning.blocks import Blocks
from rigd.learning.examples import Examples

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


def full_score(examples: Examples, chances: Scores) -> Score:
    """The score of all the examples, with that of each class of maximum dimension."""
    sizes_mm = np.array([item.size_mm for item in examples.items])
    by_size = []
    for low, high in itertools.pairwise(SIZE_EDGES_MM):
        if (rows := (low <= sizes_mm) & (sizes_mm < high)).any():
            part = score(examples.is_graupel[rows], chances[rows], examples.blocks[rows])
            by_size.append({"size_mm": f"{low}-{high}" if high < math.inf else f"{low}+"} | part)
    whole = score(examples.is_graupel, chances, examples.blocks)
    return whole | {"left_out": examples.left_out, "by_size": by_size}


def score(is_graupel: Truth, chances: Scores, blocks: Blocks) -> Score:
    """Each skill with its 95% interval, the confusion matrix, and how honest the confidence is."""
    cells = 4 * blocks + 2 * is_graupel + (chances > 0.5)
    by_block = np.bincount(cells, minlength=4 * blocks.max() + 4).reshape(-1, 4)
    confusion = by_block.sum(axis=0)
    # A Bayesian bootstrap over blocks, as mistakes come in spells. Jeffreys's half a count in
    # each cell keeps a short run without a mistake from looking certain.
    rng = np.random.default_rng(0)
    draws = rng.exponential(size=(DRAWS, len(by_block))) @ by_block + rng.gamma(0.5, 1, (DRAWS, 4))
    lows, highs = np.quantile(skills(draws), [0.025, 0.975], axis=1).tolist()
    result: Score = {"n": len(chances)}
    for name, value, low, high in zip(SKILLS, skills(confusion).tolist(), lows, highs, strict=True):
        found = (None,) * 3 if math.isnan(value) else (value, min(low, value), max(high, value))
        result |= zip((name, f"{name}_low", f"{name}_high"), found, strict=True)
    result |= zip(CONFUSIONS, confusion.tolist(), strict=True)
    return result | {
        "mean_confidence": float(np.maximum(chances, 1 - chances).mean()),
        "brier": float(np.square(chances - is_graupel).mean()),
    }


def skills(confusion: NDArray[Any]) -> NDArray[np.float64]:
    """SKILLS, from counts in the order of CONFUSIONS along the last axis.

    POD is the share of a class that is found; FAR is the share of its calls that are wrong.

    >>> skills(np.array([6, 2, 1, 1])).round(2).tolist()
    [0.7, 0.62, 0.75, 0.5, 0.14, 0.67, 0.21]
    """
    ss, sg, gs, gg = np.moveaxis(confusion.astype(np.float64), -1, 0)
    with np.errstate(invalid="ignore"):
        pod_snowflake, pod_graupel = ss / (ss + sg), gg / (gs + gg)
        return np.array(
            [
                (ss + gg) / (ss + sg + gs + gg),
                (pod_snowflake + pod_graupel) / 2,
                pod_snowflake,
                pod_graupel,
                gs / (ss + gs),
                sg / (sg + gg),
                2 * (ss * gg - sg * gs) / ((ss + sg) * (sg + gg) + (ss + gs) * (gs + gg)),
            ]
        )
