"""Crops to look at, one a track, found in the same time however large the database is.

The two queues offer only unflagged crops of tracks that nobody has labelled, and none from
excluded time. `lent` are further tracks to pass over.
"""

import itertools
import json
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from rigd.records import LONGEST_TRACK_US, Box, Integers
from rigd.store.crop_choice import in_fair_order
from rigd.store.runs import PIXEL_MM_SQL
from rigd.times import Span

WINDOWS, SIGHTINGS_A_WINDOW = 20, 10_000  # where the least certain crops are looked for
MOST_DRAWS = 50_000
_IDS_A_QUERY = 256
_NEWEST_SIGHTINGS = 300
_CROPS_A_MARK = 12
_CONFIDENCE_BANDS = ((0, 0.6), (0.6, 0.8), (0.8, 2))  # the first mostly suffices, and sorts quickly

_COUNTS = "NOT EXISTS (SELECT 1 FROM exclusions WHERE p.time_us BETWEEN since_us AND until_us - 1)"
_IS_FIRST_OFFERED = f"""(p.step = 0 OR NOT EXISTS (
    SELECT 1 FROM particles q CROSS JOIN crops ON particle_id = q.id
    WHERE q.time_us BETWEEN p.time_us - {LONGEST_TRACK_US} AND p.time_us
    AND q.track = p.track AND q.run_id = p.run_id AND q.step < p.step AND NOT q.flags))"""

Track = tuple[int, int]  # its run, and its number in that run


class ShownCrop(NamedTuple):
    particle_id: int
    run_id: int
    track: int
    time_us: int
    size_mm: float
    flags: int
    model_label: str
    confidence: float
    reviewed_as: str | None
    queue: str | None
    pixel_mm: float
    png: bytes
    box: Box  # the particle's, within the crop


def least_certain(
    connection: Connection, count: int, lent: Collection[Track] = ()
) -> list[ShownCrop]:
    """From all sightings where they are few; else from windows spread over them, to the newest.

    An index on confidence would tax every write, and fill up with crops long since archived.
    """
    windows = json.dumps(_windows(connection, _pictured_ids(connection)))
    query = (
        "SELECT p.id FROM json_each(?) w CROSS JOIN particles p"
        " ON p.id >= json_extract(w.value, '$[0]') AND p.id < json_extract(w.value, '$[1]')"
        " WHERE NOT flags AND confidence >= ? AND confidence < ? ORDER BY confidence, p.id DESC"
    )
    bands = (_ids(connection, query, windows, *band) for band in _CONFIDENCE_BANDS)
    return _offer(connection, bands, count, lent)


def drawn_at_random(
    connection: Connection, count: int, random: np.random.Generator, lent: Collection[Track] = ()
) -> list[ShownCrop]:
    """Every track is as likely as any other.

    Ids are drawn evenly, and each track has just one that is accepted. Taking any sighting would
    favour snowflakes, which fall slowly and are seen more often.
    """
    return _offer(connection, _draws(connection, random), count, lent, _IS_FIRST_OFFERED)


def last_labelled(connection: Connection, count: int, skipped: int = 0) -> list[ShownCrop]:
    """The crop that holds each track's label, newest label first."""
    query = (
        "SELECT particle_id, max(r.time_us) AS given_us FROM reviews r CROSS JOIN particles p"
        " ON p.id = particle_id GROUP BY run_id, track ORDER BY given_us DESC, p.id"
        " LIMIT ? OFFSET ?"
    )
    return _read(connection, connection.exec_driver_sql(query, (count, skipped)).scalars())


def whole_track(connection: Connection, particle_id: int) -> list[ShownCrop]:
    """Every crop of this sighting's track, in order."""
    query = (
        "SELECT q.id FROM particles p CROSS JOIN particles q ON q.time_us"
        f" BETWEEN p.time_us - {LONGEST_TRACK_US} AND p.time_us + {LONGEST_TRACK_US}"
        " AND q.track = p.track AND q.run_id = p.run_id WHERE p.id = ? ORDER BY q.step"
    )
    return _read(connection, connection.exec_driver_sql(query, (particle_id,)).scalars())


def newest(connection: Connection, count: int) -> list[ShownCrop]:
    """The best crop of each of the latest tracks, labelled or not."""
    # SQLite takes the id from the row that holds the minimum.
    best = connection.exec_driver_sql(
        "SELECT id, min(iif(id IN (SELECT particle_id FROM reviews), -1, flags))"
        " FROM (SELECT particle_id FROM crops ORDER BY particle_id DESC LIMIT ?)"
        " CROSS JOIN particles ON id = particle_id GROUP BY run_id, track"
        " ORDER BY run_id DESC, track DESC LIMIT ?",
        (_NEWEST_SIGHTINGS, count),
    )
    return _read(connection, best.scalars())


