"""Commit a run's batches."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

from sqlalchemy import Connection, Table, func, select, update
from sqlalchemy.dialects.sqlite import insert

from rigd.store import tables, tally
from rigd.store.batch import Batch, Crop, Outage
from rigd.store.database import Database
from rigd.store.runs import Run
from rigd.store.tables import model_changes, particles, runs
from rigd.times import ALL_TIME, MINUTE_US, now_us

ROWS_A_STATEMENT = 16
SETTLED_US = MINUTE_US + 5_000_000  # after a minute's start, by when its last track has ended

# Adds, since after the clock is set back a minute comes round again.
_ADD_TO_MINUTE = (_NEW := insert(tables.minutes)).on_conflict_do_update(
    set_={
        **{
            name: tables.minutes.c[name] + _NEW.excluded[name]
            for name in ("frames", "unusable", "dropped", "observed_us", "clear_share_sum")
        },
        "first_us": func.min(tables.minutes.c.first_us, _NEW.excluded.first_us),
        "last_us": func.max(tables.minutes.c.last_us, _NEW.excluded.last_us),
        "width": func.ifnull(_NEW.excluded.width, tables.minutes.c.width),
        "height": func.ifnull(_NEW.excluded.height, tables.minutes.c.height),
        "troubles": tables.minutes.c.troubles.bitwise_or(_NEW.excluded.troubles),
        "tallied": 0,
    }
)


class Writer:
    """Writes one run. A failed commit changes nothing, here or there, and may be tried again."""

    def __init__(self, database: Database, run: Run, watched_folder: str | None = None) -> None:
        self._database = database
        self._run = run
        self._watched_folder = watched_folder
        self.run_id = run.id

    def commit(self, batches: Sequence[Batch], finished: bool = False) -> None:
        with self._database.write() as connection:
            run_id = self.run_id or self._begin_run(connection)
            for batch in batches:
                self._write(connection, run_id, batch)
            progress = max((batch.next_frame for batch in batches), default=0)
            values = {"next_frame": func.max(runs.c.next_frame, progress), "finished": finished}
            connection.execute(update(runs).filter_by(id=run_id).values(values))
        self.run_id = run_id

    def tally(self, at_us: int | None = None, most_minutes: int = 10) -> int:
        """Roll up some of the minutes that are over at `at_us`, or some of all; say how many."""
        before_us = ALL_TIME.until_us if at_us is None else at_us - SETTLED_US
        with self._database.write() as connection:
            return tally.refresh(connection, before_us, most_minutes)

    def _begin_run(self, connection: Connection) -> int:
        added = connection.execute(insert(runs).values(asdict(self._run)).returning(runs.c.id))
        return int(added.scalar_one())

    def _write(self, connection: Connection, run_id: int, batch: Batch) -> None:
        for time_us, minute in batch.minutes.items():
            connection.execute(
                _ADD_TO_MINUTE, {"time_us": time_us, "run_id": run_id, **asdict(minute)}
            )
        if batch.particles or batch.models:
            self._write_particles(connection, run_id, batch)
        outages = [(run_id, *outage) for outage in batch.outages.values()]
        _insert(connection, tables.outages, ("run_id", *Outage._fields), outages, "REPLACE")
        cameras = [(run_id, *camera) for camera in batch.cameras]
        _insert(connection, tables.camera_states, ("run_id", "time_us", "description"), cameras)
        if self._watched_folder:
            files = [(self._watched_folder, name) for name in batch.files]
            _insert(connection, tables.watched_files, ("folder", "name"), files, "REPLACE")

    def _write_particles(self, connection: Connection, run_id: int, batch: Batch) -> None:
        first_id = (connection.scalar(select(func.max(particles.c.id))) or 0) + 1
        crops = [(id_, *crop) for id_, crop in enumerate(batch.crops, first_id)]
        _insert(connection, tables.crops, ("particle_id", *Crop._fields), crops)
        for offset, model in batch.models:
            change = {"model": model, "first_particle_id": first_id + offset, "time_us": now_us()}
            connection.execute(insert(model_changes).values(change))
        if batch.particles:
            rows = [
                (id_, run_id, *row.values()) for id_, row in enumerate(batch.particles, first_id)
            ]
            _insert(connection, particles, ("id", "run_id", *batch.particles[0]), rows)
            times = [row["time_us"] for row in batch.particles]
            tally.invalidate(connection, min(times), max(times) + 1)


def _insert(
    connection: Connection,
    table: Table,
    columns: Sequence[str],
    rows: Sequence[tuple[Any, ...]],
    verb: str = "INSERT",
) -> None:
    """Many rows a statement: the driver hands over the GIL at each, which costs more than a row."""
    head = f"{verb} INTO {table} ({', '.join(columns)}) VALUES "
    one = f"({', '.join('?' * len(columns))})"
    whole = len(rows) - len(rows) % ROWS_A_STATEMENT
    if whole:
        starts = range(0, whole, ROWS_A_STATEMENT)
        groups = [tuple(chain(*rows[start : start + ROWS_A_STATEMENT])) for start in starts]
        connection.exec_driver_sql(head + ", ".join([one] * ROWS_A_STATEMENT), groups)
    if rest := list(rows[whole:]):
        connection.exec_driver_sql(head + one, rest)
