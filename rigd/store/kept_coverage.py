"""The coverage of all time, for a process that needs it again and again."""

import numpy as np
from sqlalchemy import Connection, func, select

from rigd.records import Records
from rigd.store.coverage import read_coverage
from rigd.store.evidence import aligned
from rigd.store.exclusions import read_exclusions
from rigd.store.spans import during
from rigd.store.tables import minutes
from rigd.times import ALL_TIME, DAY_US
from rigd.weather.evidence import COVERAGE

WEEK_US = 7 * DAY_US


class KeptCoverage:
    """A week is read again if its sums have changed, as they do with each frame that is added."""

    def __init__(self) -> None:
        self._weeks: dict[tuple[object, ...], Records] = {}

    def read(self, connection: Connection) -> Records:
        minute, weeks, since_us = minutes.c, {}, ALL_TIME.since_us
        first = select(func.min(minute.time_us))
        sums = select(*map(func.total, (minute.frames, minute.dropped + minute.unusable)))
        while (time_us := connection.scalar(first.where(minute.time_us >= since_us))) is not None:
            week = aligned(time_us, WEEK_US)
            summed = sums.where(during(minute.time_us, week))
            key = (week, *connection.execute(summed).one(), *read_exclusions(connection, week))
            kept = self._weeks.get(key)
            weeks[key] = read_coverage(connection, week) if kept is None else kept
            since_us = week.until_us
        self._weeks = weeks
        return np.concatenate([np.empty(0, COVERAGE), *weeks.values()])
