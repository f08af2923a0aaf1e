"""What a new run needs to know of earlier ones, to fit its times to theirs."""

import json
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import func, select, update

from rigd.records import Trouble
from rigd.store.database import Database
from rigd.store.tables import minutes, runs
from rigd.times import Span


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


def last_trusted_frame_us(database: Database, since_us: int, until_us: int) -> int | None:
    """The last frame between these times that a camera took by a clock that was not in doubt."""
    query = (
        select(minutes.c.last_us)
        .join(runs)
        .where(
            minutes.c.time_us.between(since_us, until_us),
            minutes.c.troubles.bitwise_and(int(Trouble.DOUBTFUL_CLOCK)) == 0,
            runs.c.fingerprint.is_(None),
            ~runs.c.source.startswith("folder "),
        )
        .order_by(minutes.c.time_us.desc(), minutes.c.last_us.desc())
    )
    with database.read() as connection:
        return connection.scalar(query.limit(1))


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
