"""The pipeline's classify step, which labels many sightings at once as that costs far less."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

from rigd.classifier.model import Model
from rigd.features.stored import stored_descriptors
from rigd.records import Cutout
from rigd.store.batch import SightingRow

log = logging.getLogger(__name__)


class Labeller:
    """Fills in each row's descriptor, and the model's answer."""

    def __init__(self, model: Model, pixel_mm: float) -> None:
        self._label = partial(_labelled, model, pixel_mm)
        self._waiting: list[tuple[SightingRow, Cutout]] = []

    def add(self, rows: Sequence[SightingRow], cutouts: Sequence[Cutout]) -> None:
        self._waiting += zip(rows, cutouts, strict=True)

    def hand_over(self) -> Callable[[], object]:
        """A function that labels the rows that were added since the last time, in any thread."""
        waiting, self._waiting = self._waiting, []
        return partial(self._label, waiting)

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
