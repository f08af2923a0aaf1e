"""Rows that are whole, but that nothing leads to, because a page above them in the tree is bad.

A file that can give space back lists the parent of every page in its pointer maps
(sqlite.org/fileformat.html). SQLite can read the rows under any page as if it were a table's root.
"""

import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, Table

from rigd.store.database import PAGE_BYTES, Database

_ENTRY = struct.Struct(">BI")  # a page's kind and its parent
_PAGES_A_MAP = PAGE_BYTES // _ENTRY.size
_LOCK_PAGE = 2**30 // PAGE_BYTES + 1  # which holds nothing
_IS_IN_A_TREE = 5
_INTERIOR_PAGES = b"\x02", b"\x05"


def find_orphans(path: Path) -> dict[int, list[int]]:
    """The pages whose parents are bad, by their tree's root. No connection may be open to it."""
    parent_of: dict[int, int] = {}
    orphans = defaultdict(list)
    with path.open("rb") as file:

        def read(page: int, count: int) -> bytes:
            file.seek((page - 1) * PAGE_BYTES)
            return file.read(count)

        def links() -> Iterator[tuple[int, int]]:
            for place in range(2, path.stat().st_size // PAGE_BYTES, _PAGES_A_MAP + 1):
                place += place == _LOCK_PAGE
                entries = _ENTRY.iter_unpack(read(place, _PAGES_A_MAP * _ENTRY.size))
                for page, (kind, parent) in enumerate(entries, place + 1):
                    if kind == _IS_IN_A_TREE and parent > 1:
                        yield page, parent

        header = read(1, 100)
        if int.from_bytes(header[16:18]) != PAGE_BYTES or not any(header[52:56]):  # it has no maps
            return {}
        parents = {parent for _, parent in links()}
        bad = {page for page in parents if read(page, 1) not in _INTERIOR_PAGES}
        if bad:
            parent_of = {page: over for page, over in links() if page in parents or over in bad}
    for page in (page for page, parent in parent_of.items() if parent in bad):
        root = page
        for _ in range(20):  # no sound tree is so deep
            root = parent_of.get(root, root)
        orphans[root].append(page)
    return orphans


def root_of(database: Database, table: Table) -> int | None:
    with database.read() as connection:
        query = "SELECT rootpage FROM main.sqlite_master WHERE name = ?"
        return connection.exec_driver_sql(query, (table.name,)).scalar()


@contextmanager
def rooted_at(database: Database, table: Table, page: int) -> Iterator[Connection]:
    """A view in which the table is what lies under `page`. The change is never committed."""
    with database.read() as connection:
        sql = connection.exec_driver_sql
        try:
            sql("PRAGMA writable_schema = ON")
            sql("UPDATE main.sqlite_master SET rootpage = ? WHERE name = ?", (page, table.name))
            sql("PRAGMA writable_schema = RESET")
            yield connection
        finally:
            sql("ROLLBACK")
            sql("PRAGMA writable_schema = RESET")
