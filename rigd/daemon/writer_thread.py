"""Commits batches from a thread of its own, so that a slow, locked or full disk stops nothing."""

import logging
import threading
import time
from collections import deque

from rigd.settings import StoreSettings
from rigd.store.batch import Batch
from rigd.store.database import StoreError
from rigd.store.disk import disk_space
from rigd.store.writer import Writer
from rigd.times import now_us

log = logging.getLogger(__name__)

BACKLOG_BYTES = 80 << 20  # about 45 s of ten particles a frame
BACKLOG_BATCHES = 20_000
BATCHES_A_COMMIT = 8
LOCK_WAIT_S = 0.5
RETRY_S = 0.1
TALLY_EVERY_S = 10


class WriterThread:
    def __init__(self, writer: Writer, settings: StoreSettings) -> None:
        self._writer, self._settings = writer, settings
        self._backlog: deque[Batch] = deque()
        self._wake = threading.Event()
        self._finishing = self._abandoned = False
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self.is_full = False
        self.saves_pictures = True
        self.failure: str | None = None
        self.active_s = time.monotonic()  # when it last came back from the disk, for good or ill
        self._thread.start()

    @property
    def is_idle(self) -> bool:
        return not self._backlog

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def submit(self, batch: Batch) -> None:
        self._backlog.append(batch)
        self.weigh_backlog()
        self._wake.set()

    def weigh_backlog(self) -> None:
        waiting = self._backlog.copy()
        size_bytes = sum(batch.size_bytes for batch in waiting)
        self.is_full = size_bytes > BACKLOG_BYTES or len(waiting) > BACKLOG_BATCHES

    def finish(self, within_s: float) -> int:
        """Commit what is left, and return how many frames there was no time for."""
        self._finishing = True
        self._wake.set()
        self._thread.join(within_s)
        self._abandoned = True
        self._thread.join(LOCK_WAIT_S + RETRY_S)
        left = self._backlog.copy()
        return sum(minute.frames for batch in left for minute in batch.minutes.values())

    def _run(self) -> None:
        tally_due_s = time.monotonic() + TALLY_EVERY_S
        while not self._abandoned:
            self.active_s = time.monotonic()
            try:
                if self._backlog:
                    self._commit_oldest()
                elif self._finishing:
                    self._writer.commit([], finished=True)
                    self._writer.tally()
                    return
                elif self.active_s >= tally_due_s:
                    tally_due_s = self.active_s + TALLY_EVERY_S
                    self._writer.tally(now_us(), most_minutes=2)
                else:
                    self._wake.wait(TALLY_EVERY_S)
                    self._wake.clear()
                    continue
                if self.failure:
                    log.info("writing again")
                self.failure = None
            except (StoreError, OSError) as error:
                if str(error) != self.failure:
                    log.error("cannot write, and will keep trying: %s", error)
                self.failure = str(error)
                time.sleep(RETRY_S)

    def _commit_oldest(self) -> None:
        waiting = list(self._backlog.copy())
        self._drop_pictures_if_disk_is_low(waiting)
        oldest = waiting[:BATCHES_A_COMMIT]
        self._writer.commit(oldest)
        for _ in oldest:
            self._backlog.popleft()

    def _drop_pictures_if_disk_is_low(self, waiting: list[Batch]) -> None:
        space = disk_space(self._settings.path, self._settings.keep_free_mb)
        if space.is_low:
            for batch in waiting:
                batch.drop_pictures()
        if space.is_low and self.saves_pictures:
            log.warning("%.0f MB of disk are left: saving rows without pictures", space.free_mb)
        elif not space.is_low and not self.saves_pictures:
            log.info("there is room again: saving pictures")
        self.saves_pictures = not space.is_low
