"""Labelled particles, from class folders or from a database's reviews."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rigd.classes import LABELS
from rigd.classifier.model import Model
from rigd.errors import RigdError
from rigd.features.scale import at_scale
from rigd.features.table import DESCRIPTORS, Vectors
from rigd.learning.blocks import Blocks, blocks_of
from rigd.learning.folders import labelled_images
from rigd.learning.progress import Progress, unwatched
from rigd.recordings.images import ImageError, decode_image, read_image
from rigd.records import Box, Cutout, Floats, Image, Integers
from rigd.store.database import Database
from rigd.store.labelled import reviewed_crops
from rigd.times import time_in_name
from rigd.vision.isolate import isolate

log = logging.getLogger(__name__)

Rows = NDArray[np.bool_]  # a choice among the examples

MOST_EXAMPLES = 100_000
FEWEST_PER_CLASS = 5
FEWEST_FAIR_PER_CLASS = 10  # from the random queue, to score a model by


def labels_short(counts: Mapping[str, int], fewest: int = FEWEST_PER_CLASS) -> int:
    """How many more labels it takes to have `fewest` of each of two classes, given counts by label.

    >>> labels_short({"snowflake": 9, "graupel": 3})
    2
    """
    most = sorted(counts.get(label, 0) for label in LABELS)[-2:]
    return sum(max(fewest - count, 0) for count in most)


class Example(NamedTuple):
    name: str
    label: str
    time_us: int | None
    digest: str  # of the image's pixels: tells copies, and what a model has already seen
    cutout: Cutout
    pixel_mm: float
    size_mm: float
    is_random: bool  # False if it was chosen because a model was unsure of it


@dataclass(frozen=True)
class Examples:
    source: Path
    items: Sequence[Example]
    left_out: int = 0  # unreadable, or showing no particle

    @property
    def pixel_mm(self) -> float:
        """The scale to learn at. Of a database's scales, the latest is the rig's."""
        return self.items[-1].pixel_mm

    @cached_property
    def truth(self) -> Integers:
        """Each one's place in LABELS."""
        return np.array([LABELS.index(item.label) for item in self.items], np.int64)

    @cached_property
    def is_random(self) -> Rows:
        return np.array([item.is_random for item in self.items])

    @cached_property
    def blocks(self) -> Blocks:
        names, labels, times_us, digests, *_ = zip(*self.items, strict=True)
        return blocks_of(names, labels, times_us, digests)

    @property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.truth, minlength=len(LABELS)).tolist()
        return dict(zip(LABELS, counts, strict=True))

    def described(
        self, names: Sequence[str], pixel_mm: float, progress: Progress = unwatched
    ) -> Vectors:
        """Examples × the values of these descriptors, each of which is worked out only once."""
        for name in names:
            if (name, pixel_mm) not in self._described:
                scaled = (
                    at_scale([item.cutout], item.pixel_mm, pixel_mm)[0]
                    for item in progress(self.items, "Describing")
                )
                values = [DESCRIPTORS[name](cutout) for cutout in scaled]
                self._described[name, pixel_mm] = np.array(values, np.float64)
        parts = [self._described[name, pixel_mm] for name in names]
        return np.hstack(parts) if len(parts) > 1 else parts[0]  # a copy would double the memory

    @cached_property
    def _described(self) -> dict[tuple[str, float], Vectors]:
        return {}

    def chances_by(self, model: Model, progress: Progress = unwatched) -> Floats:
        """The model's probabilities: examples × LABELS."""
        described = partial(self.described, progress=progress)
        return model.label_chances(model.log_likelihoods(described), described)

    def seen_by(self, model: Model) -> Rows:
        """Which of them the model was trained on."""
        digests = set(str(model.card.get("example_digests", "")).split())
        return np.array([item.digest in digests for item in self.items])

    def has_two_classes(self, rows: Rows, fewest: int) -> bool:
        """Whether these rows hold at least `fewest` examples of each of two classes."""
        return not labels_short(self.chosen(rows).counts, fewest)

    def chosen(self, rows: Rows) -> "Examples":
        return replace(self, items=list(compress(self.items, rows)))

    def learnable(self) -> "Examples":
        """Without the classes that have too few examples, which are named in the log."""
        self.check_enough_to_learn()
        for label, count in self.counts.items():
            if 0 < count < FEWEST_PER_CLASS:
                log.warning("left out %s: %d labels are too few to learn from", label, count)
        return self.chosen(np.bincount(self.truth)[self.truth] >= FEWEST_PER_CLASS)

    def check_enough_to_learn(self) -> None:
        if labels_short(self.counts):
            found = " and ".join(
                f"{count} {label}" for label, count in self.counts.items() if count
            )
            raise RigdError(
                f"{self.source} has {found} examples:"
                f" label at least {FEWEST_PER_CLASS} of each of two classes, and better 50"
            )


def read_examples(source: Path, pixel_mm: float, progress: Progress = unwatched) -> Examples:
    """`pixel_mm` is for a folder's images; a database knows its own."""
    if source.is_dir():
        found = list(_from_folder(source, pixel_mm, progress))
        cure = "put crops in its class folders"
    elif source.exists():
        found = list(_from_database(source, progress))
        cure = "label some on the Review page of `rigd web`"
    else:
        raise RigdError(f"there is no {source}: name a folder of class folders, or a database")
    if not (items := [item for item in found if item]):
        raise RigdError(f"{source} has no labelled particles: {cure}")
    return Examples(source, items, left_out=len(found) - len(items))


def _from_folder(folder: Path, pixel_mm: float, progress: Progress) -> Iterator[Example | None]:
    images = labelled_images(folder)
    _check_count(len(images), folder)
    for path, label in progress(images, "Reading"):
        try:
            yield _example(read_image(path), str(path), label, time_in_name(path.name), pixel_mm)
        except ImageError as error:
            log.warning("%s; left out", error)
            yield None


def _from_database(path: Path, progress: Progress) -> Iterator[Example | None]:
    with Database(path).read() as connection:
        reviews = list(reviewed_crops(connection))
    _check_count(len(reviews), path)
    for crop, label, is_random in progress(reviews, "Reading"):
        name = f"particle {crop.particle_id}"
        try:
            image = decode_image(crop.png)
            yield _example(image, name, label, crop.time_us, crop.pixel_mm, crop.box, is_random)
        except ImageError:
            log.warning("the crop of %s is damaged; left out", name)
            yield None


def _example(
    image: Image,
    name: str,
    label: str,
    time_us: int | None,
    pixel_mm: float,
    box: Box | None = None,
    is_random: bool = True,
) -> Example:
    if (particle := isolate(image, box)) is None:
        raise ImageError(f"{name} shows no bright particle on a dark ground")
    digest = hashlib.sha256(image.tobytes()).hexdigest()[:12]
    size_mm = particle.max_dimension_px * pixel_mm
    return Example(name, label, time_us, digest, particle.cutout, pixel_mm, size_mm, is_random)


def _check_count(count: int, source: Path) -> None:
    if count > MOST_EXAMPLES:
        raise RigdError(
            f"{source} has {count:,} labelled crops, over the limit of {MOST_EXAMPLES:,}:"
            " use a sample of them"
        )
