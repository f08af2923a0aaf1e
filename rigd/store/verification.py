"""The check that every page of a database is sound."""

import os
import threading
from concurrent.futures import Future
from typing import Any

from sqlalchemy import Column, func, select

from rigd.store.database import RECOVERY, DamagedError, Database
from rigd.store.tables import crops, tallies

# SQLite keeps no checksums, and cannot tell that the last page of a long value is blank.
# These never end in so many zeros.
_LONG_VALUES: list[tuple[Column[Any], int]] = [(crops.c.png, 4), (tallies.c.by_size, 256)]


def verify(database: Database, within_s: float | None = None) -> bool:
    """Read every page, and raise DamagedError for a bad one. False if the time ran out first."""
    try:
        return start_verifying(database).result(within_s)
    except TimeoutError:
        return False


def start_verifying(database: Database, niceness: int = 0) -> Future[bool]:
    """On a thread that nothing waits for, as SQLite before 3.41 cannot interrupt its check."""
    outcome: Future[bool] = Future()

    def work() -> None:
        os.nice(niceness)  # on Linux, of this thread alone
        try:
            _check_pages(database)
        except Exception as error:  # noqa: BLE001 - whoever takes the result gets it
            outcome.set_exception(error)
        else:
            outcome.set_result(True)

    threading.Thread(target=work, name="verify", daemon=True).start()
    return outcome


def _check_pages(database: Database) -> None:
    with database.read() as connection:
        finding = connection.exec_driver_sql("PRAGMA main.quick_check(1)").scalar_one()
        for column, tail_bytes in _LONG_VALUES:
            is_blank = func.substr(column, -tail_bytes) == bytes(tail_bytes)
            if finding == "ok" and connection.scalar(select(func.count()).where(is_blank)):
                finding = f"a page of {column.table} is blank"
    if finding != "ok":
        raise DamagedError(f"{database.path} is damaged ({finding.splitlines()[-1]}): {RECOVERY}")
