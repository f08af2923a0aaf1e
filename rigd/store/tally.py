"""The roll-up by minute that makes a season quick to read.

It holds nothing that the rows do not. Readers tally on the fly whatever is out of date, so
counts are always current.
"""

import json
import logging
import time
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Connection,
    delete,
    exists,
    func,
    insert,
    select,
    text,
    union,
    update,
)

from rigd.records import LONGEST_TRACK_US
from rigd.store.coverage import read_coverage
from rigd.store.database import Database
from rigd.store.evidence import Columns, aligned, block_at, nth_sighting_us, read_evidence
from rigd.store.spans import during
from rigd.store.tables import minutes, particles, reviews, tallies
from rigd.times import ALL_TIME, MINUTE_US, SECOND_US, Span
from rigd.weather.calibration import Calibration, calibrate
from rigd.weather.estimate import Fallen, estimate
from rigd.weather.tallies import CELL, LAYOUT, TALLY, Tallies, tally
from rigd.workers import on_all_cores

log = logging.getLogger(__name__)

REPORT_EVERY_S = 5
CROWDED_SIGHTINGS = 30_000  # in a minute, which then takes over 0.2 s and 40 MB to tally


class _Row(NamedTuple):
    time_us: int
    totals: bytes
    by_size: bytes


def invalidate(connection: Connection, since_us: int, until_us: int) -> None:
    """Mark the minutes whose tallies depend on sightings between these times, both included."""
    reach = Span(since_us - LONGEST_TRACK_US, until_us + LONGEST_TRACK_US + 1).whole_minutes()
    stored, edges_us = tallies.c, list(reach)
    nearest = select(stored.time_us, stored.block_us).limit(1)
    for edge_us in (reach.since_us, reach.until_us - 1):
        for query in (
            nearest.where(stored.time_us <= edge_us).order_by(stored.time_us.desc()),
            nearest.where(stored.time_us > edge_us).order_by(stored.time_us),
        ):
            for time_us, block_us in connection.execute(query).all():
                if block_us and (block := aligned(time_us, block_us)) == aligned(edge_us, block_us):
                    edges_us += block
    touched = during(minutes.c.time_us, Span(min(edges_us), max(edges_us)))
    connection.execute(update(minutes).where(touched, minutes.c.tallied != 0).values(tallied=0))


def refresh(connection: Connection, before_us: int, limit: int) -> int:
    """Tally up to `limit` stale minutes that start before `before_us`, and say how many.

    The rest of their blocks come along. A block in which snow is still arriving is left for later.
    """
    stale, done_us = _stale_minutes(connection, Span(until_us=before_us), limit), ALL_TIME.since_us
    for count, time_us in enumerate(stale):
        if time_us < done_us:
            continue
        if not _with_snow(connection, [time_us]):
            connection.execute(update(minutes).filter_by(time_us=time_us).values(tallied=1))
            continue
        block = block_at(connection, time_us)
        later = Span(before_us + MINUTE_US, block.until_us)
        if nth_sighting_us(connection, later, 0) is not None:
            return count
        _refresh_block(connection, block)
        done_us = block.until_us
    return len(stale)


def catch_up(database: Database, span: Span) -> None:
    """Tally all that is stale in a span, a block at a time so that the daemon has its turns."""
    with database.read() as connection:
        blocks = list(_blocks_of(connection, _stale_minutes(connection, span.whole_minutes())))
    for block in _reported(blocks, "tallying"):
        with database.write() as connection:
            if not _is_crowded(connection, block.since_us):
                _refresh_block(connection, block)
                continue
            # Marked as an earlier release's, it is remade without the write lock. A change in the
            # meantime leaves it stale again.
            outdated = {"time_us": block.since_us, "layout": 0, "block_us": MINUTE_US}
            connection.execute(insert(tallies).prefix_with("OR REPLACE").values(outdated))
            connection.execute(update(minutes).filter_by(time_us=block.since_us).values(tallied=1))
        finish_upgrade(database, block)


