"""Databases that the daemon has set aside: their names, and the ids that they have used up."""

from contextlib import suppress
from pathlib import Path

from sqlalchemy import Table, func, select

from rigd.store.database import Database, StoreError
from rigd.store.tables import particles, runs
from rigd.store.writer import Ids
from rigd.times import now_us, to_datetime

_MOST_RUNS, _LEAST_ROW_BYTES = 100_000, 64  # to bound the ids in a file that will not tell


def aside_name(database: Path, why: str) -> Path:
    stamp = f"{to_datetime(now_us()):%Y%m%dT%H%M%S.%f}"[:-3]
    return database.with_name(f"{database.stem[:40]}.{why}-{stamp}.db")


def files_aside(database: Path) -> list[Path]:
    starts = tuple(f"{database.stem[:40]}.{why}-" for why in ("damaged", "removed"))
    return sorted(file for file in database.parent.glob("*.db") if file.name.startswith(starts))


def last_ids(database: Database | None, path: Path, known: Ids) -> Ids:
    """No run or sighting in the file has a higher id. `known` is 0 where nothing is known."""

    def last(table: Table, known_id: int, at_most: int) -> int:
        if database:
            with suppress(StoreError), database.read() as connection:
                return max(known_id, connection.scalar(select(func.max(table.c.id))) or 0)
        return known_id or at_most

    most_rows = path.stat().st_size // _LEAST_ROW_BYTES if path.exists() else 0
    return Ids(last(runs, known.run, _MOST_RUNS), last(particles, known.particle, most_rows))
