"""A fitted model: describe a cutout, project the vector, and score each class."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rigd.classes import LABELS
from rigd.classifier.file import Fields, pack, read_fields
from rigd.classifier.neighbours import Neighbours
from rigd.classifier.network import Network
from rigd.destination import whole_file
from rigd.features.scale import at_scale
from rigd.features.stored import is_stored, unpacked
from rigd.features.table import Vectors, describe, length
from rigd.records import Cutout, Floats

SHIPPED_MODEL = Path(__file__).with_name("default.npz")
EVEN_RADIUS_PX = 16  # at which size speaks for no class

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
    # The base tells this model's classes from the rest. This one then shares their probability
    # out among them, by its own log likelihoods plus `base_weight` times the base's.
    base: "Model | None" = None
    base_weight: float = 0
    # By label, the power of the radius by which that class grows commoner. Labels take size into
    # account by these. Likelihoods leave it out, as the sizes of each snowfall are its own.
    size_exponents: Mapping[str, float] = field(default_factory=dict)

    def classify(self, cutouts: Sequence[Cutout], pixel_mm: float) -> list[Answer]:
        """An answer for each cutout, from a camera with pixels of `pixel_mm`."""
        return self.classify_stored([], cutouts, pixel_mm)

    def classify_stored(
        self, stored: Sequence[bytes], cutouts: Sequence[Cutout], pixel_mm: float
    ) -> list[Answer]:
        """An answer for each particle, from its stored descriptor wherever that will serve.

        The cutouts may be left out if the model `uses_stored`.
        """

        @cache
        def described(names: tuple[str, ...], wanted_mm: float) -> Vectors:
            if stored and is_stored(names, wanted_mm, pixel_mm):
                return unpacked(stored, names)
            return describe(at_scale(cutouts, pixel_mm, wanted_mm), names)

        if not (stored or cutouts):
            return []
        logs = self.log_likelihoods(described)
        chances = self.label_chances(logs, described)
        labels = [LABELS[best] for best in chances.argmax(axis=1).tolist()]
        # The last bits depend on how many particles are worked on together.
        confidences = chances.max(axis=1).round(9).tolist()
        return list(map(Answer, labels, confidences, map(bytes, logs.astype("<f2"))))

    def log_likelihoods(self, described: Describe) -> Floats:
        """Particles × LABELS. Each row's largest is 0; a class that the model lacks is NaN."""
        points = (described(self.descriptors, self.pixel_mm) - self.centre) @ self.projection
        own = self.calibration * self.classifier.scores(points)
        known = [LABELS.index(label) for label in self.classes]
        if self.base:
            logs = refined(self.base.log_likelihoods(described), known, own, self.base_weight)
        else:
            logs = np.full((len(points), len(LABELS)), np.nan)
            logs[:, known] = own
        return np.asarray(logs - np.nanmax(logs, axis=1, keepdims=True))

    def label_chances(self, logs: Floats, described: Describe) -> Floats:
        """Each label's probability, particles × LABELS, from the log likelihoods and the size."""
        if self.size_exponents:
            log_size = described(("outline",), self.pixel_mm)[:, :1] - np.log(EVEN_RADIUS_PX)
            sized = [LABELS.index(label) for label in self.size_exponents]
            logs = refined(logs, sized, log_size * list(self.size_exponents.values()), 1)
        return probabilities(logs)

    def chances(self, vectors: Vectors) -> Floats:
        """`label_chances`, from the values of descriptors that its base, if any, shares."""
        return self.label_chances(self.log_likelihoods(lambda *_: vectors), lambda *_: vectors)

    def uses_stored(self, pixel_mm: float) -> bool:
        """Whether it can label a sighting from a camera with these pixels without the picture."""
        own = is_stored(self.descriptors, self.pixel_mm, pixel_mm)
        return own and (not self.base or self.base.uses_stored(pixel_mm))

    def warm_up(self) -> None:
        """Load the code and build the search that the first answer would otherwise wait for."""
        self.log_likelihoods(lambda names, _: np.zeros((1, sum(map(length, names)))))

    def check_scale(self, pixel_mm: float) -> None:
        """Refuse, before any work is done, pixels that `classify` could not correct for."""
        at_scale([], pixel_mm, self.pixel_mm)
        if self.base:
            self.base.check_scale(pixel_mm)


def load_model(path: Path | None = None) -> Model:
    """Read and check a whole model file; without a path, the one that ships with rigd."""
    return _model(read_fields(path or SHIPPED_MODEL))


def save_model(model: Model, path: Path) -> None:
    with whole_file(path) as partial:  # a running daemon may read it at any moment
        partial.write_bytes(pack(_fields(model)))


def _model(fields: Fields) -> Model:
    base = fields.pop("base")
    return Model(**fields, base=base and _model(base))


def _fields(model: Model) -> Fields:
    return vars(model) | {"base": model.base and _fields(model.base)}


def refined(base: Floats, known: list[int], own: Floats, base_weight: float) -> Floats:
    """The log likelihoods `base`, with the sum over its columns `known` shared out anew.

    >>> base = np.log([[0.4, 0.4, 0.2]])
    >>> np.exp(refined(base, [0, 1], np.log([[3, 1]]), base_weight=1))
    array([[0.6, 0.2, 0.2]])
    """
    logs, earlier = base.copy(), np.nan_to_num(base[:, known])
    shares = own + base_weight * earlier
    together = np.logaddexp.reduce(earlier, axis=1) - np.logaddexp.reduce(shares, axis=1)
    logs[:, known] = shares + together[:, None]
    return logs


def probabilities(logs: Floats) -> Floats:
    """From log likelihoods along the last axis, with all classes equally common; NaN gives 0."""
    likelihoods = np.nan_to_num(np.exp(logs - np.nanmax(logs, axis=-1, keepdims=True)))
    return np.asarray(likelihoods / likelihoods.sum(axis=-1, keepdims=True))
