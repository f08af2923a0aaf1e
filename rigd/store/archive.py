"""Move old crops to another file and back, a few at a time. Only what was read back is removed."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, delete, func, insert, select

from rigd.errors import RigdError
from rigd.store.database import Database
from rigd.store.disk import disk_space
from rigd.store.spans import during
from rigd.store.tables import crops, minutes, particles, reviews, runs
from rigd.times import Span

CROPS_A_STEP = 1000
_RUN_IDENTITY = select(runs.c.id, runs.c.source, runs.c.started_us)

Rows = Sequence[Row[Any]]


def move_crops(database: Database, path: Path, before_us: int) -> Iterator[int]:
    """Yield the number moved at each step. Crops that a person has labelled stay, for training.

    The archive is a rigd database too, with a copy of each crop's particle and run.
    """
    if path.exists() and path.samefile(database.path):
        raise RigdError(f"{path} is the database itself: name another file for the archive")
    archive = Database(path, create=True)
    if not _is_ours(database, archive):
        raise RigdError(f"{path} holds another database's data: name a new file")
    if not is_archive(archive):
        raise RigdError(f"{path} is a backup, which the next one may replace: name another file")
    after_id = 0
    while pictures := _next_crops(database, before_us, after_id):
        after_id = pictures[-1].particle_id
        ids = [picture.particle_id for picture in pictures]
        with database.read() as source, archive.write() as target:
            _copy(target, runs, source.execute(select(runs)).all())
            _copy(target, particles, _rows(source, particles, particles.c.id.in_(ids)))
            _copy(target, crops, pictures)
        with archive.read() as target:  # a new connection, with nothing cached
            if _rows(target, crops, crops.c.particle_id.in_(ids)) != pictures:
                raise RigdError(f"{path} does not give back what was written: use another disk")
        with database.write() as source:
            source.execute(delete(crops).where(crops.c.particle_id.in_(ids), _not_reviewed()))
        database.give_back_free_space()
        yield len(ids)


def restore_crops(
    database: Database, path: Path, span: Span, keep_free_mb: int | None = None
) -> Iterator[int]:
    """Copy the span's crops from an archive or a backup, which is left as it is.

    Yield the number that the database lacked, at each step.
    """
    archive = Database(path, as_is=True)
    if not _is_ours(database, archive):
        raise RigdError(f"{path} was not made from {database.path}: name its database with --db")
    seen = particles.c
    inside = during(seen.time_us, span)
    with archive.read() as source:
        first_id, last_id = source.execute(
            select(func.min(seen.id), func.max(seen.id)).where(inside)
        ).one()
    after_id = (first_id or 0) - 1
    is_inside = select(seen.id).where(seen.id == crops.c.particle_id, inside).exists()
    while last_id:
        with archive.read() as source:
            ahead = crops.c.particle_id.between(after_id + 1, last_id)
            if not (pictures := _rows(source, crops, ahead & is_inside)):
                return
            ids = [picture.particle_id for picture in pictures]
            identity = select(seen.id, seen.run_id, seen.time_us).where(seen.id.in_(ids))
            theirs = set(source.execute(identity))
        if (space := disk_space(database.path, keep_free_mb)).is_low:
            raise RigdError(
                f"only {space.free_mb:.0f} MB are free beside {database.path}:"
                " make room, or bring back less with --since and --until"
            )
        with database.write() as target:
            same = {row.id for row in theirs.intersection(target.execute(identity))}
            count = _copy(target, crops, [row for row in pictures if row.particle_id in same])
        after_id = ids[-1]
        yield count


def is_archive(database: Database) -> bool:
    """An archive has no `minutes`, whereas a database with snow and its backup both do."""
    with database.read() as connection:
        return connection.execute(select(minutes).limit(1)).first() is None


def _is_ours(database: Database, archive: Database) -> bool:
    with database.read() as source, archive.read() as target:
        return set(target.execute(_RUN_IDENTITY)) <= set(source.execute(_RUN_IDENTITY))


def _next_crops(database: Database, before_us: int, after_id: int) -> Rows:
    age = select(particles.c.time_us).where(particles.c.id == crops.c.particle_id)
    due = (crops.c.particle_id > after_id) & (age.scalar_subquery() < before_us) & _not_reviewed()
    with database.read() as source:
        return _rows(source, crops, due)


def _not_reviewed() -> ColumnElement[bool]:
    return crops.c.particle_id.not_in(select(reviews.c.particle_id))


def _rows(connection: Connection, table: Table, wanted: ColumnElement[bool]) -> Rows:
    query = select(table).where(wanted).order_by(table.c[0]).limit(CROPS_A_STEP)
    return connection.execute(query).all()


def _copy(connection: Connection, table: Table, rows: Rows) -> int:
    """Return how many were new."""
    statement = insert(table).prefix_with("OR IGNORE")
    return connection.execute(statement, [row._asdict() for row in rows]).rowcount if rows else 0
