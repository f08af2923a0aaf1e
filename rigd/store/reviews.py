"""People's labels: giving one, taking it back, and how many there are."""

from collections import Counter
from contextlib import suppress
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from rigd.errors import RigdError
from rigd.records import LONGEST_TRACK_US
from rigd.store.database import Database, StoreError
from rigd.store.tables import particles, reviews
from rigd.store.tally import catch_up, invalidate
from rigd.times import Span, now_us

Queue = Literal["uncertain", "random"]


class Review(NamedTuple):
    label: str
    queue: Queue
    time_us: int


class Change(NamedTuple):
    """All that it takes to undo a label."""

    particle_id: int
    before: Review | None
    after: Review


class NoSuchParticleError(RigdError):
    pass


class ChangedSinceError(RigdError):
    pass


def give_label(database: Database, particle_id: int, label: str, queue: Queue) -> Change:
    """A second thought keeps the first one's queue, as it does not alter how the crop was drawn."""
    with database.write() as connection:
        before = _review_of(connection, particle_id)
        # A track's newest review counts, even on a clock that has been set back.
        newest_us = connection.scalar(select(func.max(reviews.c.time_us))) or 0
        after = Review(label, before.queue if before else queue, max(now_us(), newest_us + 1))
        seen_us = _put(connection, particle_id, after)
    _tally_again(database, seen_us)
    return Change(particle_id, before, after)


def undo(database: Database, change: Change) -> None:
    with database.write() as connection:
        if _review_of(connection, change.particle_id) != change.after:
            raise ChangedSinceError("that label has been changed elsewhere since: reload the page")
        seen_us = _put(connection, change.particle_id, change.before)
    _tally_again(database, seen_us)


def count_labels(connection: Connection) -> Counter[tuple[str, str]]:
    """Tracks, by the queue and label of their newest review."""
    rows = connection.exec_driver_sql(
        "SELECT queue, r.label, max(r.time_us) FROM reviews r"
        " CROSS JOIN particles p ON p.id = particle_id GROUP BY run_id, track"
    )
    return Counter((queue, label) for queue, label, _ in rows)


def _review_of(connection: Connection, particle_id: int) -> Review | None:
    found = connection.execute(
        select(*(reviews.c[name] for name in Review._fields)).filter_by(particle_id=particle_id)
    ).first()
    return Review(*found) if found else None


def _put(connection: Connection, particle_id: int, review: Review | None) -> int:
    """Set or remove a sighting's review, and return the time of the sighting."""
    seen_us: int | None = connection.scalar(select(particles.c.time_us).filter_by(id=particle_id))
    if seen_us is None:
        raise NoSuchParticleError(f"there is no particle {particle_id}")
    connection.execute(delete(reviews).filter_by(particle_id=particle_id))
    if review:
        connection.execute(insert(reviews).values(particle_id=particle_id, **review._asdict()))
    invalidate(connection, seen_us, seen_us)
    return seen_us


def _tally_again(database: Database, seen_us: int) -> None:
    """Keeps reading quick."""
    with suppress(StoreError):  # the label is safe, and readers tally what is out of date
        catch_up(database, Span(seen_us - LONGEST_TRACK_US, seen_us + LONGEST_TRACK_US))
