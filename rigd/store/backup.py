"""A whole copy of a database as it was at one moment."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, func, select

from rigd.errors import RigdError
from rigd.store.archive import is_archive
from rigd.store.database import DamagedError, Database, driver
from rigd.store.disk import disk_space, on_same_disk
from rigd.store.tables import particles, runs
from rigd.store.verification import verify


def back_up(database: Database, path: Path, replace: bool = False) -> None:
    """`path` appears, or is replaced, only once the copy has been read back and found sound."""
    if path.is_dir() or (path.exists() and path.samefile(database.path)):
        raise RigdError(f"{path} is a folder or the database itself: name a new file")
    if path.exists() and not replace:
        raise RigdError(f"{path} exists: name another file, or replace it with --force")
    if Path(f"{path}-wal").exists():
        raise RigdError(f"{path}-wal shows that a database there is in use: name another file")
    if path.exists() and path.stat().st_size:
        with suppress(DamagedError):  # a spoilt copy is there to be replaced
            _check_earlier_copy(Database(path, as_is=True), database)
    with _partial_file(path) as partial:
        space, size_mb = disk_space(path, None), database.path.stat().st_size / 1e6
        room_mb = space.free_mb - space.reserve_mb * on_same_disk(path, database.path)
        if size_mb > room_mb:
            raise RigdError(
                f"{path} would take {size_mb:.0f} MB, and there is room for {max(room_mb, 0):.0f}:"
                " name another disk"
            )
        last_id = _copy(database, partial)
        try:
            copy = Database(partial, as_is=True)
            verify(copy)
            with copy.read() as connection:
                is_sound = _last_id(connection) == last_id
        except DamagedError:
            is_sound = False
        if not is_sound:
            verify(database)
            raise RigdError(f"{path} does not give back what was written: use another disk")


def _check_earlier_copy(copy: Database, database: Database) -> None:
    """Refuse to replace a file that holds what the new copy would not."""
    starts = select(runs.c.source, runs.c.started_us)
    with copy.read() as theirs, database.read() as ours:
        if _last_id(theirs) is not None and is_archive(copy):
            raise RigdError(f"{copy.path} is an archive, whose crops would be lost: name another")
        if not set(theirs.execute(starts)) <= set(ours.execute(starts)):
            raise RigdError(f"{copy.path} holds runs that {database.path} lacks: name another")


def copy_whole(database: Database, path: Path) -> None:
    with _partial_file(path) as partial:
        _copy(database, partial)


@contextmanager
def _partial_file(path: Path) -> Iterator[Path]:
    """Always the same name, so that what a power cut leaves is in sight, and is used again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RigdError(f"another backup to {path} is under way: let it finish") from None
        try:
            _remove_log(partial)
            file.truncate(0)
            yield partial
            partial.replace(path)
        finally:
            _remove_log(partial)
            partial.unlink(missing_ok=True)
    os.fsync(folder := os.open(path.parent, os.O_RDONLY))  # the original may be removed next
    os.close(folder)


def _remove_log(path: Path) -> None:
    for ending in ("-wal", "-shm"):
        Path(f"{path}{ending}").unlink(missing_ok=True)


def _copy(database: Database, path: Path) -> int | None:
    """Return the id of the last sighting that the copy should hold."""
    # Inside one read, the daemon's commits are not seen. Outside, each would restart the copy.
    with database.read() as source, closing(sqlite3.connect(path)) as target:
        source.exec_driver_sql("PRAGMA main.user_version").scalar()  # the read begins here
        target.execute("PRAGMA journal_mode = OFF")
        try:
            driver(source).backup(target, pages=4096, progress=lambda *_: None)  # Ctrl-C gets in
        except sqlite3.OperationalError as error:
            raise RigdError(f"cannot copy {database.path} to {path}: {error}") from None
        last_id = _last_id(source)
    with path.open("rb") as file:  # so that what is verified comes from the disk
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        while file.read(1 << 22):  # straight through, which is far quicker than page by page
            pass
    return last_id


def _last_id(connection: Connection) -> int | None:
    return connection.scalar(select(func.max(particles.c.id)))
