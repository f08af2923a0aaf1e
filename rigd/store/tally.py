"""The roll-up by minute that makes a season quick to read.

It holds nothing that the rows do not. Readers tally on the fly whatever is out of date, so
counts are always current.
"""

import logging
import time

import numpy as np
from sqlalchemy import Connection, delete, insert, select, text, union, update

from rigd.records import LONGEST_TRACK_US, Records
from rigd.store.coverage import merge, run_minutes
from rigd.store.database import Database
from rigd.store.sightings import read_stretch
from rigd.store.tables import minutes, particles, tallies
from rigd.times import ALL_TIME, MINUTE_US, Span
from rigd.weather.tallies import CELL, LAYOUT, TALLY, Tallies, tally

log = logging.getLogger(__name__)

REPORT_EVERY_S = 5


def invalidate(connection: Connection, since_us: int, until_us: int) -> None:
    """Mark the minutes whose tallies depend on sightings between these times, both included."""
    reach = Span(since_us - LONGEST_TRACK_US, until_us + LONGEST_TRACK_US + 1).whole_minutes()
    touched = minutes.c.time_us.between(reach.since_us, reach.until_us - 1)
    connection.execute(update(minutes).where(touched, minutes.c.tallied != 0).values(tallied=0))


def refresh(connection: Connection, before_us: int, limit: int) -> int:
    """Tally up to `limit` stale minutes that start before `before_us`, and say how many."""
    stale = _stale_minutes(connection, Span(until_us=before_us), limit)
    for time_us in stale:
        connection.execute(delete(tallies).filter_by(time_us=time_us))
        if found := _tally(connection, time_us, ALL_TIME):
            row = {"totals": found[0].tobytes(), "by_size": found[1].tobytes()}
            connection.execute(insert(tallies), {"time_us": time_us, "layout": LAYOUT, **row})
        connection.execute(update(minutes).filter_by(time_us=time_us).values(tallied=1))
    return len(stale)


def finish_upgrade(database: Database) -> None:
    """Remake the tallies of an earlier release, in turns that leave the daemon its own."""
    outdated = select(tallies.c.time_us).where(tallies.c.layout != LAYOUT)
    with database.read() as connection:
        times_us = sorted(connection.scalars(outdated)) if database.is_writable else []
    report_s = time.monotonic()
    for done, time_us in enumerate(times_us):
        if time.monotonic() >= report_s:
            report_s += REPORT_EVERY_S
            log.info("upgrading %s: %d of %d minutes", database.path, done, len(times_us))
        with database.write() as connection:
            refresh(connection, time_us + 1, limit=1)


def read_tallies(connection: Connection, span: Span = ALL_TIME) -> Tallies:
    """The current tallies of the span. A minute that it cuts holds only the part inside."""
    whole = span.whole_minutes()
    afresh = set(_stale_minutes(connection, whole))
    afresh |= {edge - edge % MINUTE_US for edge in span if edge % MINUTE_US}
    query = select(*tallies.c["time_us", "totals", "by_size"])
    stored = connection.execute(
        query.where(tallies.c.time_us.between(whole.since_us, whole.until_us - 1))
    )
    rows = {time_us: blobs for time_us, *blobs in stored.all() if time_us not in afresh}
    for time_us in afresh:
        if found := _tally(connection, time_us, span):
            rows[time_us] = [part.tobytes() for part in found]
    totals, cells = ([rows[time_us][part] for time_us in sorted(rows)] for part in (0, 1))
    return Tallies(
        np.frombuffer(b"".join(totals), TALLY),
        np.frombuffer(b"".join(cells), CELL),
        np.repeat(np.arange(len(rows)), [len(blob) // CELL.itemsize for blob in cells]),
    )


def _stale_minutes(connection: Connection, span: Span, limit: int | None = None) -> list[int]:
    changed = select(minutes.c.time_us).where(text("tallied = 0"))  # as its index spells it
    outdated = select(tallies.c.time_us).where(tallies.c.layout != LAYOUT)
    time_us = union(changed, outdated).subquery().c.time_us
    query = select(time_us).where(time_us >= span.since_us, time_us < span.until_us)
    return list(connection.scalars(query.order_by(time_us).limit(limit)))


def _tally(connection: Connection, time_us: int, span: Span) -> tuple[Records, Records] | None:
    span = span.within(Span(time_us, time_us + MINUTE_US))
    runs = run_minutes(connection, span)
    stretch = read_stretch(connection, span, list(particles.c["max_dimension_mm", "volume_m3"]))
    inside = span.holds(stretch.tracked.sightings["time_us"])
    if not (inside.any() and len(runs)):
        return None
    return tally(*stretch, inside, time_us, max(int(merge(runs, span)["frames"]), 1))
