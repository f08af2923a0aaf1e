"""Sightings, each with the one class of its track."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from rigd.classes import GRAUPEL, SNOWFLAKE
from rigd.records import LONGEST_TRACK_US, Floats, Integers, Records
from rigd.store.arrays import fetch
from rigd.times import Span
from rigd.weather.tallies import GRAUPEL_KIND, SNOWFLAKE_KIND, UNCLASSIFIED_KIND

_TRACK_BITS = 44  # ten years of one run at 53 fps, and half a million runs

# A column's name, its type, and the SQL that gives it.
Columns = dict[str, tuple[str, str]]

# How far an unflagged sighting leans to graupel; never 0, which is a flagged one's silence.
VOTE = f"iif(p.flags, 0, (p.confidence - 0.499999) * iif(p.label = '{GRAUPEL}', 1, -1))"
REVIEWED_KIND = (
    f"CASE r.label WHEN '{SNOWFLAKE}' THEN {SNOWFLAKE_KIND}"
    f" WHEN '{GRAUPEL}' THEN {GRAUPEL_KIND} ELSE {UNCLASSIFIED_KIND} END"
)

_ALWAYS: Columns = {
    "time_us": ("i8", "p.time_us"),
    "run_and_track": ("i8", f"(run_id << {_TRACK_BITS}) + track"),
    "vote": ("f8", VOTE),
    # The time of a review with its class in the last two bits, so that the newest is the largest.
    "review": ("i8", f"ifnull((r.time_us << 2) + {REVIEWED_KIND}, -1)"),
}


class Tracked(NamedTuple):
    """Sightings in order of time, and the whole of each track that they belong to."""

    sightings: Records
    track: Integers  # each sighting's row in the arrays below
    kind: Integers  # a person's newest label, else the mean probability of the unflagged sightings
    model_kind: Integers  # the latter alone

    @property
    def run_ids(self) -> Integers:
        return np.asarray(self.sightings["run_and_track"] >> _TRACK_BITS)

    def mean(self, values: Floats) -> Floats:
        """Each track's mean of one value a sighting, passing over NaN."""
        known = ~np.isnan(values)
        sums = np.bincount(self.track[known], values[known], len(self.kind))
        counts = np.bincount(self.track[known], minlength=len(self.kind))
        return np.asarray(sums / np.where(counts, counts, np.nan))


def read_tracked(connection: Connection, span: Span, columns: Columns) -> Tracked:
    """The span's sightings, and enough on either side to complete their tracks."""
    columns = _ALWAYS | columns
    sightings = fetch(
        connection,
        np.dtype([(name, dtype) for name, (dtype, _) in columns.items()]),
        f"SELECT {', '.join(sql for _, sql in columns.values())}"
        " FROM particles p LEFT JOIN reviews r ON r.particle_id = p.id"
        " WHERE p.time_us >= ? AND p.time_us < ? ORDER BY p.time_us",
        span.since_us - LONGEST_TRACK_US,
        span.until_us + LONGEST_TRACK_US,
    )
    tracks, track = np.unique(sightings["run_and_track"], return_inverse=True)
    votes = np.bincount(track, sightings["vote"], len(tracks))
    voters = np.bincount(track, sightings["vote"] != 0, len(tracks))
    model_kind = np.select(
        [voters == 0, votes > 0], [UNCLASSIFIED_KIND, GRAUPEL_KIND], SNOWFLAKE_KIND
    )
    review = np.full(len(tracks), -1)
    np.maximum.at(review, track, sightings["review"])
    return Tracked(sightings, track, np.where(review < 0, model_kind, review & 3), model_kind)


def span_of_next(connection: Connection, span: Span, sightings: int) -> Span:
    """The start of `span` that holds about so many sightings, or all of it if there are fewer."""
    last_us = connection.exec_driver_sql(
        "SELECT time_us FROM particles WHERE time_us >= ? AND time_us < ?"
        " ORDER BY time_us LIMIT 1 OFFSET ?",
        (*span, sightings - 1),
    ).scalar()
    return span if last_us is None else Span(span.since_us, last_us + 1)
