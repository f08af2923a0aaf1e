"""Runs: what a new one needs to know of those before it."""

from dataclasses import dataclass

from sqlalchemy import func, select

from rigd.store.database import Database
from rigd.store.schema import minutes, runs, watched_files
from rigd.times import MINUTE_US


@dataclass(frozen=True)
class Run:
    source: str
    settings: str  # JSON
    model: str
    version: str
    pixel_mm: float
    depth_mm: float
    started_us: int
    fingerprint: str | None = None  # of a replayed recording
    next_frame: int = 0
    finished: bool = False
    id: int | None = None  # None until it is stored


def replay_of(database: Database, fingerprint: str) -> Run | None:
    with database.read() as connection:
        row = connection.execute(select(runs).where(runs.c.fingerprint == fingerprint)).first()
    return Run(**row._mapping) if row else None


def has_run(database: Database, source: str, started_us: int) -> bool:
    query = select(runs.c.id).filter_by(source=source, started_us=started_us)
    with database.read() as connection:
        return connection.scalar(query) is not None


def last_live_frame_us(database: Database) -> int | None:
    query = (
        select(minutes.c.last_us)
        .join(runs, runs.c.id == minutes.c.run_id)
        .where(runs.c.fingerprint.is_(None))
        .order_by(minutes.c.time_us.desc(), minutes.c.run_id.desc())
        .limit(1)
    )
    with database.read() as connection:
        last_us: int | None = connection.scalar(query)
    return last_us


def first_free_time_us(database: Database, start_us: int, duration_us: int) -> int:
    """`start_us`, or else the first later whole minute from which no run has frames for so long."""
    with database.read() as connection:
        while taken_us := connection.scalar(
            select(func.max(minutes.c.time_us)).where(
                minutes.c.time_us.between(start_us - MINUTE_US + 1, start_us + duration_us)
            )
        ):
            start_us = taken_us + MINUTE_US
    return start_us


def is_file_done(database: Database, folder: str, name: str) -> bool:
    query = select(watched_files.c.name).filter_by(folder=folder, name=name)
    with database.read() as connection:
        return connection.scalar(query) is not None
