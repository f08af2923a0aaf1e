"""Rows into tables: many at once, or one by one to set aside those that the database rejects."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from sqlalchemy import Connection, Insert, Table, insert
from sqlalchemy.exc import DataError, IntegrityError, InterfaceError, ProgrammingError

from rigd.store.database import RejectedError, StoreError, driver
from rigd.store.tables import rejected_rows
from rigd.times import now_us

log = logging.getLogger(__name__)

ROWS_A_STATEMENT = 16
# The driver itself raises the last two, for a number or a text that it cannot pass on.
REJECTIONS = RejectedError, OverflowError, UnicodeEncodeError
_OF_A_STATEMENT = DataError, IntegrityError, InterfaceError, ProgrammingError, *REJECTIONS


class Inserter:
    def __init__(self, connection: Connection, run_id: int, one_by_one: bool) -> None:
        self.connection, self.run_id, self._one_by_one = connection, run_id, one_by_one
        self.rejected = 0

    def insert(
        self,
        table: Table,
        columns: Sequence[str],
        rows: Sequence[tuple[Any, ...]],
        verb: str = "INSERT",
    ) -> set[int]:
        """Return the places in `rows` of those that were set aside."""
        head = f"{verb} INTO {table} ({', '.join(columns)}) VALUES "
        one, sql = f"({', '.join('?' * len(columns))})", self.connection.exec_driver_sql
        if self._one_by_one:
            return {
                place
                for place, row in enumerate(rows)
                if not self._try(
                    partial(sql, head + one, row), table, dict(zip(columns, row, strict=False))
                )
            }
        # Many rows a statement: the driver hands over the GIL at each, which costs more than a row.
        whole = len(rows) - len(rows) % ROWS_A_STATEMENT
        if whole:
            starts = range(0, whole, ROWS_A_STATEMENT)
            groups = [tuple(chain(*rows[start : start + ROWS_A_STATEMENT])) for start in starts]
            sql(head + ", ".join([one] * ROWS_A_STATEMENT), groups)
        if rest := list(rows[whole:]):
            sql(head + one, rest)
        return set()

    def execute(self, statement: Insert, row: Mapping[str, Any]) -> None:
        store = partial(self.connection.execute, statement, row)
        if self._one_by_one:
            self._try(store, statement.table, row)
        else:
            store()

    def _try(self, store: Callable[[], object], table: object, row: Mapping[str, Any]) -> bool:
        try:
            store()
        except _OF_A_STATEMENT as error:
            reason = str(getattr(error, "orig", error))
            if not driver(self.connection).in_transaction:  # a trigger has undone the rest too
                raise StoreError(f"a row of {table} undoes the whole commit: {reason}") from error
            log.error("a row of %s is set aside in rejected_rows: %s", table, reason)
            content = json.dumps(row, default=lambda v: v.hex() if type(v) is bytes else str(v))
            note = {"table_name": str(table), "content": content, "reason": reason}
            self.connection.execute(
                insert(rejected_rows).values(run_id=self.run_id, time_us=now_us(), **note)
            )
            self.rejected += 1
            return False
        return True
