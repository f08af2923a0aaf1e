"""All that can be read of one database, added to the one that took its place, or to a new one.

Rows keep their ids, and those that are there already are passed over. So the job can be stopped
and run again, beside the daemon.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Integer, Table, func, select

from rigd.errors import RigdError
from rigd.settings import Settings
from rigd.store import tables
from rigd.store.database import DamagedError, Database
from rigd.store.disk import disk_space
from rigd.store.mounts import why_not_mounted
from rigd.store.orphans import find_orphans, root_of, rooted_at
from rigd.store.runs import Run
from rigd.store.tables import crops, minutes, model_changes, particles, runs
from rigd.store.tally import invalidate

ROWS_A_STEP = 2000
LOST = "lost to damage"
_LAST_KEY = 2**62

Row = dict[str, Any]
View = Callable[[], AbstractContextManager[Connection]]
Orphans = dict[int, list[int]]


@dataclass
class Recovered:
    added: Counter[str] = field(default_factory=Counter)  # rows, by table
    damaged: set[str] = field(default_factory=set)  # tables of which part could not be read


def recover(path: Path, settings: Settings, outcome: Recovered) -> Iterator[None]:
    """Yield after each step. The file at `path` is only read."""
    store = settings.store
    try:
        source = Database(path, as_is=True)
    except DamagedError:
        raise RigdError(f"{path} has lost its list of tables: recover from a backup") from None
    if store.path.exists() and path.samefile(store.path):
        raise RigdError(f"{path} is the database itself: name a new file with --db")
    if reason := why_not_mounted(store.path, path):
        raise RigdError(f"{reason}: mount its disk, or name another place")
    target = Database(store.path, create=True)
    orphans, last_id = find_orphans(path) if source.is_writable else {}, 0
    # Minutes come after their sightings, so that half of a minute is never counted as all of it.
    others = [t for t in tables.metadata.sorted_tables if t not in (runs, particles, minutes)]
    with source.held_open():
        _check_ids_are_free(source, target, orphans)
        for table in (runs, particles, *others, minutes):
            if table is tables.tallies:
                continue
            for rows in _readable(source, table, orphans, outcome):
                if table is particles:
                    last_id = max(last_id, rows[-1]["id"])
                if disk_space(store.path, store.keep_free_mb).is_low:
                    raise RigdError(
                        f"the disk of {store.path} is nearly full: move {path} to another one,"
                        " and run this again from there"
                    )
                with target.write() as connection:
                    outcome.added[table.name] += _add(connection, table, rows, last_id, outcome)
                yield
    if runs.name in outcome.damaged:
        with target.write() as connection:
            _stand_in_for_lost_runs(connection, settings)


def _stand_in_for_lost_runs(connection: Connection, settings: Settings) -> None:
    """One page holds many runs, and their snow cannot be read without them."""
    lost = select(minutes.c.run_id, func.min(minutes.c.first_us)).group_by(minutes.c.run_id)
    optics = settings.optics
    for run_id, started_us in connection.execute(
        lost.where(minutes.c.run_id.not_in(select(runs.c.id)))
    ).all():
        own = select(particles.c.area_mm2 / particles.c.pixel_count).filter_by(run_id=run_id)
        pixel_mm2 = connection.scalar(own.where(particles.c.time_us >= started_us).limit(1))
        pixel_mm = round(pixel_mm2**0.5, 9) if pixel_mm2 else optics.pixel_mm
        run = Run(LOST, "{}", LOST, LOST, pixel_mm, optics.depth_mm, started_us, id=run_id)
        connection.execute(runs.insert().values(asdict(run)))


def _check_ids_are_free(source: Database, target: Database, orphans: Orphans) -> None:
    for table, names in (runs, ("source", "started_us")), (particles, ("run_id", "time_us")):
        with target.read() as connection:
            first_id = connection.scalar(select(func.min(table.c.id))) or 0
        for rows in _readable(source, table, orphans, Recovered(), first_id):
            with target.read() as connection:
                query = select(table.c.id, *table.c[names])
                query = query.where(table.c.id.between(rows[0]["id"], rows[-1]["id"]))
                stored = {id_: values for id_, *values in connection.execute(query)}
            for row in rows:
                there = stored.get(row["id"], [LOST])
                if LOST not in there and there != [row[name] for name in names]:
                    raise RigdError(
                        f"{target.path} did not follow on from {source.path}, and they cannot be"
                        " joined: name a new file with --db"
                    )


def _add(
    connection: Connection, table: Table, rows: Sequence[Row], last_id: int, outcome: Recovered
) -> int:
    if table is minutes:
        rows = [row | {"tallied": 0} for row in rows]
    elif table is model_changes:  # "from then on" ends with that file
        rows = [row | {"last_particle_id": row["last_particle_id"] or last_id} for row in rows]
    elif "particle_id" in table.c:
        ids = particles.c.id.between(rows[0]["particle_id"], rows[-1]["particle_id"])
        stored = set(connection.scalars(select(particles.c.id).where(ids)))
        whole = [row for row in rows if not row.get("png", b"").endswith(bytes(4))]
        if len(whole) < len(rows):
            outcome.damaged.add(crops.name)
        rows = [row for row in whole if row["particle_id"] in stored]
    if table not in (runs, particles) and table.primary_key.columns.keys() in ([], ["id"]):
        # Nothing refers to these rows by id, so they are known by what they say.
        names = [name for name in rows[0] if name != "id"]
        there = set(connection.execute(select(*table.c[tuple(names)])))
        rows = [{name: row[name] for name in names} for row in rows]
        rows = [row for row in rows if tuple(row.values()) not in there]
    if not rows:
        return 0
    added = connection.execute(table.insert().prefix_with("OR IGNORE"), rows).rowcount
    if added and table is particles:
        times_us = [row["time_us"] for row in rows]
        invalidate(connection, min(times_us), max(times_us))
    return added


def _readable(
    source: Database, table: Table, orphans: Orphans, outcome: Recovered, start: int = 0
) -> Iterator[list[Row]]:
    """The table's rows, a step at a time. Each step is in order of their key."""
    yield from _in_tree(source.read, table, outcome, start)
    for page in orphans.get(root_of(source, table) or 0, []):
        yield from _in_tree(partial(rooted_at, source, table, page), table, outcome, start)


