"""New labels for stored crops, beside a running daemon.

Worker processes read and judge the crops. This one stores each batch, together with the record
that it is done, in one short transaction: so the job can be stopped at any moment, and resumed.
"""

import itertools
import multiprocessing
import os
import signal
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2

from rigd.classifier.model import Model
from rigd.errors import RigdError
from rigd.learning.progress import Progress, unwatched
from rigd.lifetime import die_with_parent
from rigd.recordings.images import ImageError, decode_image
from rigd.records import Cutout
from rigd.store import labelled, tally
from rigd.store.database import Database
from rigd.store.labelled import NewLabel, StoredCrop
from rigd.times import ALL_TIME, MINUTE_US, Span
from rigd.vision.isolate import isolate

BATCH_IDS = 1000
BATCH_TIMEOUT_S = 120
MINUTES_AT_ONCE = 4
WORKER_NICENESS = 10  # capture comes first


@dataclass
class Outcome:
    relabelled: int = 0
    changed: int = 0  # to the other class
    unmeasurable: int = 0  # damaged, or too faint to find without its frame; the label stays


def reclassify(
    database: Database, model: Model, span: Span = ALL_TIME, progress: Progress = unwatched
) -> Outcome:
    with database.read() as connection:
        for pixel_mm in labelled.pixel_sizes_mm(connection):
            model.check_scale(pixel_mm)
        to_do = labelled.ids_to_relabel(connection, model.name, span)
    batches = [ids[i : i + BATCH_IDS] for ids in to_do for i in range(0, len(ids), BATCH_IDS)]
    outcome = Outcome()
    workers = max(1, min(len(os.sched_getaffinity(0)), len(batches)))
    # Forked, so that they start at once with the model and its machine code in place.
    cv2.setNumThreads(1)  # a child would wait for ever on threads that only its parent has
    job = Database(database.path), model, span  # a connection must not cross a fork
    pool = multiprocessing.get_context("fork").Pool(workers, _start_worker, job)
    with pool, database.held_open():
        results = pool.imap(_judge_batch, batches)
        for _ in progress(batches, "Reclassifying"):
            try:
                labels = results.next(BATCH_TIMEOUT_S)
            except multiprocessing.TimeoutError:
                raise RigdError("a worker stopped answering: run this again to resume") from None
            if labels:
                _store(database, model, labels, outcome)
        _bring_tallies_up_to_date(database)
    return outcome


def _store(database: Database, model: Model, labels: list[NewLabel], outcome: Outcome) -> None:
    with database.write() as connection:
        outcome.changed += labelled.write_labels(connection, model.name, labels)
        # Minutes that are behind us are tallied as we go, so that the page stays quick.
        tally.refresh(connection, labels[-1].time_us - 2 * MINUTE_US, MINUTES_AT_ONCE)
    answered = sum(label.answer is not None for label in labels)
    outcome.relabelled += answered
    outcome.unmeasurable += len(labels) - answered


def _bring_tallies_up_to_date(database: Database) -> None:
    while True:
        started = time.monotonic()
        with database.write() as connection:
            if tally.refresh(connection, ALL_TIME.until_us, MINUTES_AT_ONCE) < MINUTES_AT_ONCE:
                return
        time.sleep(time.monotonic() - started)  # SQLite has no queue: leave the daemon its turn


_job: tuple[Database, Model, Span]  # of this worker process


def _start_worker(database: Database, model: Model, span: Span) -> None:
    global _job
    _job = database, model, span
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    die_with_parent()
    os.nice(WORKER_NICENESS)


def _judge_batch(ids: range) -> list[NewLabel]:
    database, model, span = _job
    with database.read() as connection:
        crops = labelled.stored_crops(connection, ids, span)
    by_scale = itertools.groupby(crops, lambda crop: crop.pixel_mm)
    return [label for mm, alike in by_scale for label in _judge(list(alike), model, mm)]


def _judge(crops: Sequence[StoredCrop], model: Model, pixel_mm: float) -> Iterator[NewLabel]:
    cutouts = [_cutout(crop) for crop in crops]
    answers = iter(model.classify([cutout for cutout in cutouts if cutout], pixel_mm))
    for crop, cutout in zip(crops, cutouts, strict=True):
        answer = next(answers) if cutout else None
        yield NewLabel(crop.particle_id, crop.run_id, crop.time_us, answer)


def _cutout(crop: StoredCrop) -> Cutout | None:
    try:
        particle = isolate(decode_image(crop.png), crop.box)
    except ImageError:
        return None
    return particle.cutout if particle else None
