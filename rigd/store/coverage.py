"""When the camera was looking. Where runs overlap, the one that was stored first counts."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from rigd.records import Integers, Records
from rigd.store.arrays import fetch
from rigd.store.tables import minutes
from rigd.times import ALL_TIME, MINUTE_US, Span
from rigd.weather.tallies import COVERAGE


def run_minutes(connection: Connection, span: Span) -> Records:
    """Each run's share of each minute that the span touches, by time and then by run."""
    minute, whole = minutes.c, span.whole_minutes()
    query = select(*minute[COVERAGE.names or ()], minute.run_id).where(minute.frames > 0)
    query = query.where(minute.time_us >= whole.since_us, minute.time_us < whole.until_us)
    return fetch(connection, query.order_by(minute.time_us, minute.run_id))


def read_coverage(connection: Connection, span: Span = ALL_TIME) -> Records:
    """A COVERAGE record for each minute with an analysed frame in the span."""
    runs = run_minutes(connection, span)
    _, starts, shared_by = np.unique(runs["time_us"], return_index=True, return_counts=True)
    coverage: Records = runs[list(COVERAGE.names or ())][starts].astype(COVERAGE)
    is_whole = span.holds(coverage["first_us"]) & span.holds(coverage["last_us"])
    for row in np.flatnonzero((shared_by > 1) | ~is_whole):
        coverage[row] = merge(runs[starts[row] : starts[row] + shared_by[row]], span)
    coverage["observed_us"] = np.minimum(coverage["observed_us"], MINUTE_US)
    return coverage[coverage["frames"] > 0]


def merge(runs: Records, span: Span) -> Records:
    """The coverage of one minute. Where part of a run counts, its frames are taken as even."""
    counted_us, observed_us = [], 0
    for run in runs:
        after_us = np.linspace(0, run["last_us"] - run["first_us"], run["frames"])
        times_us = run["first_us"] + after_us.round().astype(np.int64)
        times_us = times_us[span.holds(times_us) & ~overlapped(runs, run["run_id"], times_us)]
        counted_us.append(times_us)
        observed_us += run["observed_us"] * len(times_us) // run["frames"]
    frames_us = np.concatenate(counted_us)
    ends_us = (frames_us.min(), frames_us.max()) if len(frames_us) else (0, 0)
    return np.array((runs["time_us"][0], *ends_us, len(frames_us), observed_us), COVERAGE)


def overlapped(runs: Records, run_ids: Integers, times_us: Integers) -> NDArray[np.bool_]:
    """Which of these moments of one minute an earlier run already covers."""
    covered = np.zeros(len(times_us), bool)
    for run in runs[:-1]:
        during = (times_us >= run["first_us"]) & (times_us <= run["last_us"])
        covered |= during & (run_ids > run["run_id"])
    return covered


def recorded_span(connection: Connection, span: Span = ALL_TIME) -> Span | None:
    """The part of the span from its first analysed frame to its last; None if it has none."""
    minute, whole = minutes.c, span.whole_minutes()
    query = select(minute.first_us, minute.last_us).where(
        minute.time_us.between(whole.since_us, whole.until_us - 1),
        minute.frames > 0,
        minute.last_us >= span.since_us,
        minute.first_us < span.until_us,
    )
    first = connection.execute(query.order_by(minute.time_us, minute.first_us).limit(1)).first()
    query = query.order_by(minute.time_us.desc(), minute.last_us.desc())
    last = connection.execute(query.limit(1)).first()
    return span.within(Span(first.first_us, last.last_us + 1)) if first and last else None


def minutes_in_parts(connection: Connection, span: Span, minutes_a_part: int) -> list[Span]:
    """The span, cut after about every so many recorded minutes."""
    time_us = minutes.c.time_us
    query = select(time_us).distinct().where(time_us > span.since_us, time_us < span.until_us)
    times_us = fetch(connection, query.order_by(time_us))["time_us"]
    edges_us = [span.since_us, *times_us[minutes_a_part::minutes_a_part].tolist(), span.until_us]
    return list(map(Span, edges_us, edges_us[1:]))
