"""Commit a run's batches."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

from sqlalchemy import Connection, func, insert, select, text

from rigd.store import tally
from rigd.store.batch import Batch, Crop, Outage, ParticleRow
from rigd.store.database import Database
from rigd.store.runs import Run
from rigd.store.schema import model_changes, particles, runs
from rigd.times import ALL_TIME, MINUTE_US, now_us

ROWS_A_STATEMENT = 16
SETTLED_US = MINUTE_US + 5_000_000  # after a minute's start, by when its last track has ended

# Adds, since after the clock is set back a minute comes round again.
_ADD_TO_MINUTE = text("""
    INSERT INTO minutes (time_us, run_id, frames, unusable, dropped, first_us, last_us, observed_us)
    VALUES (:time_us, :run_id, :frames, :unusable, :dropped, :first_us, :last_us, :observed_us)
    ON CONFLICT DO UPDATE SET
        frames = frames + :frames, unusable = unusable + :unusable, dropped = dropped + :dropped,
        first_us = min(first_us, :first_us), last_us = max(last_us, :last_us),
        observed_us = observed_us + :observed_us, tallied = 0
""")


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
            connection.exec_driver_sql(
                "UPDATE runs SET next_frame = max(next_frame, ?), finished = ? WHERE id = ?",
                (progress, finished, run_id),
            )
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
        _insert(connection, "REPLACE INTO outages", ("run_id", *Outage._fields), outages)
        if self._watched_folder:
            files = [(self._watched_folder, name) for name in batch.files]
            _insert(connection, "REPLACE INTO watched_files", ("folder", "name"), files)

    def _write_particles(self, connection: Connection, run_id: int, batch: Batch) -> None:
        first_id = (connection.scalar(select(func.max(particles.c.id))) or 0) + 1
        rows = [(id_, run_id, *row) for id_, row in enumerate(batch.particles, first_id)]
        _insert(connection, "INSERT INTO particles", ("id", "run_id", *ParticleRow._fields), rows)
        crops = [(id_, *crop) for id_, crop in enumerate(batch.crops, first_id)]
        _insert(connection, "INSERT INTO crops", ("particle_id", *Crop._fields), crops)
        for offset, model in batch.models:
            change = {"model": model, "first_particle_id": first_id + offset, "time_us": now_us()}
            connection.execute(insert(model_changes).values(change))
        if batch.particles:
            times = [row.time_us for row in batch.particles]
            tally.invalidate(connection, min(times), max(times) + 1)


def _insert(
    connection: Connection, verb: str, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]
) -> None:
    """Many rows a statement: the driver hands over the GIL at each, which costs more than a row."""
    head, one = f"{verb} ({', '.join(columns)}) VALUES ", f"({', '.join('?' * len(columns))})"
    whole = len(rows) - len(rows) % ROWS_A_STATEMENT
    if whole:
        starts = range(0, whole, ROWS_A_STATEMENT)
        groups = [tuple(chain(*rows[start : start + ROWS_A_STATEMENT])) for start in starts]
        connection.exec_driver_sql(head + ", ".join([one] * ROWS_A_STATEMENT), groups)
    if rest := list(rows[whole:]):
        connection.exec_driver_sql(head + one, rest)
