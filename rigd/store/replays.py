"""What a new replay needs to know of earlier ones: whether it is stored, and which time is free."""

import json
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import func, select, update

from rigd.store.database import Database
from rigd.store.runs import Run
from rigd.store.tables import minutes, runs
from rigd.times import MINUTE_US, Span


class Replayed(NamedTuple):
    source: str
    span: Span  # of its frames


class Sampled(NamedTuple):
    """A replay whose time was a guess, and which a fuller copy of its recording would supersede."""

    id: int
    fingerprint: str
    started_us: int
    frames: int
    sample: dict[str, int]


def replay_of(database: Database, fingerprint: str) -> Run | None:
    with database.read() as connection:
        row = connection.execute(select(runs).where(runs.c.fingerprint == fingerprint)).first()
    return Run(**row._mapping) if row else None


def has_run(database: Database, source: str, started_us: int) -> bool:
    query = select(runs.c.id).filter_by(source=source, started_us=started_us)
    with database.read() as connection:
        return connection.scalar(query) is not None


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


def replays_named(database: Database, text: str) -> list[Replayed]:
    """The replays with frames that have `text` in their path."""
    query = (
        select(runs.c.source, func.min(minutes.c.first_us), func.max(minutes.c.last_us))
        .join(minutes)
        .where(runs.c.fingerprint.is_not(None), runs.c.source.contains(text, autoescape=True))
        .group_by(runs.c.id)
    )
    with database.read() as connection:
        rows = connection.execute(query).all()
    return [Replayed(source, Span(first_us, last_us + 1)) for source, first_us, last_us in rows]


def sampled_replays(database: Database, source: str) -> list[Sampled]:
    """Those of this path that are not yet superseded, oldest first."""
    query = select(*runs.c["id", "fingerprint", "started_us", "next_frame", "sample"]).filter_by(
        source=source, superseded=0
    )
    with database.read() as connection:
        rows = connection.execute(query.where(runs.c.sample.is_not(None)).order_by(runs.c.id))
        return [Sampled._make((*row[:-1], json.loads(row.sample))) for row in rows]


def supersede(database: Database, run_ids: Collection[int]) -> None:
    """Stop counting these runs. Their rows stay."""
    with database.write() as connection:
        theirs = update(minutes).where(minutes.c.run_id.in_(run_ids))
        connection.execute(theirs.values(tallied=0))
        connection.execute(update(runs).where(runs.c.id.in_(run_ids)).values(superseded=1))
