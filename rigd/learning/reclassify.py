"""New labels for stored sightings, beside a running daemon.

Worker processes read and classify them. This one stores each batch, together with the record
that it is done, in one short transaction: so the job can be stopped at any moment, and resumed.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2

from rigd.classifier.model import Model
from rigd.features.stored import is_whole
from rigd.learning.progress import Progress, unwatched
from rigd.recordings.images import ImageError, decode_image
from rigd.records import Cutout
from rigd.store import labelled, tally
from rigd.store.database import Database
from rigd.store.labelled import NewLabel, StoredCrop, StoredSighting
from rigd.times import ALL_TIME, MINUTE_US, Span
from rigd.vision.isolate import isolate
from rigd.workers import on_all_cores

BATCH_IDS = 1000
MINUTES_AT_ONCE = 4


@dataclass
class Outcome:
    relabelled: int = 0
    changed: int = 0  # to another class
    unmeasurable: int = 0  # damaged, or too faint to find without its frame; the label stays


def reclassify(
    database: Database, model: Model, span: Span = ALL_TIME, progress: Progress = unwatched
) -> Outcome:
    with database.read() as connection:
        for pixel_mm in (scales_mm := labelled.pixel_sizes_mm(connection)):
            model.check_scale(pixel_mm)
        to_do = labelled.ids_to_relabel(connection, model.name, span)
    batches = [ids[i : i + BATCH_IDS] for ids in to_do for i in range(0, len(ids), BATCH_IDS)]
    outcome = Outcome()
    cv2.setNumThreads(1)  # a child would wait for ever on threads that only its parent has
    all_crops = not all(map(model.uses_stored, scales_mm))
    classify = partial(_classify_batch, database, model, span, all_crops)
    with on_all_cores(classify, batches) as results, database.held_open():
        for _, labels in zip(progress(batches, "Reclassifying"), results, strict=True):
            if labels:
                _store(database, model, labels, outcome)
        tally.catch_up(database, ALL_TIME)
    return outcome


def _store(database: Database, model: Model, labels: list[NewLabel], outcome: Outcome) -> None:
    with database.write() as connection:
        outcome.changed += labelled.write_labels(connection, model.name, labels)
        # Minutes that are behind us are tallied as we go, so that the page stays quick.
        tally.refresh(connection, labels[-1][0].time_us - 2 * MINUTE_US, MINUTES_AT_ONCE)
    answered = sum(answer is not None for _, answer in labels)
    outcome.relabelled += answered
    outcome.unmeasurable += len(labels) - answered


def _classify_batch(
    database: Database, model: Model, span: Span, all_crops: bool, ids: range
) -> list[NewLabel]:
    with database.read() as connection:
        sightings = labelled.stored_sightings(connection, ids, span, all_crops)
    groups = itertools.groupby(sightings, lambda one: (one.pixel_mm, is_whole(one.descriptor)))
    return [label for _, alike in groups for label in _classify(list(alike), model)]


def _classify(sightings: Sequence[StoredSighting], model: Model) -> Iterator[NewLabel]:
    """For sightings of one pixel size, of which all or none have a descriptor."""
    pixel_mm = sightings[0].pixel_mm
    if is_whole(sightings[0].descriptor) and model.uses_stored(pixel_mm):
        stored = [one.descriptor or b"" for one in sightings]
        return zip(sightings, model.classify_stored(stored, [], pixel_mm), strict=True)
    cutouts = [one.crop and _cutout(one.crop) for one in sightings]
    answers = iter(model.classify([cutout for cutout in cutouts if cutout], pixel_mm))
    return zip(sightings, [next(answers) if cutout else None for cutout in cutouts], strict=True)


def _cutout(crop: StoredCrop) -> Cutout | None:
    try:
        particle = isolate(decode_image(crop.png), crop.box)
    except ImageError:
        return None
    return particle.cutout if particle else None
