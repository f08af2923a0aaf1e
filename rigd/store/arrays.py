"""Query results as NumPy records."""

from typing import Any

import numpy as np
from sqlalchemy import Connection, Select

from rigd.records import Records

_TYPES = {int: "i8", float: "f8", bool: "?"}


def dtype_of(query: Select[*tuple[Any, ...]]) -> np.dtype[np.void]:
    columns = query.selected_columns.items()
    return np.dtype([(name, _TYPES.get(one.type.python_type, "O")) for name, one in columns])


def fetch(connection: Connection, query: Select[*tuple[Any, ...]]) -> Records:
    """A field for each selected column. A real number that is NULL becomes NaN."""
    with connection.execute(query) as result:
        # From the driver's own cursor: a Row for each of millions doubles the time.
        return np.fromiter(iter(result.cursor.fetchone, None), dtype_of(query))
