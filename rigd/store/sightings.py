"""Sightings and tracks in full, a stretch at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from rigd.classes import GRAUPEL
from rigd.store.coverage import overlapped, run_minutes
from rigd.store.database import Database
from rigd.store.tracks import Columns, Tracked, read_tracked, span_of_next
from rigd.times import MINUTE_US, Span

SIGHTINGS_A_STRETCH = 50_000

_COLUMNS: Columns = {
    **{
        name: ("i8", name)
        for name in ("id", "frame", "x", "y", "width", "height", "pixel_count", "flags")
    },
    **{name: ("i8", name) for name in ("track", "step")},
    **{
        name: ("f8", name)
        for name in ("area_mm2", "max_dimension_mm", "volume_m3", "sharpness", "confidence")
    },
    "fall_speed_m_s": ("f8", "fall_speed_m_s"),
    "looks_like_graupel": ("?", f"p.label = '{GRAUPEL}'"),
}
_HAS_CROP: Columns = {"has_crop": ("?", "EXISTS (SELECT 1 FROM crops WHERE particle_id = p.id)")}


class Stretch(NamedTuple):
    tracked: Tracked
    counted: NDArray[np.bool_]  # the sightings inside the stretch that no earlier run overlaps

    @property
    def firsts(self) -> NDArray[np.intp]:
        """The first sighting of each track that begins here."""
        return np.flatnonzero(self.counted & (self.tracked.sightings["step"] == 0))


def read_stretch(connection: Connection, span: Span, with_crops: bool = False) -> Stretch:
    tracked = read_tracked(connection, span, _COLUMNS | _HAS_CROP if with_crops else _COLUMNS)
    times_us, run_ids = tracked.sightings["time_us"], tracked.run_ids
    counted = span.holds(times_us)
    if counted.any():
        minutes = run_minutes(
            connection, span.within(Span(int(times_us[0]), int(times_us[-1]) + 1))
        )
        for time_us in np.unique(minutes["time_us"][1:][np.diff(minutes["time_us"]) == 0]):
            rows = slice(*np.searchsorted(times_us, [time_us, time_us + MINUTE_US]))
            shared = minutes[minutes["time_us"] == time_us]
            counted[rows] &= ~overlapped(shared, run_ids[rows], times_us[rows])
    return Stretch(tracked, counted)


def stretches(database: Database, span: Span, with_crops: bool = False) -> Iterator[Stretch]:
    """At least one. Each has its own transaction: a long read would let the daemon's log grow."""
    rest = span
    while True:
        with database.read() as connection:
            part = span_of_next(connection, rest, SIGHTINGS_A_STRETCH)
            stretch = read_stretch(connection, part, with_crops)
        yield stretch
        if part == rest:
            return
        rest = Span(part.until_us, span.until_us)


def read_runs(connection: Connection, span: Span) -> list[dict[str, object]]:
    """The runs that reached any minute of the span."""
    found = connection.exec_driver_sql(
        "SELECT id, source, version, model, pixel_mm, depth_mm, settings FROM runs WHERE id IN"
        " (SELECT run_id FROM minutes WHERE time_us >= ? AND time_us < ?) ORDER BY id",
        tuple(span.whole_minutes()),
    )
    return [dict(run) for run in found.mappings()]


def read_model_changes(connection: Connection) -> list[dict[str, object]]:
    found = connection.exec_driver_sql(
        "SELECT model, first_particle_id, last_particle_id FROM model_changes ORDER BY id"
    )
    return [dict(change) for change in found.mappings()]
