"""New optics for stored snow.

Sightings are scaled in the transaction that lengthens their row of `calibrations`, so what is
stored and what is said of it always agree: a job can be killed, or run twice.
"""

import json
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, case, delete, func, insert, select, update

from rigd.classes import Flag
from rigd.errors import RigdError
from rigd.settings import VisionSettings
from rigd.store.database import Database
from rigd.store.evidence import nth_sighting_us
from rigd.store.optics import Optics, Piece, optics_in
from rigd.store.spans import during
from rigd.store.tables import calibrations, particles, runs
from rigd.store.tally import catch_up, invalidate
from rigd.store.turns import InUseError, sole_recorder
from rigd.times import ALL_TIME, Span

SIGHTINGS_A_STEP = 10_000
PLAUSIBLE_MM = {"pixel_mm": (0.001, 10), "depth_mm": (0.1, 100_000)}
# A column's unit gives its powers of the pixel size and of the depth. Only the view has a volume.
_POWERS = {"_mm": (1, 0), "_mm2": (2, 0), "_m3": (2, 1), "_m_s": (1, 0)}
_NEWEST_RUN = select(func.max(runs.c.id)).correlate(None).scalar_subquery()
# The newest run, or a replay that was taken up again.
_MAY_BE_GOING_ON = select(runs.c.id).where(
    runs.c.finished == 0,
    runs.c.fingerprint.is_not(None) | (runs.c.id == _NEWEST_RUN),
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


def is_recording(database: Database) -> bool:
    try:
        with sole_recorder(database.path):
            return False
    except InUseError:
        return True


def _step(
    connection: Connection, run_id: int, rest: Span, pixel_mm: float | None, depth_mm: float | None
) -> tuple[int, int]:
    """Change the start of `rest`. Return the time up to which it is done, and the count."""
    last_us = nth_sighting_us(connection, rest, SIGHTINGS_A_STEP)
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
    seen = particles.c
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
    inside = during(seen.time_us, piece.span), seen.run_id == piece.run_id
    invalidate(connection, *piece.span)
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
