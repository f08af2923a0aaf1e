"""Every descriptor, under the name that commands and model files know it by."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.errors import RigdError
from rigd.features.outline import outline
from rigd.records import Cutout

Vectors = NDArray[np.float64]  # a row a particle

DEFAULT_DESCRIPTORS = ("outline",)
DESCRIPTORS: Mapping[str, Callable[[Cutout], NDArray[np.floating[Any]]]] = {
    "outline": outline,
}
# All the values of one of these share a unit, so they are scaled together, never bin by bin.
HISTOGRAMS = frozenset({"com_m", "lbp", "mvh", "fof_m", "mh", "gtdm_m", "rlm_m", "mmh"})


def describe(cutouts: Sequence[Cutout], names: Sequence[str]) -> Vectors:
    """The named descriptors of at least one cutout, side by side."""
    blocks = [[DESCRIPTORS[name](cutout) for cutout in cutouts] for name in names]
    return np.hstack(blocks, dtype=np.float64)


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
