"""Opening a database: whose it is, which version it has, and how it is written."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Self, cast

from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from rigd.errors import RigdError
from rigd.store.migration import APPLICATION_ID, FORMAT, migrate, stand_in_views
from rigd.store.turns import turn_to_write

MIGRATION_WAIT_S = 20  # for another process that is at it too; the watchdog allows 30
PAGE_BYTES = 4096
WAL_KEPT_BYTES = 64 << 20  # what a long read made the log grow to is given back
RECOVERY = "`rigd recover` copies all that can be read of it into another database"
_CURES = {
    sqlite3.SQLITE_BUSY: "let the program that is writing to it finish",
    sqlite3.SQLITE_CANTOPEN: "this user needs access to it and to its folder",
    sqlite3.SQLITE_CORRUPT: RECOVERY,
    sqlite3.SQLITE_FULL: "make room",
    sqlite3.SQLITE_IOERR: "its disk may be full or failing",
    sqlite3.SQLITE_NOTADB: "name another file",
    sqlite3.SQLITE_READONLY: "this user must be able to write to it and to its folder",
}


class StoreError(RigdError):
    """The database cannot be opened, read or written just now."""


class DamagedError(StoreError):
    """Part of the file is not as SQLite wrote it. Trying again will not help."""


class UnavailableError(StoreError):
    """The disk is full or failing, or another program is writing. It may work later."""


class LockedError(UnavailableError):
    """Another program is writing."""


class RejectedError(StoreError):
    """The database will not take one of the values. Trying again will not help."""


_ERRORS = {
    sqlite3.SQLITE_CONSTRAINT: RejectedError,
    sqlite3.SQLITE_MISMATCH: RejectedError,
    sqlite3.SQLITE_TOOBIG: RejectedError,
    sqlite3.SQLITE_BUSY: LockedError,
    sqlite3.SQLITE_CORRUPT: DamagedError,
    sqlite3.SQLITE_FULL: UnavailableError,
    sqlite3.SQLITE_IOERR: UnavailableError,
}


class Database:
    """A rigd database at the current version. Threads may share it; it holds nothing open.

    With `as_is`, an older format is only shown as the current one, and cannot be written.
    """

    def __init__(
        self, path: Path, *, create: bool = False, as_is: bool = False, wait_s: float = 30
    ) -> None:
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
            raise self._read_only()
        with self._plain_errors():
            if self._version(may_be_empty=create) < FORMAT:
                self._migrate(only_show=as_is or not self.is_writable)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which never holds up a writer."""
        with self._connection() as connection, connection.begin():
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """All or nothing, and on the disk when the block ends. Keep it short: the daemon waits."""
        if self._views:
            raise self._read_only()
        with self._connection() as connection, self._turn(self._wait_s), connection.begin():
            connection.exec_driver_sql("BEGIN IMMEDIATE")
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
        with self._connection() as connection, self._turn(self._wait_s):
            # execute() would free only one page.
            driver(connection).executescript("PRAGMA incremental_vacuum")

    def empty_log(self) -> None:
        """Move every commit from the log into the file itself, whatever its name is by now."""
        with self._connection() as connection, self._turn(self._wait_s):
            if driver(connection).execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise UnavailableError(f"{self.path}: let the program that is reading it finish")

    def _read_only(self) -> StoreError:
        return StoreError(f"{self.path} is read-only: {_CURES[sqlite3.SQLITE_READONLY]}")

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        with (
            self._plain_errors(),
            nullcontext(self._held) if self._held else self._engine.connect() as connection,
        ):
            yield connection

    @contextmanager
    def _turn(self, wait_s: float) -> Iterator[None]:
        with turn_to_write(self.log_path, wait_s) as is_ours:
            if not is_ours:
                cure = _CURES[sqlite3.SQLITE_BUSY]
                raise LockedError(f"{self.path}: database is locked: {cure}")
            yield

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            if code == sqlite3.SQLITE_NOTADB and _has_lost_its_header(self.path):
                code, cause = sqlite3.SQLITE_CORRUPT, OSError("its first page is blank")
            cure = f": {_CURES[code]}" if code in _CURES else ""
            cannot_pass_on = isinstance(cause, sqlite3.ProgrammingError)
            kind = RejectedError if cannot_pass_on else _ERRORS.get(code, StoreError)
            raise kind(f"{self.path}: {cause}{cure}") from error

    @property
    def log_path(self) -> Path:
        return Path(f"{self.path.resolve()}-wal")

    @property
    def is_writable(self) -> bool:
        file = self.path.resolve()
        return os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)

    def _open(self, mode: str) -> sqlite3.Connection:
        if not (self.is_writable or self.log_path.exists()):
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
        with closing(self._open("ro" if self.log_path.exists() else "rw")) as connection:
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

    def _migrate(self, only_show: bool) -> None:
        with self._engine.connect() as connection:
            if only_show:
                self._views = stand_in_views(connection)
                return
            sql = connection.exec_driver_sql
            sql(f"PRAGMA busy_timeout = {MIGRATION_WAIT_S * 1000}")
            with self._turn(MIGRATION_WAIT_S):
                sql("PRAGMA auto_vacuum = INCREMENTAL")  # lets `rigd archive` give space back
                sql("PRAGMA journal_mode = WAL")
            sql("PRAGMA user_version").scalar()  # a read, which opens a new file's log
            with self._turn(MIGRATION_WAIT_S):
                sql("BEGIN IMMEDIATE")
                migrate(connection)
                connection.commit()


def driver(connection: Connection) -> sqlite3.Connection:
    """For what SQLAlchemy has no call for."""
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _has_lost_its_header(path: Path) -> bool:
    with path.open("rb") as file:
        return path.stat().st_size % PAGE_BYTES == 0 and not any(file.read(100))
