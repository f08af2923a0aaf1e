"""The pipeline's classify step, which labels many sightings at once as that costs far less."""

import logging
from collections.abc import Sequence
from functools import partial

from rigd.classifier.model import Answer, Model
from rigd.features.stored import stored_descriptors
from rigd.pipeline.deferred import Deferred
from rigd.records import Cutout
from rigd.store.batch import SightingRow

log = logging.getLogger(__name__)

COLUMNS = "descriptor", *Answer._fields


class Labeller:
    """Fills the COLUMNS of rows."""

    def __init__(self, model: Model, pixel_mm: float) -> None:
        self._label = partial(_labelled, model, pixel_mm)
        self._waiting = Deferred(self._label)

    def add(self, rows: Sequence[SightingRow], cutouts: Sequence[Cutout]) -> None:
        """The rows have their labels after `finish`."""
        for row in rows:
            row.update(dict.fromkeys(COLUMNS))  # or a row would grow while a preview copies it
        self._waiting.add(zip(rows, cutouts, strict=True))

    def finish(self) -> None:
        self._waiting.take()

    def preview(self, rows: Sequence[SightingRow], cutouts: Sequence[Cutout]) -> list[SightingRow]:
        """Labelled copies of rows that may still be waiting. Any thread may ask."""
        return self._label(list(zip(map(dict, rows), cutouts, strict=True)))


def _labelled(
    model: Model, pixel_mm: float, sightings: Sequence[tuple[SightingRow, Cutout]]
) -> list[SightingRow]:
    rows, cutouts = [row for row, _ in sightings], [cutout for _, cutout in sightings]
    try:
        descriptors = stored_descriptors(cutouts, pixel_mm)
        answers = model.classify_stored(descriptors, cutouts, pixel_mm)
    except Exception:  # one picture must not end the winter, nor cost the others their labels
        if len(sightings) > 1:
            return [_labelled(model, pixel_mm, [one])[0] for one in sightings]
        log.exception("a sighting could not be classified")
        return rows
    for row, descriptor, answer in zip(rows, descriptors, answers, strict=True):
        row["descriptor"] = descriptor
        row["label"], row["confidence"], row["likelihoods"] = answer
    return rows
