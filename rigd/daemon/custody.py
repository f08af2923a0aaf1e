"""The daemon's hold on its database file, which others may rename, remove or damage.

SQLite would go on writing to a file that has lost its name, or fail for ever on a bad page. So the
old file is made whole where it lies, and recording goes on in a new one under the usual name.
"""

import errno
import logging
import os
import threading
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path

from rigd.errors import RigdError
from rigd.store.aside import aside_name, last_ids
from rigd.store.backup import copy_whole
from rigd.store.database import DamagedError, Database, StoreError, UnavailableError
from rigd.store.disk import disk_space
from rigd.store.turns import sole_recorder
from rigd.store.verification import start_verifying
from rigd.store.writer import Ids

log = logging.getLogger(__name__)

LOCK_WAIT_S = 0.5
VERIFIED_UP_TO_BYTES = 1e9  # reading a larger file at each start would cost frames


class Custody:
    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self._log, self._index = Path(f"{self._path}-wal"), Path(f"{self._path}-shm")
        self._lock, self._hold = ExitStack(), ExitStack()
        self._file = self._log_file = -1
        self._verified: Future[bool] = Future()
        self.database: Database | None = None
        self.used_ids = Ids()  # by the files that were given up
        self.mishaps: list[str] = []  # what became of each, and what to do about it

    def open(self) -> Database:
        """Raises UnavailableError where waiting may help."""
        try:
            self.database = self.database or self._open()
        except (StoreError, OSError) as error:
            is_full = getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT)
            if is_full or disk_space(self._path, 1).is_low:
                raise UnavailableError(f"the disk of {self._path} is full: make room") from error
            raise
        return self.database

    def close(self) -> None:
        if self.database:
            with suppress(StoreError):  # the file alone is then whole, whoever has it open
                self.database.empty_log()
        self._hold.close()
        self._lock.close()

    @property
    def is_in_place(self) -> bool:
        return _is_at(self._file, self._path)

    @property
    def damage(self) -> str | None:
        """What a reading of the file has found, in pages that the daemon may never touch."""
        error = self._verified.exception() if self._verified.done() else None
        return str(error) if isinstance(error, DamagedError) else None

    def give_up(self, known: Ids) -> None:
        """Let go of a file that is damaged, or no longer in place. `known` are ids used in it."""
        database, hold = self.database, self._hold.pop_all()
        self.database = None
        self.used_ids = last_ids(database, self._path, max(known, self.used_ids))
        if database:
            with suppress(StoreError):  # else the log moves with the file
                database.empty_log()
        if database and not os.fstat(self._file).st_nlink:
            self._clear_log(None)
            self._rescue(database, hold)
            return
        with hold:
            if database and not self.is_in_place:
                what, place = "was renamed", Path(f"/proc/self/fd/{self._file}").readlink()
            else:
                what, place = "was damaged", self._path.rename(aside_name(self._path, "damaged"))
            self._clear_log(place, is_ours=not database)
        self._report(what, place)

    def _open(self) -> Database:
        try:
            database = Database(self._path, create=True, wait_s=LOCK_WAIT_S)
        except DamagedError:
            self._take_lock()
            self.give_up(Ids())
            database = Database(self._path, create=True, wait_s=LOCK_WAIT_S)
        except UnavailableError:
            self._take_lock()  # a second daemon is refused, rather than left waiting
            raise
        self._take_lock()
        self._hold.enter_context(database.held_open())
        self._file = self._follow(self._path)
        self._log_file = self._follow(self._log) if self._log.exists() else -1
        if self._path.stat().st_size <= VERIFIED_UP_TO_BYTES:
            self._verified = start_verifying(Database(self._path), niceness=19)
        return database

    def _take_lock(self) -> None:
        self._lock.close()  # its file may have gone with the database
        self._lock.enter_context(sole_recorder(self._path))

    def _follow(self, path: Path) -> int:
        file = os.open(path, os.O_PATH)  # the one kind that can be closed without dropping locks
        self._hold.callback(os.close, file)
        return file

    def _clear_log(self, place: Path | None, is_ours: bool = False) -> None:
        """A log that stayed under the old name would be taken for the next file's."""
        if is_ours or _is_at(self._log_file, self._log):
            if place and self._log.exists() and self._log.stat().st_size:
                self._log.replace(f"{place}-wal")
            self._log.unlink(missing_ok=True)
        if not self._log.exists():
            self._index.unlink(missing_ok=True)

    def _rescue(self, database: Database, hold: ExitStack) -> None:
        """A removed file can be read for as long as it is held open."""
        size_mb, place = os.fstat(self._file).st_size / 1e6, aside_name(self._path, "removed")
        if 2 * size_mb > disk_space(self._path, None).free_mb:
            hold.close()
            self._report("was removed, and there was no room to rescue it", None)
            return

        def copy() -> None:
            try:
                with hold:
                    copy_whole(database, place)
            except (RigdError, OSError) as error:
                log.error("the removed database could not be rescued: %s", error)

        threading.Thread(target=copy, name="rescue").start()  # a stop waits for it
        self._report("was removed or replaced", place)

    def _report(self, what: str, place: Path | None) -> None:
        mishap = f"{self._path} {what}, and recording goes on in a new one"
        if place:
            mishap += f": bring the earlier snow back with `rigd recover --from {place}`"
        log.error("%s", mishap)
        self.mishaps = [*self.mishaps, mishap]


def _is_at(file: int, path: Path) -> bool:
    try:
        return file >= 0 and os.path.samestat(os.fstat(file), path.stat())
    except (FileNotFoundError, NotADirectoryError):
        return False
