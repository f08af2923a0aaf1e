"""A fitted model: describe a cutout, project the vector, and weigh it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.classes import GRAUPEL, SNOWFLAKE
from rigd.classifier.file import Contents, Header, pack, read_contents
from rigd.classifier.neighbours import Neighbours, Scores
from rigd.classifier.network import Network
from rigd.destination import whole_file
from rigd.errors import RigdError
from rigd.features.scale import rescaled
from rigd.features.table import Vectors, describe
from rigd.records import Cutout

SHIPPED_MODEL = Path(__file__).with_name("default.npz")
SAME_SCALE_WITHIN = 0.05  # closer than this, resampling would blur more than it corrects
GREATEST_ZOOM = 4


@dataclass(frozen=True, eq=False)
class Model:
    descriptors: tuple[str, ...]
    pixel_mm: float  # of the images that it learned from
    centre: NDArray[np.float64]
    projection: NDArray[np.float64]  # scaling, PCA and learned metric in one matrix
    judge: Neighbours | Network
    calibration: float  # multiplies the judge's log odds, to make them honest
    card: Mapping[str, Any] = field(default_factory=dict)  # recipe, training data, scores
    name: str = "unsaved"  # the file's name and a hash of its content

    def classify(self, cutouts: Sequence[Cutout], pixel_mm: float) -> list[tuple[str, float]]:
        """For each cutout, its label and the probability of that label."""
        if not cutouts:
            return []
        vectors = describe(at_scale(cutouts, pixel_mm, self.pixel_mm), self.descriptors)
        chances = self.graupel_probability(vectors).tolist()
        return [(GRAUPEL, p) if p > 0.5 else (SNOWFLAKE, 1 - p) for p in chances]

    def graupel_probability(self, vectors: Vectors) -> Scores:
        """For described particles, taking the two classes to be equally common."""
        log_odds = self.judge.log_odds((vectors - self.centre) @ self.projection)
        return probability(self.calibration * log_odds)

    def check_scale(self, pixel_mm: float) -> None:
        """Refuse, before any work is done, pixels that `classify` could not correct for."""
        at_scale([], pixel_mm, self.pixel_mm)


def load_model(path: Path | None = None) -> Model:
    """Read and check a whole model file; without a path, the one that ships with rigd."""
    path = path or SHIPPED_MODEL
    (header, centre, projection, judge), digest = read_contents(path)
    return Model(
        header.descriptors,
        header.pixel_mm,
        centre,
        projection,
        judge,
        header.calibration,
        header.card,
        name=f"{path.name}@{digest}",
    )


def save_model(model: Model, path: Path) -> None:
    judge = model.judge
    header = Header(
        descriptors=model.descriptors,
        pixel_mm=model.pixel_mm,
        classifier="knn" if isinstance(judge, Neighbours) else "network",
        k=judge.k if isinstance(judge, Neighbours) else 0,
        calibration=model.calibration,
        card=dict(model.card),
    )
    with whole_file(path) as partial:  # a running daemon may read it at any moment
        partial.write_bytes(pack(Contents(header, model.centre, model.projection, judge)))


def probability(log_odds: Scores) -> Scores:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)  # the logistic function, safe from overflow


def at_scale(cutouts: Sequence[Cutout], pixel_mm: float, wanted_mm: float) -> Sequence[Cutout]:
    """The cutouts, resampled from their own pixel size to a model's."""
    zoom = pixel_mm / wanted_mm
    if not 1 / GREATEST_ZOOM <= zoom <= GREATEST_ZOOM:
        raise RigdError(
            f"the model is for {wanted_mm:g} mm pixels, too far from {pixel_mm:g} mm to correct:"
            " train one at this scale with `rigd train`"
        )
    if math.isclose(zoom, 1, rel_tol=SAME_SCALE_WITHIN):
        return cutouts
    return [rescaled(cutout, zoom) for cutout in cutouts]
