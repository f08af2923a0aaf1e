"""Move old crops to another file, a few at a time, removing only what has been read back."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, delete, insert, select

from rigd.errors import RigdError
from rigd.store.database import Database
from rigd.store.tables import crops, particles, reviews, runs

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
    _check_is_ours(database, archive)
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
        began_s = time.monotonic()
        with database.write() as source:
            source.execute(delete(crops).where(crops.c.particle_id.in_(ids), _not_reviewed()))
        database.give_back_free_space()
        time.sleep(time.monotonic() - began_s)  # SQLite's lock is not fair: let the daemon in
        yield len(ids)


def _check_is_ours(database: Database, archive: Database) -> None:
    with database.read() as source, archive.read() as target:
        if not set(target.execute(_RUN_IDENTITY)) <= set(source.execute(_RUN_IDENTITY)):
            raise RigdError(f"{archive.path} holds another database's data: name a new file")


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


def _copy(connection: Connection, table: Table, rows: Rows) -> None:
    connection.execute(insert(table).prefix_with("OR IGNORE"), [row._asdict() for row in rows])
