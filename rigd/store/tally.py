"""The roll-up by minute that makes a season quick to read.

It holds nothing that the rows do not. Readers tally on the fly whatever is out of date, so
counts are always current, and reading never writes.
"""

import numpy as np
from numpy.lib.recfunctions import unstructured_to_structured
from sqlalchemy import Connection, delete, insert, select, update

from rigd.classes import COUNTED_AS, Flag
from rigd.records import LONGEST_TRACK_US, Floats, Integers, Records
from rigd.store.coverage import merge, overlapped, run_minutes
from rigd.store.schema import minutes, tallies
from rigd.store.tracks import Columns, read_tracked
from rigd.times import ALL_TIME, MINUTE_US, Span
from rigd.weather.tallies import CELL, SIZE_BINS, SIZE_EDGES_MM, TALLY, Tallies

_COLUMNS: Columns = {
    "is_first": ("?", "step = 0"),
    "size_mm": ("f8", "max_dimension_mm"),
    "volume_m3": ("f8", f"iif(flags & {Flag.CUT:d}, 0, volume_m3)"),
}

_Row = tuple[int | bytes, ...]  # of the table `tallies`


def invalidate(connection: Connection, since_us: int, until_us: int) -> None:
    """Mark the minutes whose tallies depend on sightings between these times, both included."""
    reach = Span(since_us - LONGEST_TRACK_US, until_us + LONGEST_TRACK_US + 1).whole_minutes()
    touched = minutes.c.time_us.between(reach.since_us, reach.until_us - 1)
    connection.execute(update(minutes).where(touched, minutes.c.tallied != 0).values(tallied=0))


def refresh(connection: Connection, before_us: int, limit: int) -> int:
    """Tally up to `limit` marked minutes that start before `before_us`, and say how many."""
    stale = _stale_minutes(connection, Span(until_us=before_us), limit)
    for time_us in stale:
        connection.execute(delete(tallies).where(tallies.c.time_us == time_us))
        if row := _tally(connection, time_us, ALL_TIME):
            connection.execute(insert(tallies), dict(zip(tallies.c.keys(), row, strict=True)))
        connection.execute(update(minutes).where(minutes.c.time_us == time_us).values(tallied=1))
    return len(stale)


def read_tallies(connection: Connection, span: Span = ALL_TIME) -> Tallies:
    """The current tallies of the span. A minute that it cuts holds only the part inside."""
    whole = span.whole_minutes()
    afresh = set(_stale_minutes(connection, whole))
    afresh |= {edge - edge % MINUTE_US for edge in span if edge % MINUTE_US}
    stored = connection.execute(
        select(tallies).where(tallies.c.time_us.between(whole.since_us, whole.until_us - 1))
    )
    rows = [tuple(row) for row in stored.all() if row[0] not in afresh]
    rows += filter(None, (_tally(connection, time_us, span) for time_us in afresh))
    rows.sort()
    counts = np.array([row[:-1] for row in rows], np.int64).reshape(-1, len(tallies.c) - 1)
    blobs = [row[-1] for row in rows]
    return Tallies(
        unstructured_to_structured(counts, TALLY),
        np.frombuffer(b"".join(blobs), CELL),
        np.repeat(np.arange(len(rows)), [len(blob) // CELL.itemsize for blob in blobs]),
    )


def _stale_minutes(connection: Connection, span: Span, limit: int = -1) -> list[int]:
    found = connection.exec_driver_sql(
        "SELECT DISTINCT time_us FROM minutes INDEXED BY minutes_to_tally"
        " WHERE tallied = 0 AND time_us >= ? AND time_us < ? ORDER BY time_us LIMIT ?",
        (*span, limit),
    )
    return list(found.scalars())


def _tally(connection: Connection, time_us: int, span: Span) -> _Row | None:
    span = span.within(Span(time_us, time_us + MINUTE_US))
    runs = run_minutes(connection, span)
    tracked = read_tracked(connection, span, _COLUMNS)
    times_us = tracked.sightings["time_us"]
    inside = span.holds(times_us)
    if not (inside.any() and len(runs)):
        return None
    counted = inside & ~overlapped(runs, tracked.run_ids, times_us)
    sightings, kind = tracked.sightings[counted], tracked.kind[tracked.track[counted]]
    seen_us = times_us[counted if counted.any() else inside]
    frames = max(int(merge(runs, span)["frames"]), 1)
    whole = sightings["volume_m3"] > 0
    concentration_m3 = 1 / (sightings["volume_m3"][whole] * frames)
    return (
        time_us,
        int(seen_us[0]),
        int(seen_us[-1]),
        *np.bincount(kind[sightings["is_first"]], minlength=len(COUNTED_AS)).tolist(),
        *np.bincount(kind, minlength=len(COUNTED_AS)).tolist(),
        int(inside.sum() - counted.sum()),
        _cells(kind[whole], sightings["size_mm"][whole], concentration_m3).tobytes(),
    )


def _cells(kind: Integers, size_mm: Floats, concentration_m3: Floats) -> Records:
    # The nudge keeps a size of whole pixels, which lies on an edge, from rounding either way.
    size_bin = np.searchsorted(SIZE_EDGES_MM[1:-1], size_mm + 1e-9)
    slot = kind * SIZE_BINS + size_bin
    sightings = np.bincount(slot)
    used = np.flatnonzero(sightings)
    cells = np.empty(len(used), CELL)
    cells["kind"], cells["bin"] = np.divmod(used, SIZE_BINS)
    cells["sightings"] = sightings[used]
    cells["concentration_m3"] = total = np.bincount(slot, concentration_m3)[used]
    cells["size_mm"] = np.bincount(slot, concentration_m3 * size_mm)[used] / total
    return cells
