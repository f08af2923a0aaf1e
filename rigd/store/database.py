"""Opening a database: whose it is, which version it has, and how it is written."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from rigd.errors import RigdError
from rigd.store.migration import APPLICATION_ID, FORMAT, migrate, stand_in_views

MIGRATION_WAIT_MS = 60_000  # for another process that is at it too
WAL_KEPT_BYTES = 64 << 20  # what a long read made the log grow to is given back
_CURES = {
    sqlite3.SQLITE_BUSY: "let the program that is writing to it finish",
    sqlite3.SQLITE_CANTOPEN: "this user needs access to it and to its folder",
    sqlite3.SQLITE_CORRUPT: "restore it from a copy",
    sqlite3.SQLITE_FULL: "make room",
    sqlite3.SQLITE_IOERR: "its disk may be full or failing",
    sqlite3.SQLITE_NOTADB: "name another file",
    sqlite3.SQLITE_READONLY: "this user must be able to write to it and to its folder",
}


class StoreError(RigdError):
    """The database cannot be opened, read or written just now."""


class Database:
    """A rigd database at the current version. Threads may share it; it holds nothing open."""

    def __init__(self, path: Path, *, create: bool = False, wait_s: float = 30) -> None:
        self.path = path
        self._wait_s = wait_s
        self._held: Connection | None = None
        self._views: list[str] = []
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=NullPool)
        if path.is_dir():
            raise StoreError(f"{path} is a folder: name a database file, such as rigd.db")
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        if not path.exists():
            raise StoreError(f"no database at {path}: check --db, or make one with `rigd replay`")
        if create and not self.is_writable:
            raise StoreError(f"{path} is read-only: {_CURES[sqlite3.SQLITE_READONLY]}")
        with self._plain_errors():
            if self._version(may_be_empty=create) < FORMAT:
                self._migrate()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which never holds up a writer."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and on the disk when the block ends. Keep it short: the daemon waits."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def held_open(self) -> Iterator[Self]:
        """Reuse one connection, from one thread at a time, for a long series of transactions."""
        with self._plain_errors(), self._engine.connect() as self._held:
            try:
                yield self
            finally:
                self._held = None

    def give_back_free_space(self) -> None:
        with self._plain_errors(), closing(self._connect()) as connection:
            connection.executescript("PRAGMA incremental_vacuum")  # execute() frees one page only

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._plain_errors():
            connection = self._held or self._engine.connect()
            try:
                with connection.begin():
                    connection.exec_driver_sql(begin)
                    yield connection
            finally:
                if connection is not self._held:
                    connection.close()

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            cure = _CURES.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF)
            raise StoreError(f"{self.path}: {cause}" + (f": {cure}" if cure else "")) from error

    @property
    def is_writable(self) -> bool:
        file = self.path.resolve()
        return os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)

    def _has_log(self) -> bool:
        return Path(f"{self.path.resolve()}-wal").exists()

    def _open(self, mode: str) -> sqlite3.Connection:
        if not (self.is_writable or self._has_log()):
            # Nobody has it open. SQLite could not make a log, or would leave a read-only one.
            mode = "ro&immutable=1"
        return sqlite3.connect(
            f"{self.path.absolute().as_uri()}?mode={mode}",
            uri=True,
            timeout=self._wait_s,
            isolation_level=None,  # transactions are begun by hand, in the mode they need
            check_same_thread=False,
        )

    def _connect(self) -> sqlite3.Connection:
        connection = self._open("rw")
        connection.execute("PRAGMA synchronous = FULL")  # with less, a power cut undoes commits
        connection.execute(f"PRAGMA journal_size_limit = {WAL_KEPT_BYTES}")
        for view in self._views:
            connection.execute(view)
        return connection

    def _version(self, may_be_empty: bool) -> int:
        # A writable connection would fold a stranger's log into their file as it closes;
        # a read-only one would leave a new, empty log behind.
        with closing(self._open("ro" if self._has_log() else "rw")) as connection:
            owner, version, tables = connection.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master)"
                " FROM pragma_application_id, pragma_user_version"
            ).fetchone()
        # SQLite takes a file of one byte for an empty database.
        empty = not (owner or version or tables or self.path.stat().st_size == 1)
        if owner != APPLICATION_ID and not (empty and may_be_empty):
            raise StoreError(f"{self.path} is not a rigd database: name another file")
        if version > FORMAT:
            raise StoreError(
                f"{self.path} has format {version}, and this rigd reads up to {FORMAT}:"
                " upgrade rigd"
            )
        return int(version)

    def _migrate(self) -> None:
        with self._engine.connect() as connection:
            if not self.is_writable:
                self._views = stand_in_views(connection)
                return
            for statement in (
                f"PRAGMA busy_timeout = {MIGRATION_WAIT_MS}",
                "PRAGMA auto_vacuum = INCREMENTAL",  # lets `rigd archive` give space back
                "PRAGMA journal_mode = WAL",
                "BEGIN IMMEDIATE",
            ):
                connection.exec_driver_sql(statement)
            migrate(connection)
            connection.commit()