def spread_over(connection: Connection, span: Span, count: int) -> list[ShownCrop]:
    """Unflagged crops from the span's start to its end, spaced like its sightings."""
    end = "SELECT id FROM particles WHERE time_us >= ? AND time_us < ? ORDER BY time_us {} LIMIT 1"
    first, last = (
        connection.exec_driver_sql(end.format(order), tuple(span)).scalar()
        for order in ("ASC", "DESC")
    )
    if first is None or last is None:
        return []
    nearest = (
        "SELECT id, run_id, track FROM (SELECT particle_id FROM crops"
        f" WHERE particle_id >= ? AND particle_id < ? ORDER BY particle_id LIMIT {_CROPS_A_MARK})"
        " CROSS JOIN particles p ON id = particle_id"
        f" WHERE NOT flags AND time_us >= ? AND time_us < ? AND {_COUNTS}"
    )
    chosen: dict[Track, int] = {}
    marks = np.linspace(min(first, last), max(first, last) + 1, count + 1).astype(int).tolist()
    for ids in itertools.pairwise(marks):
        for particle_id, run_id, track in connection.exec_driver_sql(nearest, (*ids, *span)).all():
            if (run_id, track) not in chosen:
                chosen[run_id, track] = particle_id
                break
    return _read(connection, chosen.values())


def _pictured_ids(connection: Connection) -> range:
    """Labelled crops are passed over, as they stay behind when the rest are archived."""
    first, last = connection.exec_driver_sql(
        "SELECT (SELECT particle_id FROM crops WHERE particle_id NOT IN"
        " (SELECT particle_id FROM reviews) ORDER BY particle_id LIMIT 1),"
        " (SELECT max(particle_id) FROM crops)"
    ).one()
    return range(0) if first is None else range(first, last + 1)


def _windows(connection: Connection, ids: range) -> list[tuple[int, int]]:
    if len(ids) <= WINDOWS * SIGHTINGS_A_WINDOW:
        return [(ids.start, ids.stop)]
    next_crop = "SELECT min(particle_id) FROM crops WHERE particle_id >= ?"
    marks = np.linspace(ids.start, ids.stop - SIGHTINGS_A_WINDOW, WINDOWS).astype(int).tolist()
    starts = {connection.exec_driver_sql(next_crop, (mark,)).scalar_one() for mark in marks}
    return [(start, start + SIGHTINGS_A_WINDOW) for start in sorted(starts)]


def _draws(connection: Connection, random: np.random.Generator) -> Iterator[Integers]:
    ids = _pictured_ids(connection)
    drawn = ids.start + random.choice(len(ids), min(len(ids), MOST_DRAWS), replace=False)
    yield in_fair_order(connection, drawn, random)
    # So many misses mean that crops are rare, as after a full disk, and can be listed.
    listed = _ids(connection, "SELECT particle_id FROM crops LIMIT ?", MOST_DRAWS)
    if len(listed) < MOST_DRAWS:
        yield in_fair_order(connection, listed, random)


def _ids(connection: Connection, query: str, *values: object) -> Integers:
    return np.array(connection.exec_driver_sql(query, values).scalars().all(), np.int64)


def _offer(
    connection: Connection,
    candidates: Iterable[Integers],
    count: int,
    lent: Collection[Track],
    condition: str = "true",
) -> list[ShownCrop]:
    """The first candidates that are fit for a queue."""
    reviewed = "SELECT run_id, track FROM reviews CROSS JOIN particles ON id = particle_id"
    taken = {*lent, *map(tuple, connection.exec_driver_sql(reviewed))}
    query = (
        "SELECT p.id, p.run_id, p.track FROM json_each(?) wanted"
        " CROSS JOIN crops c ON c.particle_id = wanted.value"
        " CROSS JOIN particles p ON p.id = c.particle_id"
        f" WHERE NOT p.flags AND {_COUNTS} AND {condition} ORDER BY wanted.key"
    )
    chosen: list[int] = []
    for ids in candidates:
        for start in range(0, len(ids), _IDS_A_QUERY):
            wanted = json.dumps(ids[start : start + _IDS_A_QUERY].tolist())
            for particle_id, run_id, track in connection.exec_driver_sql(query, (wanted,)).all():
                if (run_id, track) not in taken:
                    taken.add((run_id, track))
                    chosen.append(particle_id)
            if len(chosen) >= count:
                return _read(connection, chosen[:count])
    return _read(connection, chosen)


def _read(connection: Connection, ids: Iterable[int]) -> list[ShownCrop]:
    rows = connection.exec_driver_sql(
        "SELECT p.id, p.run_id, p.track, p.time_us, p.max_dimension_mm, p.flags, p.label,"
        f" p.confidence, r.label, r.queue, {PIXEL_MM_SQL}, c.png,"
        " p.x - c.x, p.y - c.y, p.width, p.height"
        " FROM json_each(?) wanted CROSS JOIN particles p ON p.id = wanted.value"
        " CROSS JOIN crops c ON c.particle_id = p.id CROSS JOIN runs u ON u.id = p.run_id"
        " LEFT JOIN reviews r ON r.particle_id = p.id ORDER BY wanted.key",
        (json.dumps(list(ids)),),
    )
    return [ShownCrop._make((*row[:-4], Box(*row[-4:]))) for row in rows]
