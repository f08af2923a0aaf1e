"""The optics that stored snow stands on, and new ones for it.

A run's optics are in `runs`. A row of `calibrations` overrides them for part of the run, and a
later row overrides an earlier one. Sightings are scaled in the transaction that lengthens such a
row, so what is stored and what is said of it always agree: a job can be killed, or run twice.
"""

import json
import logging
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from sqlalchemy import Connection, case, delete, func, insert, select, update

from rigd.classes import Flag
from rigd.errors import RigdError
from rigd.settings import Settings, VisionSettings
from rigd.store.database import Database
from rigd.store.tables import calibrations, minutes, particles, runs
from rigd.store.tally import catch_up, invalidate
from rigd.store.turns import InUseError, sole_recorder
from rigd.times import ALL_TIME, Span

log = logging.getLogger(__name__)

SIGHTINGS_A_STEP = 10_000
PLAUSIBLE_MM = {"pixel_mm": (0.001, 10), "depth_mm": (0.1, 100_000)}
# A column's unit gives its powers of the pixel size and of the depth. Only the view has a volume.
_POWERS = {"_mm": (1, 0), "_mm2": (2, 0), "_m3": (2, 1), "_m_s": (1, 0)}


class Optics(NamedTuple):
    pixel_mm: float
    depth_mm: float


class Piece(NamedTuple):
    """A stretch of one run with the same optics throughout."""

    run_id: int
    span: Span
    optics: Optics


def optics_in(connection: Connection, span: Span = ALL_TIME) -> list[Piece]:
    """The pieces that hold the span's frames, by run and time."""
    whole = span.whole_minutes()
    first, last = func.min(minutes.c.first_us), func.max(minutes.c.last_us)
    query = select(runs.c.id, first, last, runs.c.pixel_mm, runs.c.depth_mm).join(minutes)
    query = query.where(minutes.c.time_us.between(whole.since_us, whole.until_us - 1))
    query = query.where(runs.c.superseded == 0)
    changes = connection.execute(select(calibrations).order_by(calibrations.c.id.desc())).all()
    pieces = []
    for run_id, first_us, last_us, *optics in connection.execute(query.group_by(runs.c.id)).all():
        since_us, until_us = max(first_us, span.since_us), min(last_us + 1, span.until_us)
        own = [change for change in changes if change.run_id == run_id]
        edges = {since_us, until_us, *(edge for c in own for edge in (c.since_us, c.until_us))}
        for start_us, end_us in pairwise(sorted(e for e in edges if since_us <= e <= until_us)):
            over = ((c.pixel_mm, c.depth_mm) for c in own if c.since_us <= start_us < c.until_us)
            pieces.append(Piece(run_id, Span(start_us, end_us), Optics(*next(over, optics))))
    return pieces


def named_in(settings: Settings) -> dict[str, float]:
    """The optics that somebody has set. A default says nothing about stored snow."""
    return settings.optics.model_dump(include=set(Optics._fields), exclude_unset=True)


def open_to_interpret(settings: Settings, span: Span) -> Database:
    database = Database(settings.store.path)
    warn_of_other_optics(database, settings, span)
    return database


def warn_of_other_optics(
    database: Database, settings: Settings, span: Span = ALL_TIME, run_id: int | None = None
) -> None:
    """Results rest on the stored optics. Say so where the settings name others."""
    with database.read() as connection:
        if connection.scalar(select(func.count()).where(calibrations.c.finished == 0)):
            log.warning("`rigd recalibrate` has not finished, so optics are mixed: run it again")
        named = named_in(settings)
        pieces = optics_in(connection, span) if named else []
    pieces = [piece for piece in pieces if run_id in (None, piece.run_id)]
    for name, wanted in named.items():
        if others := sorted({getattr(piece.optics, name) for piece in pieces} - {wanted}):
            log.warning(
                "the settings have %s = %g, but the stored snow has %s, and results use that."
                " If it was wrong, correct it with `rigd recalibrate`",
                *(name, wanted, " and ".join(f"{other:g}" for other in others)),
            )


def recalibrate(
    database: Database, pixel_mm: float | None, depth_mm: float | None, span: Span = ALL_TIME
) -> Iterator[int]:
    """Give the span's snow these optics; None keeps one. Yield how many each step changed."""
    with database.read() as connection:
        pieces = optics_in(connection, span)
    if not pieces:
        raise RigdError(f"{database.path} has no frames from that time: check --since and --until")
    with database.held_open():
        for piece in pieces:
            rest = piece.span
            while rest.since_us < rest.until_us:
                with database.write() as connection:
                    done_us, count = _step(connection, piece.run_id, rest, pixel_mm, depth_mm)
                rest = Span(done_us, rest.until_us)
                yield count
        _finish(database, span)
        catch_up(database, span)


