"""Stretches of time that a person has ruled out. They count as not observed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from rigd.records import Bools, Integers
from rigd.store.tables import exclusions
from rigd.times import ALL_TIME, Span


class Exclusion(NamedTuple):
    id: int
    since_us: int
    until_us: int
    reason: str


def read_exclusions(connection: Connection, span: Span = ALL_TIME) -> list[Exclusion]:
    """Those that reach into the span, by their start."""
    row = exclusions.c
    query = select(exclusions).where(row.since_us < span.until_us, row.until_us > span.since_us)
    return [Exclusion(*found) for found in connection.execute(query.order_by(row.since_us, row.id))]


def are_excluded(excluded: Sequence[Exclusion], times_us: Integers) -> Bools:
    begun = np.searchsorted(sorted(one.since_us for one in excluded), times_us, "right")
    return begun > np.searchsorted(sorted(one.until_us for one in excluded), times_us, "right")
