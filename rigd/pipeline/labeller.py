"""The pipeline's classify step, which labels many sightings at once as that costs far less."""

from collections.abc import Sequence

from rigd.classifier.model import Answer, Model
from rigd.features.stored import stored_descriptors
from rigd.records import Cutout
from rigd.store.batch import SightingRow

MOST_WAITING = 1000


class Labeller:
    """Fills the columns `descriptor`, `label`, `confidence` and `likelihoods` of rows."""

    def __init__(self, model: Model, pixel_mm: float) -> None:
        self.model, self._pixel_mm = model, pixel_mm
        self._waiting: list[SightingRow] = []

    def add(self, rows: Sequence[SightingRow], cutouts: Sequence[Cutout]) -> None:
        """Describe the rows' particles now. Their labels are there after `finish`."""
        for row, descriptor in zip(rows, stored_descriptors(cutouts, self._pixel_mm), strict=True):
            row.update(dict.fromkeys(Answer._fields), descriptor=descriptor)
        if not self.model.uses_stored(self._pixel_mm):
            self._label(rows, cutouts)
            return
        self._waiting += rows
        if len(self._waiting) >= MOST_WAITING:
            self.finish()

    def finish(self) -> None:
        waiting, self._waiting = self._waiting, []
        self._label(waiting)

    def preview(self, rows: Sequence[SightingRow]) -> list[SightingRow]:
        """Labelled copies of rows that may still be waiting. Any thread may ask."""
        copies = [dict(row) for row in rows]
        if self.model.uses_stored(self._pixel_mm):
            self._label(copies)
        return copies

    def _label(self, rows: Sequence[SightingRow], cutouts: Sequence[Cutout] = ()) -> None:
        stored = [row["descriptor"] for row in rows]
        answers = self.model.classify_stored(stored, cutouts, self._pixel_mm)
        for row, answer in zip(rows, answers, strict=True):
            row.update(answer._asdict())