def _step(
    connection: Connection, run_id: int, rest: Span, pixel_mm: float | None, depth_mm: float | None
) -> tuple[int, int]:
    """Change the start of `rest`. Return the time up to which it is done, and the count."""
    time_us = particles.c.time_us
    ahead = select(time_us).where(time_us >= rest.since_us, time_us < rest.until_us)
    last_us = connection.scalar(ahead.order_by(time_us).offset(SIGHTINGS_A_STEP).limit(1))
    part = rest if last_us is None else Span(rest.since_us, last_us + 1)
    count = 0
    # Read inside the transaction, in case another such job has been here meanwhile.
    for piece in optics_in(connection, part):
        old = piece.optics
        new = Optics(pixel_mm or old.pixel_mm, depth_mm or old.depth_mm)
        if piece.run_id == run_id and new != old:
            count += _scale(connection, piece, new)
            _record(connection, piece, new)
    return part.until_us, count


def _scale(connection: Connection, piece: Piece, new: Optics) -> int:
    zoom, deeper = (after / before for after, before in zip(new, piece.optics, strict=True))
    seen, (since_us, until_us) = particles.c, piece.span
    values: dict[str, Any] = {
        column.name: column * (zoom**of_pixel * deeper**of_depth)
        for column in seen
        for unit, (of_pixel, of_depth) in _POWERS.items()
        if column.name.endswith(unit)
    }
    if zoom != 1:
        in_force = connection.scalar(select(runs.c.settings).filter_by(id=piece.run_id))
        vision = dict(VisionSettings()) | json.loads(in_force or "{}").get("vision", {})
        is_small = values["max_dimension_mm"] < vision["small_below_mm"]
        others = seen.flags.bitwise_and(~Flag.SMALL.value)
        values["flags"] = others + case((is_small, Flag.SMALL.value), else_=0)
    inside = seen.time_us >= since_us, seen.time_us < until_us, seen.run_id == piece.run_id
    invalidate(connection, since_us, until_us)
    return connection.execute(update(particles).where(*inside).values(values)).rowcount


def _record(connection: Connection, piece: Piece, new: Optics) -> None:
    """Lengthen the newest row where this follows it, with none of the run's frames between."""
    change, (since_us, until_us) = calibrations.c, piece.span
    row = connection.execute(select(calibrations).order_by(change.id.desc()).limit(1)).first()
    if (
        row
        and (row.run_id, row.pixel_mm, row.depth_mm) == (piece.run_id, *new)
        and row.until_us <= since_us
        and all(p.run_id != row.run_id for p in optics_in(connection, Span(row.until_us, since_us)))
    ):
        statement = update(calibrations).filter_by(id=row.id)
        connection.execute(statement.values(until_us=until_us, finished=0))
    else:
        values = {"run_id": piece.run_id, **piece.span._asdict(), **new._asdict()}
        connection.execute(insert(calibrations).values(values))


def _finish(database: Database, span: Span) -> None:
    """A run that now has one pair of optics takes them as its own, unless it is still going on."""
    change = calibrations.c
    with database.write() as connection:
        inside = change.since_us < span.until_us, change.until_us > span.since_us
        connection.execute(update(calibrations).where(*inside).values(finished=1))
        changed = set(connection.scalars(select(change.run_id)))
        if is_recording(database):
            changed -= set(connection.scalars(_MAY_BE_GOING_ON))
        pieces = optics_in(connection)
        for run_id in changed:
            optics = {piece.optics for piece in pieces if piece.run_id == run_id}
            if len(optics) == 1:
                connection.execute(update(runs).filter_by(id=run_id).values(optics.pop()._asdict()))
                connection.execute(delete(calibrations).filter_by(run_id=run_id))


_NEWEST_RUN = select(func.max(runs.c.id)).correlate(None).scalar_subquery()
# The newest run, or a replay that was taken up again.
_MAY_BE_GOING_ON = select(runs.c.id).where(
    runs.c.finished == 0,
    runs.c.fingerprint.is_not(None) | (runs.c.id == _NEWEST_RUN),
)


def is_recording(database: Database) -> bool:
    try:
        with sole_recorder(database.path):
            return False
    except InUseError:
        return True
