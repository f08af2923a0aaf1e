"""When the camera was looking. Where runs overlap, the fuller one counts."""

import math

import numpy as np
from sqlalchemy import Connection, func, literal, select

from rigd.records import Bools, Integers, Records, Trouble
from rigd.store import tables
from rigd.store.arrays import fetch
from rigd.store.exclusions import Exclusion, are_excluded, read_exclusions
from rigd.store.spans import during
from rigd.store.tables import minutes
from rigd.times import ALL_TIME, MINUTE_US, Span
from rigd.weather.evidence import COVERAGE

_SUPERSEDED = select(tables.runs.c.id).filter_by(superseded=1)
_RUN_MINUTES = (
    select(
        *minutes.c["time_us", "first_us", "last_us", "frames", "observed_us"],
        (minutes.c.dropped + minutes.c.unusable).label("lost_frames"),
        *(func.coalesce(minutes.c[side], 0).label(side) for side in ("width", "height")),
        minutes.c.troubles,
        (minutes.c.clear_share_sum / minutes.c.frames).label("clear_share"),
        minutes.c.run_id,
    )
    .where(minutes.c.frames > 0, minutes.c.run_id.not_in(_SUPERSEDED))
    .order_by(minutes.c.time_us, minutes.c.run_id)
)


def run_minutes(connection: Connection, span: Span) -> Records:
    """Each run's share of each minute that the span touches, by time and then by run."""
    return fetch(connection, _RUN_MINUTES.where(during(minutes.c.time_us, span.whole_minutes())))


def sighted_minutes(connection: Connection, span: Span) -> Records:
    """`run_minutes` as far as the sightings tell. An archive has no other account of its frames."""
    seen = tables.particles.c
    minute_us = seen.time_us - (seen.time_us % MINUTE_US + MINUTE_US) % MINUTE_US
    first_us, last_us = func.min(seen.time_us), func.max(seen.time_us)
    frames = func.max(seen.frame) - func.min(seen.frame) + 1
    query = (
        select(
            minute_us.label("time_us"),
            first_us.label("first_us"),
            last_us.label("last_us"),
            frames.label("frames"),
            (last_us - first_us + 1).label("observed_us"),
            *(literal(0).label(name) for name in ("lost_frames", "width", "height", "troubles")),
            literal(1.0).label("clear_share"),
            seen.run_id,
        )
        .where(during(seen.time_us, span))
        .where(seen.run_id.not_in(_SUPERSEDED))
    )
    return fetch(connection, query.group_by(minute_us, seen.run_id).order_by(minute_us))


def read_coverage(connection: Connection, span: Span = ALL_TIME) -> Records:
    """A COVERAGE record for each minute with an analysed frame in the span that is not excluded."""
    return coverage_of(run_minutes(connection, span), span, read_exclusions(connection, span))


def coverage_of(runs: Records, span: Span, excluded: list[Exclusion]) -> Records:
    _, starts, shared_by = np.unique(runs["time_us"], return_index=True, return_counts=True)
    coverage: Records = runs[list(COVERAGE.names or ())][starts].astype(COVERAGE)
    is_whole = span.holds(coverage["first_us"]) & span.holds(coverage["last_us"])
    for one in excluded:
        is_within = (one.since_us <= coverage["first_us"]) & (coverage["last_us"] < one.until_us)
        coverage["frames"][is_within & (shared_by == 1)] = 0
        is_whole &= (coverage["last_us"] < one.since_us) | (one.until_us <= coverage["first_us"])
    for row in np.flatnonzero((shared_by > 1) | (~is_whole & (coverage["frames"] > 0))):
        coverage[row] = merge(runs[starts[row] : starts[row] + shared_by[row]], span, excluded)
    real_minutes = np.where(coverage["troubles"] & Trouble.DOUBTFUL_CLOCK, shared_by, 1)
    coverage["observed_us"] = np.minimum(coverage["observed_us"], real_minutes * MINUTE_US)
    return coverage[coverage["frames"] > 0]


