"""A fitted model: describe a cutout, project the vector, and score each class."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rigd.classes import LABELS
from rigd.classifier.file import pack, read_fields
from rigd.classifier.neighbours import Neighbours
from rigd.classifier.network import Network
from rigd.destination import whole_file
from rigd.features.scale import at_scale
from rigd.features.stored import is_stored, unpacked
from rigd.features.table import Vectors, describe
from rigd.records import Cutout, Floats

SHIPPED_MODEL = Path(__file__).with_name("default.npz")

Describe = Callable[[tuple[str, ...], float], Vectors]  # given descriptors' names and a pixel size


class Answer(NamedTuple):
    """What a model says of one picture, as a sighting's columns hold it."""

    label: str
    confidence: float  # the probability of that label, where the classes are equally common
    likelihoods: bytes  # its row of `Model.log_likelihoods`, as little-endian float16


@dataclass(frozen=True, eq=False)
class Model:
    classes: tuple[str, ...]  # the labels that it knows, in the order of its classifier's scores
    descriptors: tuple[str, ...]
    pixel_mm: float  # of the images that it learned from
    centre: Floats
    projection: Floats  # scaling, PCA and learned metric in one matrix
    classifier: Neighbours | Network
    calibration: float  # multiplies the classifier's scores, to make them honest
    card: Mapping[str, Any] = field(default_factory=dict)  # recipe, training data, scores
    name: str = "unsaved"  # the file's name and a hash of its content

    def classify(self, cutouts: Sequence[Cutout], pixel_mm: float) -> list[Answer]:
        """An answer for each cutout, from a camera with pixels of `pixel_mm`."""
        return self.classify_stored([], cutouts, pixel_mm)

    def classify_stored(
        self, stored: Sequence[bytes], cutouts: Sequence[Cutout], pixel_mm: float
    ) -> list[Answer]:
        """An answer for each particle, from its stored descriptor wherever that will serve.

        The cutouts may be left out if the model `uses_stored`.
        """

        def described(names: tuple[str, ...], wanted_mm: float) -> Vectors:
            if stored and is_stored(names, wanted_mm, pixel_mm):
                return unpacked(stored, names)
            return describe(at_scale(cutouts, pixel_mm, wanted_mm), names)

        if not (stored or cutouts):
            return []
        logs = self.log_likelihoods(described)
        chances = probabilities(logs)
        labels = [LABELS[best] for best in chances.argmax(axis=1).tolist()]
        return list(
            map(Answer, labels, chances.max(axis=1).tolist(), map(bytes, logs.astype("<f2")))
        )

    def log_likelihoods(self, described: Describe) -> Floats:
        """Particles × LABELS. Each row's largest is 0; a class that the model lacks is NaN."""
        points = (described(self.descriptors, self.pixel_mm) - self.centre) @ self.projection
        logs = np.full((len(points), len(LABELS)), np.nan)
        known = [LABELS.index(label) for label in self.classes]
        logs[:, known] = self.calibration * self.classifier.scores(points)
        return np.asarray(logs - np.nanmax(logs, axis=1, keepdims=True))

    def chances(self, vectors: Vectors) -> Floats:
        """Probabilities, particles × LABELS, from the values of the model's own descriptors."""
        return probabilities(self.log_likelihoods(lambda *_: vectors))

    def uses_stored(self, pixel_mm: float) -> bool:
        """Whether it can label a sighting from a camera with these pixels without the picture."""
        return is_stored(self.descriptors, self.pixel_mm, pixel_mm)

    def check_scale(self, pixel_mm: float) -> None:
        """Refuse, before any work is done, pixels that `classify` could not correct for."""
        at_scale([], pixel_mm, self.pixel_mm)


def load_model(path: Path | None = None) -> Model:
    """Read and check a whole model file; without a path, the one that ships with rigd."""
    return Model(**read_fields(path or SHIPPED_MODEL))


def save_model(model: Model, path: Path) -> None:
    with whole_file(path) as partial:  # a running daemon may read it at any moment
        partial.write_bytes(pack(vars(model)))


def probabilities(logs: Floats) -> Floats:
    """From log likelihoods along the last axis, with all classes equally common; NaN gives 0."""
    likelihoods = np.nan_to_num(np.exp(logs - np.nanmax(logs, axis=-1, keepdims=True)))
    return np.asarray(likelihoods / likelihoods.sum(axis=-1, keepdims=True))
