"""Sightings and their tracks, a stretch of time at once."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, case, exists, select

from rigd.classes import LABELS
from rigd.records import LONGEST_TRACK_US
from rigd.store.arrays import fetch
from rigd.store.coverage import overlapped, run_minutes
from rigd.store.database import Database
from rigd.store.tables import crops, particles, reviews
from rigd.times import MINUTE_US, Span
from rigd.weather.tracks import NO_CLASS, Tracked, gather

SIGHTINGS_A_STRETCH = 50_000

Columns = Sequence[ColumnElement[Any]]


def kind_of(label: ColumnElement[str]) -> ColumnElement[int]:
    """A label's place in COUNTED_AS. One that rigd does not know is unclassified."""
    places = {name: place for place, name in enumerate(LABELS)}
    return case(places, value=label, else_=NO_CLASS).label("kind")


_ALWAYS = ("id", "time_us", "run_id", "track", "step", "flags", "confidence")
MEASURED = [c for c in particles.c if c.name not in _ALWAYS and c.type.python_type in (int, float)]
HAS_CROP = exists().where(crops.c.particle_id == particles.c.id).label("has_crop")


class Stretch(NamedTuple):
    tracked: Tracked
    counted: NDArray[np.bool_]  # the sightings inside the stretch that no earlier run overlaps

    @property
    def firsts(self) -> NDArray[np.intp]:
        """The first sighting of each track that begins here."""
        return np.flatnonzero(self.counted & (self.tracked.sightings["step"] == 0))


def read_stretch(connection: Connection, span: Span, columns: Columns = MEASURED) -> Stretch:
    """The span's sightings, and enough on either side to complete their tracks."""
    seen, said = particles.c, reviews.c
    reach = span.since_us - LONGEST_TRACK_US, span.until_us + LONGEST_TRACK_US - 1
    query = select(*seen[_ALWAYS], kind_of(seen.label), *columns)
    sightings = fetch(connection, query.where(seen.time_us.between(*reach)).order_by(seen.time_us))
    ids = int(sightings["id"].min(initial=2**62)), int(sightings["id"].max(initial=0))
    given = select(said.particle_id.label("id"), kind_of(said.label), said.time_us)
    labels = fetch(connection, given.where(said.particle_id.between(*ids)).order_by(said.time_us))
    times_us, counted = sightings["time_us"], span.holds(sightings["time_us"])
    if counted.any():
        minutes = run_minutes(
            connection, span.within(Span(int(times_us[0]), int(times_us[-1]) + 1))
        )
        for time_us in np.unique(minutes["time_us"][1:][np.diff(minutes["time_us"]) == 0]):
            rows = slice(*np.searchsorted(times_us, [time_us, time_us + MINUTE_US]))
            shared = minutes[minutes["time_us"] == time_us]
            counted[rows] &= ~overlapped(shared, sightings["run_id"][rows], times_us[rows])
    return Stretch(gather(sightings, labels), counted)


def span_of_next(connection: Connection, span: Span, sightings: int) -> Span:
    """The start of `span` that holds about so many sightings, or all of it if there are fewer."""
    time_us = particles.c.time_us
    query = select(time_us).where(time_us >= span.since_us, time_us < span.until_us)
    last_us = connection.scalar(query.order_by(time_us).offset(sightings - 1).limit(1))
    return span if last_us is None else Span(span.since_us, last_us + 1)


def stretches(database: Database, span: Span, columns: Columns = MEASURED) -> Iterator[Stretch]:
    """At least one. Each has its own transaction: a long read would let the daemon's log grow."""
    rest = span
    while True:
        with database.read() as connection:
            part = span_of_next(connection, rest, SIGHTINGS_A_STRETCH)
            stretch = read_stretch(connection, part, columns)
        yield stretch
        if part == rest:
            return
        rest = Span(part.until_us, span.until_us)
