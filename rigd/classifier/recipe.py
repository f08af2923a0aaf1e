"""The choices that go into a model."""

from dataclasses import dataclass
from typing import Literal

from rigd.features.table import DEFAULT_DESCRIPTORS


@dataclass(frozen=True)
class Recipe:
    """The steps, in the order in which they run. The defaults are those of `rigd train`."""

    descriptors: tuple[str, ...] = DEFAULT_DESCRIPTORS
    standardise: bool = True  # the 2012 paper does not
    pca_share: float | None = None  # of the variance, to keep
    learn_metric: bool = True
    classifier: Literal["knn", "network"] = "knn"
    k: int | None = None  # None: search for it
    hidden_nodes: int = 10
    seed: int = 0
