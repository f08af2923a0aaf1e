"""What the views share: the settings, the database, and the turn to use it."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from flask import current_app
from werkzeug.exceptions import ServiceUnavailable

from rigd.daemon.health.status import Health, read_health
from rigd.errors import RigdError
from rigd.products.season import Season
from rigd.settings import Settings
from rigd.store import reviews
from rigd.store.database import Database, StoreError
from rigd.store.latest import upgrade_left
from rigd.web.jobs import Jobs
from rigd.web.windows import Windows

LOCK_WAIT_S = 2  # all other requests wait too, and a label that fails is sent again
TURN_WAIT_S = 30
UPGRADED_AT_ONCE = 200_000  # sightings, which take a few seconds


class UpgradingError(RigdError):
    """There are no counts to show yet."""


class Site:
    def __init__(self, settings: Settings, config: Path | None) -> None:
        self.settings = settings
        self.jobs = Jobs(config)
        self.upgrade = Jobs(config)
        self.windows = Windows()
        self.season = Season(settings)
        self._database: Database | None = None
        self._turn = threading.Lock()

    @contextmanager
    def turn(self) -> Iterator[Database]:
        """The database, for one request at a time.

        That leaves the daemon a core. It also keeps writes short: the driver gives up the GIL at
        each row, and beside a busy thread it would hold the write lock a thousand times as long.
        """
        if not self._turn.acquire(timeout=TURN_WAIT_S):
            raise ServiceUnavailable("the page is busy: try again in a moment")
        try:
            self._check_database_exists()
            self._database = self._database or Database(
                self.settings.store.path, wait_s=LOCK_WAIT_S
            )
            yield self._database
        finally:
            self._turn.release()

    @contextmanager
    def turn_to_count(self) -> Iterator[Database]:
        """A turn for whatever reads the tallies, which first remakes those of an earlier release.

        A season's take minutes. They are left to a command, so that all else answers meanwhile.
        """
        with self.turn() as database:
            with database.read() as connection:
                share, sightings = upgrade_left(connection)
            if sightings > UPGRADED_AT_ONCE and database.is_writable:
                failure = self.upgrade.latest and self.upgrade.latest.failure
                if not self.upgrade.is_busy:
                    self.upgrade.start("events", f"--db={database.path.absolute()}")
                raise UpgradingError(
                    f"the counts are being worked out anew for this release: {1 - share:.0%} done"
                    + (f", and then {failure}" if failure else "")
                )
            yield database

    def count_labels(self) -> Counter[tuple[str, str]]:
        with self.turn() as database, database.read() as connection:
            return reviews.count_labels(connection)

    def health(self) -> Health:
        try:
            self._check_database_exists()
            return read_health(self.settings.store.path)
        except (RigdError, OSError) as error:
            return Health("stopped", faults=[str(error)])

    def _check_database_exists(self) -> None:
        if not (path := self.settings.store.path).exists():
            raise StoreError(f"there is no database at {path} yet: `rigd run` makes it")


def site() -> Site:
    found: Site = current_app.extensions["rigd"]
    return found
