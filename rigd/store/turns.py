"""rigd's writers take turns, from before a transaction until after its checkpoint.

SQLite's own lock ends with the commit, and the checkpoint follows outside it. Up to 3.51.2, a
checkpoint that starts just as another connection's commit resets the log can leave that commit out
of the file (sqlite.org/wal.html, "The WAL-Reset Bug"). With turns, the two never meet.

SQLite's lock also has no queue, so a long job of short transactions would keep the daemon out.
Here a writer that waits holds the door, and the one who has just had a turn must pass it again.
"""

import fcntl
import os
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rigd.errors import RigdError

_DOOR, _TURN = 0, 1  # bytes of the log, which is the one file of the three that SQLite never locks
_DOOR_WAIT_S = 0.1  # whoever holds it may have been suspended
_POLL_S = 0.002


class InUseError(RigdError):
    """Another run is recording into the database."""


@contextmanager
def sole_recorder(database: Path) -> Iterator[None]:
    """Keep other runs out of the database until the block ends, or this process dies."""
    # Not the database itself: closing any descriptor of that would drop SQLite's own locks.
    lock = os.open(f"{database.resolve()}.lock", os.O_RDONLY | os.O_CREAT, 0o644)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InUseError(
                f"another rigd is already recording into {database}:"
                " stop it, or use another database"
            ) from None
        yield
    finally:
        os.close(lock)


@contextmanager
def turn_to_write(log: Path, wait_s: float) -> Iterator[bool]:
    """Whether the turn came in time. The caller's open connection keeps `log` in place."""
    try:
        file = os.open(log, os.O_WRONLY)
    except (FileNotFoundError, PermissionError):  # no log to reset, or SQLite will refuse to write
        file = None
    if file is None:
        yield True
        return
    try:
        _wait_for(file, _DOOR, _DOOR_WAIT_S)
        is_ours = _wait_for(file, _TURN, wait_s)
        _set_lock(file, _DOOR, fcntl.F_UNLCK)
        yield is_ours
    finally:
        _set_lock(file, _TURN, fcntl.F_UNLCK)  # closing would not do, if a fork shares the file
        os.close(file)


def _wait_for(file: int, byte: int, wait_s: float) -> bool:
    deadline_s = time.monotonic() + wait_s
    while True:
        try:
            _set_lock(file, byte, fcntl.F_WRLCK)
        except BlockingIOError:
            if time.monotonic() > deadline_s:
                return False
            time.sleep(_POLL_S)
        else:
            return True


def _set_lock(file: int, byte: int, kind: int) -> None:
    """The lock belongs to the open file, not the process, so it holds between threads too."""
    fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi0q", kind, os.SEEK_SET, byte, 1, 0))
