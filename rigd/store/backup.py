"""A whole copy of a database as it was at one moment, and the check that a file is sound."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, func, select

from rigd.destination import whole_file
from rigd.errors import RigdError
from rigd.store.database import RECOVERY, DamagedError, Database, driver
from rigd.store.disk import check_mounted, disk_space, on_same_disk
from rigd.store.tables import crops, particles

# SQLite keeps no checksums, and cannot tell that the last page of a long value is blank.
_BLANK_CROPS = select(func.count()).where(func.substr(crops.c.png, -4) == bytes(4))


def back_up(database: Database, path: Path, replace: bool = False) -> None:
    """`path` appears, or is replaced, only once the copy has been read back and found sound."""
    check_mounted(path, database.path)
    if path.is_dir() or (path.exists() and path.samefile(database.path)):
        raise RigdError(f"{path} is a folder or the database itself: name a new file")
    if path.exists() and not replace:
        raise RigdError(f"{path} exists: name another file, or replace it with --force")
    if Path(f"{path}-wal").exists():
        raise RigdError(f"{path}-wal shows that a database there is in use: name another file")
    space, size_mb = disk_space(path, None), database.path.stat().st_size / 1e6
    room_mb = space.free_mb - space.reserve_mb * on_same_disk(path, database.path)
    if size_mb > room_mb:
        raise RigdError(
            f"{path} would take {size_mb:.0f} MB, and there is room for {max(room_mb, 0):.0f}:"
            " name another disk"
        )
    with whole_file(path) as partial:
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


def copy_whole(database: Database, path: Path) -> None:
    with whole_file(path) as partial:
        _copy(database, partial)


def verify(database: Database, within_s: float = float("inf")) -> bool:
    """Read every page, and raise DamagedError for a bad one. False if the time ran out first."""
    deadline_s = time.monotonic() + within_s
    with database.read() as connection:
        sqlite = driver(connection)
        sqlite.set_progress_handler(lambda: time.monotonic() > deadline_s, 1000)
        try:
            (finding,) = sqlite.execute("PRAGMA main.quick_check(1)").fetchone()
            if finding == "ok" and (blank := connection.scalar(_BLANK_CROPS)):
                finding = f"{blank} of its crops end in a blank page"
        except Exception as error:
            cause = getattr(error, "orig", error)
            if getattr(cause, "sqlite_errorcode", 0) != sqlite3.SQLITE_INTERRUPT:
                raise
            return False
        finally:
            sqlite.set_progress_handler(None, 0)
    if finding != "ok":
        raise DamagedError(f"{database.path} is damaged ({finding.splitlines()[-1]}): {RECOVERY}")
    return True


def _copy(database: Database, path: Path) -> int | None:
    """Return the id of the last sighting that the copy should hold."""
    # Inside one read, the daemon's commits are not seen. Outside, each would restart the copy.
    with database.read() as source, closing(sqlite3.connect(path)) as target:
        source.exec_driver_sql("PRAGMA main.user_version").scalar()  # the read begins here
        target.execute("PRAGMA journal_mode = OFF")
        try:
            driver(source).backup(target, pages=4096, progress=lambda *_: None)  # Ctrl-C gets in
        except sqlite3.OperationalError as error:
            raise RigdError(f"cannot copy {database.path} to {path.parents[1]}: {error}") from None
        last_id = _last_id(source)
    with path.open("rb") as file:  # so that what is verified comes from the disk
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return last_id


def _last_id(connection: Connection) -> int | None:
    return connection.scalar(select(particles.c.id).order_by(particles.c.id.desc()).limit(1))
