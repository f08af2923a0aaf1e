"""Labels for image files."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rigd.classes import UNCLASSIFIED
from rigd.classifier.model import Model
from rigd.recordings.images import ImageError, read_image
from rigd.records import Particle
from rigd.vision.isolate import isolate

log = logging.getLogger(__name__)

AT_ONCE = 100  # a search for one particle's neighbours costs nearly as much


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
    found = _particles_in(paths)
    while lot := list(islice(found, AT_ONCE)):
        answers = iter(model.classify([one.cutout for _, one in lot if one], pixel_mm))
        for path, particle in lot:
            if particle is None:
                yield ClassifiedFile(str(path), UNCLASSIFIED, None, 0, 0.0, None)
                continue
            label, confidence, _ = next(answers)
            yield ClassifiedFile(
                str(path),
                label,
                round(confidence, 4),
                particle.pixel_count,
                round(particle.pixel_count * pixel_mm**2, 10),
                round(particle.max_dimension_px * pixel_mm, 3),
            )


def _particles_in(paths: Iterable[Path]) -> Iterator[tuple[Path, Particle | None]]:
    for path in paths:
        try:
            yield path, isolate(read_image(path))
        except ImageError as error:
            log.warning("rigd: %s", error)