def first_crowded_us(connection: Connection, before_us: int, limit: int) -> int | None:
    """The first that is crowded of the minutes that `refresh` would take, if any is."""
    stale = _stale_minutes(connection, Span(until_us=before_us), limit)
    return next((time_us for time_us in stale if _is_crowded(connection, time_us)), None)


def finish_upgrade(database: Database, span: Span = ALL_TIME) -> None:
    """Remake the tallies of an earlier release. If it is cut short, the next call carries on."""
    is_outdated = tallies.c.layout != LAYOUT
    with database.read() as connection:
        query = select(tallies.c.time_us).where(is_outdated, _within(span))
        times_us = sorted(connection.scalars(query)) if database.is_writable else []
        blocks = list(_blocks_of(connection, times_us))

    def remade(block: Span) -> list[dict[str, Any]]:
        with database.read() as connection:  # so the write lock is held for a moment only
            is_due = connection.scalar(query.where(_within(block))) is not None
            return _stored_rows(connection, block) if is_due else []

    with on_all_cores(remade, blocks) as results:
        for block, rows in zip(
            _reported(blocks, f"upgrading {database.path}"), results, strict=True
        ):
            with database.write() as connection:
                replaced = delete(tallies).where(is_outdated, _within(block))
                outdated = set(connection.scalars(replaced.returning(tallies.c.time_us)))
                if rows := [row for row in rows if row["time_us"] in outdated]:
                    connection.execute(insert(tallies), rows)


def read_tallies(connection: Connection, span: Span = ALL_TIME) -> Tallies:
    """The current tallies of the span. A minute that it cuts holds only the part inside."""
    afresh = set(_stale_minutes(connection, span.whole_minutes()))
    afresh |= {edge - edge % MINUTE_US for edge in span if edge % MINUTE_US}
    return _current(connection, _within(span.whole_minutes()), afresh, span)


