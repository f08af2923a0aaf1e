"""People's labels: giving one, changing it, taking it back, and how many there are."""

from collections import Counter
from contextlib import suppress
from typing import Literal

from sqlalchemy import Connection, delete, func, insert, select

from rigd.errors import RigdError
from rigd.records import LONGEST_TRACK_US
from rigd.store.database import Database, StoreError
from rigd.store.tables import particles, reviews
from rigd.store.tally import catch_up, invalidate
from rigd.times import Span, now_us

Queue = Literal["uncertain", "random"]


class NoSuchParticleError(RigdError):
    pass


class ChangedSinceError(RigdError):
    def __init__(self, label: str | None) -> None:
        super().__init__(f"its label is {label or 'gone'} by now")
        self.label = label


def give_label(
    database: Database,
    particle_id: int,
    label: str | None,
    queue: Queue,
    was: str | None = None,
    seen_us: int | None = None,
) -> None:
    """Change a track's label from `was` to `label`, where None is no label.

    So it is safe to repeat, and never overwrites what its giver has not seen. `seen_us` tells the
    sighting from one of the same number in another database. A second thought keeps the first
    one's queue, as it does not alter how the crop was drawn.
    """
    seen, said = particles.c, reviews.c
    sighting = select(seen.run_id, seen.track, seen.time_us).filter_by(id=particle_id)
    with database.write() as connection:
        found = connection.execute(sighting).first()
        if not found or seen_us not in (None, found.time_us):
            raise NoSuchParticleError(f"there is no particle {particle_id} of that time")
        near = Span(found.time_us - LONGEST_TRACK_US, found.time_us + LONGEST_TRACK_US)
        track = select(seen.id).filter_by(run_id=found.run_id, track=found.track)
        is_of_track = said.particle_id.in_(track.where(seen.time_us.between(*near)))
        newest = select(said.label, said.queue).where(is_of_track).order_by(said.time_us.desc())
        current, first_queue = connection.execute(newest).first() or (None, queue)
        if current == label:
            return
        if current != was:
            raise ChangedSinceError(current)
        # Labels stay in order, even on a clock that has been set back.
        time_us = max(now_us(), (connection.scalar(select(func.max(said.time_us))) or 0) + 1)
        connection.execute(delete(reviews).where(is_of_track))
        if label:
            review = {"particle_id": particle_id, "label": label, "queue": first_queue}
            connection.execute(insert(reviews).values(**review, time_us=time_us))
        invalidate(connection, found.time_us, found.time_us)
    with suppress(StoreError):  # the label is safe, and readers tally what is out of date
        catch_up(database, near)


def count_labels(connection: Connection) -> Counter[tuple[str, str]]:
    """Tracks, by the queue and label of their newest review."""
    rows = connection.exec_driver_sql(
        "SELECT queue, r.label, max(r.time_us) FROM reviews r"
        " CROSS JOIN particles p ON p.id = particle_id GROUP BY run_id, track"
    )
    return Counter((queue, label) for queue, label, _ in rows)
