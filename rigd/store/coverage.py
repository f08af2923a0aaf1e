"""When the camera was looking. Where runs overlap, the one that was stored first counts."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from rigd.records import Integers, Records
from rigd.store.arrays import fetch
from rigd.times import ALL_TIME, MINUTE_US, Span
from rigd.weather.tallies import COVERAGE

_RUN_MINUTE = np.dtype([*COVERAGE.descr, ("run_id", "i8")])


def run_minutes(connection: Connection, span: Span) -> Records:
    """Each run's share of each minute that the span touches, by time and then by run."""
    return fetch(
        connection,
        _RUN_MINUTE,
        "SELECT time_us, first_us, last_us, frames, observed_us, run_id FROM minutes"
        " WHERE time_us >= ? AND time_us < ? AND frames > 0 ORDER BY time_us, run_id",
        *span.whole_minutes(),
    )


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
    ends = (
        "SELECT {} FROM minutes WHERE time_us >= ? AND time_us < ? AND frames > 0"
        " AND last_us >= ? AND first_us < ? ORDER BY {} LIMIT 1"
    )
    first_us, last_us = (
        connection.exec_driver_sql(ends.format(*end), (*span.whole_minutes(), *span)).scalar()
        for end in (("first_us", "time_us, first_us"), ("last_us", "time_us DESC, last_us DESC"))
    )
    return None if first_us is None or last_us is None else span.within(Span(first_us, last_us + 1))


def minutes_in_parts(connection: Connection, span: Span, minutes_a_part: int) -> list[Span]:
    """The span, cut after about every so many recorded minutes."""
    times_us = fetch(
        connection,
        np.dtype([("time_us", "i8")]),
        "SELECT DISTINCT time_us FROM minutes WHERE time_us > ? AND time_us < ? ORDER BY time_us",
        *span,
    )["time_us"]
    edges_us = [span.since_us, *times_us[minutes_a_part::minutes_a_part].tolist(), span.until_us]
    return list(map(Span, edges_us, edges_us[1:]))
