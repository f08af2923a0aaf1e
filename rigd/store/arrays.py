"""Query results as NumPy records."""

from contextlib import closing

import numpy as np
from sqlalchemy import Connection

from rigd.records import Records


def fetch(connection: Connection, dtype: np.dtype[np.void], sql: str, *values: object) -> Records:
    """Fill the array from the driver's own cursor: a Row for each of millions doubles the time."""
    with closing(connection.connection.cursor()) as cursor:
        cursor.execute(sql, values)
        return np.fromiter(iter(cursor.fetchone, None), dtype)