def _in_tree(view: View, table: Table, outcome: Recovered, start: int) -> Iterator[list[Row]]:
    """Passing over bad pages."""
    key = next(iter(table.primary_key), None)
    if key is None or not isinstance(key.type, Integer) or len(table.primary_key) > 1:
        yield from _from_the_start(view, table, outcome)
        return

    def read(start: int, count: int) -> list[Row] | None:
        query = select(table).where(key >= start).order_by(key).limit(count)
        with suppress(DamagedError), view() as connection:
            return list(map(dict, connection.execute(query).mappings()))
        outcome.damaged.add(table.name)
        return None

    count = ROWS_A_STEP
    while (rows := read(start, count)) != []:
        if rows:
            yield rows
            start, count = rows[-1][key.name] + 1, min(2 * count, ROWS_A_STEP)
        elif count > 1:
            count //= 2
        else:  # find where the bad stretch ends: in ever longer strides, then by halving
            stride = 1
            while read(start + stride, 1) is None:
                start, stride = start + stride, 2 * stride
                if start > _LAST_KEY // 2:
                    return
            while (stride := stride // 2) > 0:
                start += stride * (read(start + stride, 1) is None)
            start += 1


def _from_the_start(view: View, table: Table, outcome: Recovered) -> Iterator[list[Row]]:
    """For the small tables with no plain key: read from either end, as far as that goes."""
    rows: list[Row] = []
    for order in (list(table.primary_key), [column.desc() for column in table.primary_key]):
        try:
            with view() as connection:
                rows += map(dict, connection.execute(select(table).order_by(*order)).mappings())
            break
        except DamagedError:
            outcome.damaged.add(table.name)
    for start in range(0, len(rows), ROWS_A_STEP):
        yield rows[start : start + ROWS_A_STEP]
