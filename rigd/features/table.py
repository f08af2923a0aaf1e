"""Every descriptor, under the name that commands and model files know it by."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.errors import RigdError
from rigd.features.binary_patterns import lbp
from rigd.features.cooccurrence import com_f, com_m
from rigd.features.first_order import fof_f, fof_m
from rigd.features.high_order import hos
from rigd.features.local_statistics import mh, mmh, mvh
from rigd.features.outline import outline
from rigd.features.run_length import rlm_f, rlm_m
from rigd.features.shading import shading
from rigd.features.tone_difference import gtdm_f, gtdm_m
from rigd.records import Cutout

Vectors = NDArray[np.float64]  # a row a particle

DEFAULT_DESCRIPTORS = ("outline",)
DESCRIPTORS: Mapping[str, Callable[[Cutout], NDArray[np.floating[Any]]]] = {
    "outline": outline,
    "shading": shading,
    "com_m": com_m,
    "lbp": lbp,
    "mvh": mvh,
    "fof_m": fof_m,
    "mh": mh,
    "gtdm_m": gtdm_m,
    "com_f": com_f,
    "rlm_m": rlm_m,
    "mmh": mmh,
    "fof_f": fof_f,
    "gtdm_f": gtdm_f,
    "rlm_f": rlm_f,
    "hos": hos,
}
# All the values of one of these share a unit, so they are scaled together, never bin by bin.
HISTOGRAMS = frozenset({"com_m", "lbp", "mvh", "fof_m", "mh", "gtdm_m", "rlm_m", "mmh"})


def describe(cutouts: Sequence[Cutout], names: Sequence[str]) -> Vectors:
    """The named descriptors of at least one cutout, side by side."""
    blocks = [[DESCRIPTORS[name](cutout) for cutout in cutouts] for name in names]
    return np.hstack(blocks, dtype=np.float64)


@cache
def length(name: str) -> int:
    """How many values a descriptor has. Asking also loads any machine code that it needs."""
    square = np.pad(np.ones((8, 8), np.uint8), 4)
    return len(DESCRIPTORS[name](Cutout(square * np.uint8(100), square)))


def known(names: Sequence[str]) -> tuple[str, ...]:
    """The names, each once, if all of them are in the table."""
    for name in names or [""]:
        if name not in DESCRIPTORS:
            raise RigdError(f"unknown descriptor {name!r}: choose from {', '.join(DESCRIPTORS)}")
    return tuple(dict.fromkeys(names))
