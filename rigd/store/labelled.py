"""Stored crops and descriptors, and a model's new labels for them."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, insert, select, update

from rigd.classes import LABELS
from rigd.records import Box
from rigd.store.runs import PIXEL_MM_SQL
from rigd.store.tables import model_changes, runs
from rigd.store.tally import invalidate
from rigd.times import Span, now_us

_CROP_COLUMNS = (
    f"p.id, p.run_id, p.time_us, {PIXEL_MM_SQL}, c.png, p.x - c.x, p.y - c.y, p.width, p.height"
)
# CROSS JOIN fixes the order: the crops asked for are few, and the particles are millions.
_CROP_JOINS = "CROSS JOIN particles p ON p.id = c.particle_id CROSS JOIN runs u ON u.id = p.run_id"


class StoredCrop(NamedTuple):
    particle_id: int
    run_id: int
    time_us: int
    pixel_mm: float
    png: bytes
    box: Box  # the particle's, within the crop


class ReviewedCrop(NamedTuple):
    crop: StoredCrop
    label: str
    is_random: bool  # drawn blind, rather than because the model was unsure


class StoredSighting(NamedTuple):
    particle_id: int
    run_id: int
    time_us: int
    pixel_mm: float
    label: str
    descriptor: bytes | None
    crop: StoredCrop | None


NewLabel = tuple[StoredSighting, tuple[str, float, bytes] | None]  # None keeps the old label


def reviewed_crops(connection: Connection) -> Iterator[ReviewedCrop]:
    """Each track's newest review, if it names a class and its crop is still there, by time."""
    rows = connection.exec_driver_sql(
        # SQLite takes the other columns from the row that holds the maximum.
        "WITH newest AS MATERIALIZED (SELECT max(r.time_us), particle_id, r.label, queue"
        " FROM reviews r CROSS JOIN particles p ON p.id = particle_id GROUP BY run_id, track)"
        f" SELECT r.label, r.queue = 'random', {_CROP_COLUMNS}"
        f" FROM newest r CROSS JOIN crops c ON c.particle_id = r.particle_id {_CROP_JOINS}"
        f" WHERE r.label IN ({', '.join('?' * len(LABELS))}) ORDER BY p.time_us, p.id",
        LABELS,
    )
    return (ReviewedCrop(_crop(crop), label, bool(blind)) for label, blind, *crop in rows)


def stored_sightings(
    connection: Connection, ids: range, span: Span, all_crops: bool
) -> list[StoredSighting]:
    """Those that can be classified again. A descriptor replaces the crop, unless `all_crops`."""
    rows = connection.exec_driver_sql(
        f"SELECT p.label, p.descriptor, {_CROP_COLUMNS}"
        " FROM particles p CROSS JOIN runs u ON u.id = p.run_id LEFT JOIN crops c"
        " ON c.particle_id = iif(? OR p.descriptor IS NULL, p.id, NULL)"
        " WHERE p.id >= ? AND p.id < ? AND +p.time_us >= ? AND +p.time_us < ?"
        " AND (c.png NOTNULL OR p.descriptor NOTNULL AND NOT ?) ORDER BY p.id",
        (all_crops, ids.start, ids.stop, *span, all_crops),
    )
    return [
        StoredSighting._make((*crop[:4], label, descriptor, _crop(crop) if crop[4] else None))
        for label, descriptor, *crop in rows.all()
    ]


def read_crop(connection: Connection, particle_id: int) -> StoredCrop | None:
    query = f"SELECT {_CROP_COLUMNS} FROM crops c {_CROP_JOINS} WHERE c.particle_id = ?"
    row = connection.exec_driver_sql(query, (particle_id,)).first()
    return _crop(row) if row else None


def pixel_sizes_mm(connection: Connection) -> list[float]:
    return list(connection.execute(select(runs.c.pixel_mm).distinct()).scalars())


def ids_to_relabel(connection: Connection, model: str, span: Span) -> list[range]:
    """Ranges of ids that cover every sighting in the span that this model has not labelled."""
    first, stop = connection.exec_driver_sql(
        "SELECT min(id), max(id) + 1 FROM particles WHERE time_us >= ? AND time_us < ?",
        tuple(span),
    ).one()
    if first is None:
        return []
    changes = connection.exec_driver_sql(
        "SELECT first_particle_id, ifnull(last_particle_id + 1, ?), model = ?"
        " FROM model_changes ORDER BY id",
        (stop, model),
    ).all()
    bounds = np.array([(first, stop), *(change[:2] for change in changes)]).clip(first, stop)
    edges = np.unique(bounds)
    done = np.zeros(len(edges) - 1, np.bool_)
    for (start, end), change in zip(np.searchsorted(edges, bounds[1:]), changes, strict=True):
        done[start:end] = change[2]
    pieces = itertools.compress(itertools.pairwise(edges.tolist()), ~done)
    return [range(start, end) for start, end in pieces]


def write_labels(connection: Connection, model: str, labels: Sequence[NewLabel]) -> int:
    """Store labels that come in order of id, and say how many differ from the old ones."""
    if answered := [(*answer, old.particle_id) for old, answer in labels if answer]:
        connection.exec_driver_sql(
            "UPDATE particles SET label = ?, confidence = ?, likelihoods = ? WHERE id = ?", answered
        )
    for _, run in itertools.groupby(labels, lambda label: label[0].run_id):
        times_us = [old.time_us for old, _ in run]
        invalidate(connection, min(times_us), max(times_us))
    ids = np.array([old.particle_id for old, _ in labels])
    for unbroken in np.split(ids, np.flatnonzero(np.diff(ids) > 1) + 1):
        _record_change(connection, model, int(unbroken[0]), int(unbroken[-1]))
    return sum(old.label != answer[0] for old, answer in labels if answer)


def _record_change(connection: Connection, model: str, first_id: int, last_id: int) -> None:
    """Lengthen the newest row where this carries on from it, so that one job leaves one row."""
    change = model_changes.c
    newest = select(change.id).order_by(change.id.desc()).limit(1).scalar_subquery()
    lengthened = connection.execute(
        update(model_changes)
        .where(change.id == newest, change.model == model, change.last_particle_id == first_id - 1)
        .values(last_particle_id=last_id)
    )
    if not lengthened.rowcount:
        connection.execute(
            insert(model_changes).values(
                time_us=now_us(),
                model=model,
                first_particle_id=first_id,
                last_particle_id=last_id,
            )
        )


def _crop(row: Sequence[Any]) -> StoredCrop:
    particle_id, run_id, time_us, pixel_mm, png, *box = row
    return StoredCrop(particle_id, run_id, time_us, pixel_mm, png, Box(*box))
