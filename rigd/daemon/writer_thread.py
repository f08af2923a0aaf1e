"""Labels, encodes and commits batches in a thread of its own.

That is half of the work, so both cores are used, and a slow, locked or full disk stops nothing.
"""

import logging
import math
import threading
import time
from collections import deque

from rigd.daemon.custody import LOCK_WAIT_S, Custody
from rigd.daemon.tally_process import TallyProcess
from rigd.errors import RigdError
from rigd.settings import Settings
from rigd.store.batch import Batch
from rigd.store.budget import EVERY_CROP, Budget
from rigd.store.database import DamagedError, LockedError, UnavailableError
from rigd.store.disk import disk_space
from rigd.store.runs import Run
from rigd.store.tally import first_crowded_us
from rigd.store.writer import Ids, Writer, settled_before_us
from rigd.times import now_us

log = logging.getLogger(__name__)

BACKLOG_BYTES = 80 << 20  # about 40 s of ten particles a frame
BACKLOG_BATCHES = 20_000
BATCHES_A_COMMIT, BEHIND_BATCHES = 8, 4
RETRY_S = 0.1
PATIENCE_S = 2  # another writer's turn may be slow, and that is no fault
LOOK_EVERY_S = 0.5  # at the file, when there is nothing to commit
TALLY_EVERY_S, TALLY_BEHIND_S = 10, 2  # the second while there are more, as after an upgrade


class WriterThread:
    def __init__(self, custody: Custody, run: Run, settings: Settings) -> None:
        self._custody, self._settings = custody, settings
        self._database = custody.open()
        self._writer = Writer(self._database, run, settings)
        self._writer.move_to(self._database, custody.used_ids)
        self._backlog: deque[Batch] = deque()
        self._tally_process = TallyProcess()
        self._wake = threading.Event()
        self._finishing = self._abandoned = self._is_damaged = self._is_locked = False
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self.is_full = False
        self.budget: Budget | None = None
        self.failure: str | None = None
        self._tally_failure: str | None = None
        self.files_opened = 1
        self.active_s = time.monotonic()  # when it last came back from the disk, for good or ill
        self._thread.start()

    @property
    def is_idle(self) -> bool:
        return not self._backlog

    @property
    def is_alive(self) -> bool:
        return self._thread.is_alive()

    @property
    def saves_pictures(self) -> bool:
        return self.budget is None or self.budget.keeping.share > 0

    @property
    def _is_only_delayed(self) -> bool:
        return bool(self.failure) and self._is_locked and not self.is_full

    @property
    def faults(self) -> list[str]:
        rejects = self._writer.progress.is_rejecting_all
        failure = None if self._is_only_delayed else self.failure
        failure = failure or ("the database rejects every sighting" if rejects else None)
        return [*self._custody.mishaps[-3:], *([f"cannot write: {failure}"] if failure else [])]

    @property
    def warnings(self) -> list[str]:
        rejected, is_low = self._writer.progress.rejected, self.budget and self.budget.is_low
        warnings = [
            self._is_only_delayed
            and f"writes are delayed, and nothing is lost yet: {self.failure}",
            is_low and "the disk is nearly full: pictures are not saved",
            rejected and f"rows that the database rejected: {rejected}, kept in rejected_rows",
            self._custody.damage or self._tally_failure,
        ]
        return [warning for warning in warnings if isinstance(warning, str)]

    def submit(self, batch: Batch) -> None:
        """Once the writer is behind, the caller does what it can of the writer's work."""
        if len(self._backlog) >= BEHIND_BATCHES:
            batch.label()
            batch.encode_crops()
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
        tally_due_s, failing_s = time.monotonic() + TALLY_EVERY_S, math.inf
        while not self._abandoned:
            self.active_s = time.monotonic()
            try:
                self._keep_a_database()
                if self._backlog:
                    self._commit_oldest()
                elif self._finishing:
                    self._writer.commit([], finished=True)
                    self._tally_process.stop()
                    self._tally(None, most_minutes=3)
                    self._custody.close()
                    return
                elif self.active_s >= tally_due_s:
                    tally_due_s = self.active_s + TALLY_EVERY_S
                    if self._tally(now_us(), most_minutes=1):
                        tally_due_s = time.monotonic() + TALLY_BEHIND_S
                    with self._database.read() as connection:
                        self._writer.renew_budget(connection)
                    self._note(self._writer.budget)
                else:
                    self._wake.wait(LOOK_EVERY_S)
                    self._wake.clear()
                    continue
                if self.failure:
                    log.info("writing again")
                self.failure, failing_s = None, math.inf
            except (RigdError, OSError) as error:
                failing_s = min(failing_s, self.active_s)
                may_pass = isinstance(error, UnavailableError) and not self._finishing
                is_brief = may_pass and time.monotonic() - failing_s < PATIENCE_S
                if not is_brief and str(error) != self.failure:
                    log.error("cannot write, and will keep trying: %s", error)
                    self.failure, self._is_locked = str(error), isinstance(error, LockedError)
                self._is_damaged |= isinstance(error, DamagedError)
                time.sleep(RETRY_S)

    def _keep_a_database(self) -> None:
        custody, done = self._custody, self._writer.progress
        # A disk that spoils each new file at once is not given one after another.
        is_beyond_use = self._is_damaged and (done.run_id or self.files_opened == 1)
        if custody.database and (is_beyond_use or not custody.is_in_place):
            self._tally_process.stop()
            custody.give_up(Ids(done.run_id or 0, done.last_particle_id))
        self._is_damaged = False
        if (database := custody.open()) is not self._database:
            self._database = database
            self._writer.move_to(database, custody.used_ids)
            self.files_opened += 1

    def _commit_oldest(self) -> None:
        waiting, store = list(self._backlog.copy()), self._settings.store
        if disk_space(store.path, store.keep_free_mb).is_low:
            for batch in waiting:  # rows alone can wait for longer
                batch.drop_pictures()
        oldest = waiting[:BATCHES_A_COMMIT]
        try:
            self._writer.commit(oldest)
        finally:
            self._note(self._writer.budget)
        for _ in oldest:
            self._backlog.popleft()

    def _tally(self, at_us: int | None, most_minutes: int) -> int:
        """Roll-ups only make reading quick, so a fault in old rows must not stop new ones."""
        try:
            if self._tally_process.is_running():
                return 1
            before_us = settled_before_us(at_us)
            with self._database.read() as connection:
                crowded_us = first_crowded_us(connection, before_us, most_minutes)
            if crowded_us is not None:
                if not self._finishing:
                    self._tally_process.start(self._database, crowded_us)
                return 1
            count = self._writer.tally(at_us, most_minutes)
        except UnavailableError:
            raise
        except Exception as error:
            if (failure := f"cannot roll up minutes: {error}") != self._tally_failure:
                log.error("%s", failure, exc_info=not isinstance(error, RigdError))
            self._tally_failure = failure
            return 0
        self._tally_failure = None
        return count

    def _note(self, budget: Budget | None) -> None:
        before = self.budget.keeping if self.budget else EVERY_CROP
        if budget and budget.keeping.name != before.name:
            why = "the disk is nearly full" if budget.is_low else "as disk, snow and settings allow"
            log.warning("keeping %s from now on: %s", budget.keeping.name, why)
        self.budget = budget
