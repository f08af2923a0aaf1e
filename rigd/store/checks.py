"""People's labels beside the model's, from which the model's error on this rig is measured."""

import numpy as np
from sqlalchemy import Connection, Row, func, select

from rigd.records import Records
from rigd.store.sightings import read_stretch
from rigd.store.tables import model_changes, particles, reviews
from rigd.times import Span
from rigd.weather.tracks import NO_CLASS

_CHECK = np.dtype([("time_us", "i8"), ("kind", "i8"), ("model_kind", "i8"), ("model", "O")])


def read_checks(connection: Connection) -> Records:
    """The newest review of each track. `model_kind` is -1 unless that is a fair test."""
    newest = select(
        particles.c.id, particles.c.time_us, reviews.c.queue, func.max(reviews.c.time_us)
    )
    newest = newest.join_from(reviews, particles).group_by(particles.c.run_id, particles.c.track)
    checks = []
    for particle_id, time_us, queue, reviewed_us in connection.execute(newest).all():
        tracked = read_stretch(connection, Span(time_us, time_us + 1), []).tracked
        (track,) = tracked.track[tracked.sightings["id"] == particle_id]
        model, labelled_us = _labelled_by(connection, particle_id) or (None, 0)
        said = tracked.model_kind[track]
        # A model that labelled a crop after its review may have been trained on the answer.
        is_fair = queue == "random" and reviewed_us >= labelled_us and said != NO_CLASS
        checks.append((time_us, tracked.kind[track], said if is_fair else -1, model))
    return np.array(checks, _CHECK)


def model_of(connection: Connection, span: Span) -> str | None:
    """The model that labelled both ends of the span, if it was the same one."""
    time_us = particles.c.time_us
    query = select(particles.c.id).where(time_us >= span.since_us, time_us < span.until_us).limit(1)
    ids = (connection.scalar(query.order_by(order)) for order in (time_us, time_us.desc()))
    first, last = ((_labelled_by(connection, id_ or 0) or [None])[0] for id_ in ids)
    return first if first == last else None


def _labelled_by(connection: Connection, particle_id: int) -> Row[str, int] | None:
    change = model_changes.c
    last_id = func.ifnull(change.last_particle_id, particle_id)
    query = select(change.model, change.time_us).order_by(change.id.desc())
    return connection.execute(
        query.where(change.first_particle_id <= particle_id, last_id >= particle_id)
    ).first()
