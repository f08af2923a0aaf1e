"""From the tables of any earlier format to those that `tables` declares.

SQLite adds a column without touching a row, so a season migrates in a moment and in no more room.
"""

from sqlalchemy import Connection, DefaultClause, Table
from sqlalchemy.schema import CreateColumn

from rigd.store import tables

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"rigd")
# The formats that changed a table by more than new columns. Such a table is copied.
_REMADE = {"reviews": 2, "tallies": 2}


def migrate(connection: Connection) -> None:
    """Bring a database, or an empty file, to FORMAT. The caller holds the write lock."""
    sql = connection.exec_driver_sql
    version = sql("PRAGMA user_version").scalar_one()
    if version >= FORMAT:  # another process had the lock first
        return
    for table in tables.metadata.sorted_tables:
        if not (stored := _stored_columns(connection, table)):
            table.create(connection)
        elif version < _REMADE.get(table.name, 0):
            sql(f"ALTER TABLE {table} RENAME TO old")
            table.create(connection)
            sql(f"INSERT INTO {table} {_as_declared(table, stored)} FROM old")
            sql("DROP TABLE old")
        else:
            for column in (column for column in table.c if column.name not in stored):
                sql(f"ALTER TABLE {table} ADD {CreateColumn(column).compile(connection)}")
    sql(f"PRAGMA application_id = {APPLICATION_ID}")
    sql(f"PRAGMA user_version = {FORMAT}")


def stand_in_views(connection: Connection) -> list[str]:
    """SQL that shows a read-only database to one connection as if it had been migrated."""
    views = []
    for table in tables.metadata.sorted_tables:
        stored = _stored_columns(connection, table)
        rows = f"FROM main.{table}" if stored else "WHERE false"
        views.append(f"CREATE TEMP VIEW {table} AS {_as_declared(table, stored)} {rows}")
    return views


def _stored_columns(connection: Connection, table: Table) -> set[str]:
    query = "SELECT name FROM pragma_table_info(?)"
    return set(connection.exec_driver_sql(query, (table.name,)).scalars())


def _as_declared(table: Table, stored: set[str]) -> str:
    """A SELECT of the declared columns, with defaults in place of those that are not stored."""
    values = []
    for column in table.c:
        default = column.server_default
        absent = default.arg if isinstance(default, DefaultClause) else "NULL"
        values.append(column.name if column.name in stored else f"{absent} AS {column.name}")
    return f"SELECT {', '.join(values)}"
