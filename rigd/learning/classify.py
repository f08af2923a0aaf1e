"""Labels for image files."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from rigd.classes import UNCLASSIFIED
from rigd.classifier.model import Model
from rigd.recordings.images import ImageError, read_image
from rigd.vision.isolate import isolate

log = logging.getLogger(__name__)


class ClassifiedFile(NamedTuple):
    file: str
    label: str
    confidence: float | None
    pixel_count: int
    area_mm2: float
    max_dimension_mm: float | None


def classify_files(
    paths: Iterable[Path], model: Model, pixel_mm: float
) -> Iterator[ClassifiedFile]:
    """A row for each image that can be read; the others are named in the log."""
    for path in paths:
        try:
            particle = isolate(read_image(path))
        except ImageError as error:
            log.warning("rigd: %s", error)
            continue
        if particle is None:
            yield ClassifiedFile(str(path), UNCLASSIFIED, None, 0, 0.0, None)
            continue
        ((label, confidence, _),) = model.classify([particle.cutout], pixel_mm)
        yield ClassifiedFile(
            str(path),
            label,
            round(confidence, 4),
            particle.pixel_count,
            round(particle.pixel_count * pixel_mm**2, 10),
            round(particle.max_dimension_px * pixel_mm, 3),
        )