def read_calibration(connection: Connection) -> Calibration:
    """From every label of the random queue, whenever its snow fell."""
    drawn = select(particles.c.time_us).join(reviews).where(reviews.c.queue == "random")
    seen_us = np.array(connection.scalars(drawn).all(), np.int64)
    checked = np.unique(np.r_[seen_us, seen_us - LONGEST_TRACK_US] // MINUTE_US * MINUTE_US)
    stale = _stale_minutes(connection, ALL_TIME) if len(checked) else []
    afresh = set(stale) & set(checked.tolist())
    found = _current(connection, tallies.c.checks > 0, afresh, ALL_TIME, set(stale)).minutes
    return calibrate(found[found["checks"] > 0])


def read_fallen(connection: Connection, block: Span, also: Columns = ()) -> Fallen | None:
    """What a block's tracks count as, unless it has none. Current tallies spare the fit."""
    if nth_sighting_us(connection, block, 0) is None:
        return None
    evidence = read_evidence(connection, block, also)
    if not (evidence.inside.any() and len(evidence.coverage)):
        return None
    query = select(tallies.c.totals).where(_within(block)).order_by(tallies.c.time_us)
    if _with_snow(connection, _stale_minutes(connection, block)):
        return estimate(evidence)
    stored = np.frombuffer(b"".join(filter(None, connection.scalars(query))), TALLY)
    return estimate(evidence, stored["population"])


def read_fallen_around(connection: Connection, time_us: int) -> Fallen | None:
    """Quickly, for the tracks of one frame. In a crowded minute, a second tells enough."""
    if _is_crowded(connection, time_us):
        return read_fallen(connection, aligned(time_us, SECOND_US))
    return read_fallen(connection, block_at(connection, time_us))


def _current(
    connection: Connection,
    stored: ColumnElement[bool],
    afresh: set[int],
    span: Span,
    stale: Iterable[int] = (),
) -> Tallies:
    """The `stored` tallies that are not stale, and new ones of the minutes `afresh`."""
    query = select(*tallies.c[_Row._fields]).where(stored)
    left_out = afresh.union(stale)
    with connection.execute(query) as result:  # the driver's own rows are several times quicker
        rows = [row for row in result.cursor.fetchall() if row[0] not in left_out]
    for block in _blocks_of(connection, _with_snow(connection, sorted(afresh))):
        rows += (row for row in _tally(connection, block, span) if row.time_us in afresh)
    _, totals, by_size = zip(*sorted(rows), strict=True) if rows else ((), (), ())
    return Tallies(
        np.frombuffer(b"".join(totals), TALLY),
        np.frombuffer(b"".join(by_size), CELL),
        np.repeat(np.arange(len(rows)), np.fromiter(map(len, by_size), int) // CELL.itemsize),
    )


def _tally(connection: Connection, block: Span, span: Span = ALL_TIME) -> list[_Row]:
    if (fallen := read_fallen(connection, block)) is None:
        return []
    span = span.within(block)
    totals, cells, cell_minute = tally(fallen, span, read_coverage(connection, span))
    by_minute = np.split(cells, np.searchsorted(cell_minute, np.arange(1, len(totals))))
    pairs = zip(totals, by_minute, strict=False)
    return [_Row(int(one["time_us"]), one.tobytes(), own.tobytes()) for one, own in pairs]


def _stored_rows(connection: Connection, block: Span) -> list[dict[str, Any]]:
    about = {"layout": LAYOUT, "block_us": block.until_us - block.since_us}
    return [
        row._asdict() | about | {"checks": int(np.frombuffer(row.totals, TALLY)["checks"][0])}
        for row in _tally(connection, block)
    ]


def _refresh_block(connection: Connection, block: Span) -> None:
    rows = _stored_rows(connection, block)
    connection.execute(delete(tallies).where(_within(block)))
    if rows:
        connection.execute(insert(tallies), rows)
    touched = during(minutes.c.time_us, block)
    connection.execute(update(minutes).where(touched, minutes.c.tallied == 0).values(tallied=1))


def _is_crowded(connection: Connection, time_us: int) -> bool:
    return nth_sighting_us(connection, aligned(time_us, MINUTE_US), CROWDED_SIGHTINGS) is not None


def _stale_minutes(connection: Connection, span: Span, limit: int | None = None) -> list[int]:
    changed = select(minutes.c.time_us).where(text("tallied = 0"))  # as its index spells it
    changed = changed.where(during(minutes.c.time_us, span))
    outdated = select(tallies.c.time_us).where(tallies.c.layout != LAYOUT, _within(span))
    return list(connection.scalars(union(changed, outdated).order_by("time_us").limit(limit)))


def _with_snow(connection: Connection, times_us: list[int]) -> list[int]:
    """Those of these minutes, which come in order, that have sightings or a tally of some."""
    if not times_us:
        return []
    time_us = minutes.c.time_us
    sighted = exists().where(particles.c.time_us.between(time_us, time_us + MINUTE_US - 1))
    wanted = func.json_each(json.dumps(times_us)).table_valued("value")
    query = select(time_us).where(time_us.in_(select(wanted.c.value)))
    found = connection.scalars(query.where(sighted | exists().where(tallies.c.time_us == time_us)))
    return sorted(set(found))


def _blocks_of(connection: Connection, times_us: list[int]) -> Iterator[Span]:
    done_us = ALL_TIME.since_us
    for time_us in times_us:
        if time_us >= done_us:
            yield (block := block_at(connection, time_us))
            done_us = block.until_us


def _within(span: Span) -> ColumnElement[bool]:
    return during(tallies.c.time_us, span)


def _reported(blocks: list[Span], doing: str) -> Iterator[Span]:
    due_s = time.monotonic() + 1
    for done, block in enumerate(blocks):
        if time.monotonic() >= due_s:
            due_s = time.monotonic() + REPORT_EVERY_S
            log.info("%s: %.0f%%", doing, 100 * done / len(blocks))
        yield block
