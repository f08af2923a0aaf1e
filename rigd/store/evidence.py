"""Sightings and all that bears on them, a block of time at once.

A block is what `weather` interprets in one piece: the longest stretch, of a power of two of
minutes, that holds no more than so many sightings. So light snow is seen with the hours around it.
"""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Float, Select, case, cast, exists, func, select

from rigd.classes import LABELS
from rigd.records import LONGEST_TRACK_US, Records
from rigd.settings import CameraSettings
from rigd.store.arrays import dtype_of, fetch
from rigd.store.coverage import (
    coverage_of,
    overlapped,
    run_minutes,
    sighted_minutes,
    superseded_runs,
)
from rigd.store.exclusions import are_excluded, read_exclusions
from rigd.store.spans import during
from rigd.store.tables import crops, model_changes, particles, reviews, runs
from rigd.times import MINUTE_US, Span
from rigd.weather.evidence import COVERAGE, NEEDED, NO_CLASS, Evidence

BLOCK_SIGHTINGS = 10_000
LONGEST_BLOCK_US = 2048 * MINUTE_US

HAS_CROP = exists().where(crops.c.particle_id == particles.c.id).label("has_crop")
# The columns of numbers that the estimate does not need.
MEASURED = [c for c in particles.c if c.name not in NEEDED and c.type.python_type in (int, float)]

Columns = Sequence[ColumnElement[Any]]


def block_at(connection: Connection, time_us: int) -> Span:
    length_us = MINUTE_US
    while length_us < LONGEST_BLOCK_US:
        if (
            nth_sighting_us(connection, aligned(time_us, 2 * length_us), BLOCK_SIGHTINGS)
            is not None
        ):
            break
        length_us *= 2
    return aligned(time_us, length_us)


def blocks_in(connection: Connection, span: Span) -> Iterator[Span]:
    """The blocks that hold the span's sightings."""
    while (time_us := nth_sighting_us(connection, span, 0)) is not None:
        yield (block := block_at(connection, time_us))
        span = Span(block.until_us, span.until_us)


def aligned(time_us: int, length_us: int) -> Span:
    return Span(time_us - time_us % length_us, time_us - time_us % length_us + length_us)


def nth_sighting_us(connection: Connection, span: Span, number: int) -> int | None:
    """The time of the span's sighting of that number, from 0, if it has so many."""
    time_us = particles.c.time_us
    query = select(time_us).where(during(time_us, span))
    return connection.scalar(query.order_by(time_us).offset(number).limit(1))


def read_evidence(connection: Connection, block: Span, also: Columns = ()) -> Evidence:
    """Of a block that has sightings. `also` are further columns to read for each."""
    seen, said = particles.c, reviews.c
    reach = Span(block.since_us - LONGEST_TRACK_US, block.until_us + LONGEST_TRACK_US)
    sightings = fetch(connection, _sightings(also).where(during(seen.time_us, reach)))
    ids, times_us = (int(sightings["id"].min()), int(sightings["id"].max())), sightings["time_us"]
    given = _REVIEWS.where(said.particle_id.between(*ids))
    inside = block.holds(times_us) & ~are_excluded(read_exclusions(connection, reach), times_us)
    inside &= ~np.isin(sightings["run_id"], superseded_runs(connection))
    counted, sighted = inside.copy(), Span(int(times_us[0]), int(times_us[-1]) + 1).whole_minutes()
    if not len(minutes := run_minutes(connection, sighted)):
        minutes = sighted_minutes(connection, sighted)
    for time_us in np.unique(minutes["time_us"][1:][np.diff(minutes["time_us"]) == 0]):
        rows = slice(*np.searchsorted(times_us, [time_us, time_us + MINUTE_US]))
        shared = minutes[minutes["time_us"] == time_us]
        counted[rows] &= ~overlapped(shared, sightings["run_id"][rows], times_us[rows])
    exposure = cast(func.json_extract(runs.c.settings, "$.camera.exposure_us"), Float)
    exposure_us = connection.scalar(
        select(exposure).where(runs.c.id == int(sightings["run_id"][-1]))
    )
    return Evidence(
        sightings,
        inside,
        counted,
        fetch(connection, given),
        coverage_of(minutes, sighted, []),
        float(exposure_us or CameraSettings().exposure_us),  # "keep" is cast to 0
        _model_changes(connection, *ids),
    )


def no_evidence(also: Columns = ()) -> Evidence:
    sightings, given = (np.empty(0, dtype_of(query)) for query in (_sightings(also), _REVIEWS))
    none = np.empty(0, bool)
    return Evidence(sightings, none, none, given, np.empty(0, COVERAGE), 1, given)


def _sightings(also: Columns) -> Select[*tuple[Any, ...]]:
    seen = particles.c
    return select(*seen[NEEDED], _kind_of(seen.label), *also).order_by(seen.time_us)


def _model_changes(connection: Connection, first_id: int, last_id: int) -> Records:
    change = model_changes.c
    until_id = func.coalesce(change.last_particle_id, last_id).label("last_id")
    query = select(change.first_particle_id.label("first_id"), until_id, change.model)
    query = query.where(change.first_particle_id <= last_id, until_id >= first_id)
    changes = fetch(connection, query.order_by(change.id))
    changes["model"] = [zlib.crc32(name.encode()) for name in changes["model"]]
    return changes


def _kind_of(label: ColumnElement[str]) -> ColumnElement[int]:
    """A label's place in COUNTED_AS. One that rigd does not know is unclassified."""
    places = {name: place for place, name in enumerate(LABELS)}
    return case(places, value=label, else_=NO_CLASS).label("kind")


_REVIEWS = select(
    reviews.c.particle_id.label("id"),
    _kind_of(reviews.c.label),
    (reviews.c.queue == "random").label("is_random"),
).order_by(reviews.c.time_us)