def merge(runs: Records, span: Span, excluded: list[Exclusion]) -> Records:
    """The coverage of one minute. Where part of a run counts, its frames are taken as even."""
    counted_us = []
    for run in runs:
        after_us = np.linspace(0, run["last_us"] - run["first_us"], run["frames"])
        times_us = run["first_us"] + after_us.round().astype(np.int64)
        counts = span.holds(times_us) & ~are_excluded(excluded, times_us)
        counted_us.append(times_us[counts & ~overlapped(runs, run["run_id"], times_us)])
    frames, frames_us = np.array(list(map(len, counted_us))), np.concatenate(counted_us)
    merged: Records = runs[list(COVERAGE.names or ())][frames.argmax()].astype(COVERAGE)
    merged["frames"] = len(frames_us)
    if len(frames_us):
        merged["first_us"], merged["last_us"] = frames_us.min(), frames_us.max()
        for name in ("observed_us", "lost_frames"):
            merged[name] = (runs[name] * frames // runs["frames"]).sum()
        merged["clear_share"] = np.average(runs["clear_share"], weights=frames)
        merged["troubles"] = np.bitwise_or.reduce(runs["troubles"][frames > 0])
    return merged


def overlapped(runs: Records, run_ids: Integers, times_us: Integers) -> Bools:
    """Which of these moments of one minute another run covers that is fuller, or else earlier.

    Runs by a doubtful clock only seem to share a time, so they neither cover nor are covered.
    """
    ranked: list[np.void] = []
    for run in runs[runs["troubles"] & Trouble.DOUBTFUL_CLOCK == 0]:
        beaten = (rank for rank, other in enumerate(ranked) if _is_fuller(run, other))
        ranked.insert(next(beaten, len(ranked)), run)
    covered = np.zeros(len(times_us), bool)
    for rank, run in enumerate(ranked[:-1]):
        its_time = (times_us >= run["first_us"]) & (times_us <= run["last_us"])
        covered |= its_time & np.isin(run_ids, [other["run_id"] for other in ranked[rank + 1 :]])
    return covered


def _is_fuller(run: np.void, other: np.void) -> bool:
    """Whether it has more frames, and not just because it goes on for longer at the same rate."""
    rates = [(one["frames"] - 1) / max(one["last_us"] - one["first_us"], 1) for one in (run, other)]
    return bool(run["frames"] > other["frames"]) and not math.isclose(*rates, rel_tol=0.002)


def superseded_runs(connection: Connection) -> list[int]:
    """The replays of recordings of which a fuller copy has been replayed since."""
    return list(connection.scalars(_SUPERSEDED))


def recorded_span(connection: Connection, span: Span = ALL_TIME) -> Span | None:
    """The part of the span from its first analysed frame to its last; None if it has none."""
    minute = minutes.c
    query = select(minute.first_us, minute.last_us).where(
        during(minute.time_us, span.whole_minutes()),
        minute.frames > 0,
        minute.run_id.not_in(_SUPERSEDED),
        minute.last_us >= span.since_us,
        minute.first_us < span.until_us,
    )
    first = connection.execute(query.order_by(minute.time_us, minute.first_us).limit(1)).first()
    query = query.order_by(minute.time_us.desc(), minute.last_us.desc())
    last = connection.execute(query.limit(1)).first()
    return span.within(Span(first.first_us, last.last_us + 1)) if first and last else None


def minutes_in_parts(
    connection: Connection, span: Span, minutes_a_part: int, step_us: int
) -> list[Span]:
    """The whole steps that the span touches, cut after about every so many recorded minutes."""
    since_us, until_us = span.whole_steps(step_us)
    time_us = minutes.c.time_us
    query = select(time_us).distinct().where(time_us > since_us, time_us < until_us)
    cuts_us = fetch(connection, query.order_by(time_us))["time_us"][minutes_a_part::minutes_a_part]
    edges_us = sorted({since_us, *(cuts_us // step_us * step_us).tolist(), until_us})
    return list(map(Span, edges_us, edges_us[1:]))
