"""The files of a watched folder that are in the database."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator

import numpy as np
from sqlalchemy import select

from rigd.store.database import Database
from rigd.store.tables import watched_files


class StoredFiles:
    """Their `Frame.file`s. A query for each would take minutes, so their hashes are read once."""

    def __init__(self, database: Database, folder: str) -> None:
        self._database = database
        self._names = select(watched_files.c.name).filter_by(folder=folder)
        self._hashes = array("q", map(hash, self))
        np.frombuffer(self._hashes, np.int64).sort()

    def __contains__(self, name: object) -> bool:
        at = bisect_left(self._hashes, wanted := hash(name))
        if at < len(self._hashes) and self._hashes[at] == wanted:
            return True
        with self._database.read() as connection:  # it may have been stored since
            return connection.scalar(self._names.filter_by(name=name)) is not None

    def __iter__(self) -> Iterator[str]:
        with self._database.read() as connection:
            for names in connection.scalars(self._names).partitions(10_000):
                yield from names

    def __len__(self) -> int:
        return len(self._hashes)
