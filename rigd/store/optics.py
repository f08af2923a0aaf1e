"""The optics that stored snow stands on.

A run's optics are in `runs`. A row of `calibrations` overrides them for part of the run, and a
later row overrides an earlier one.
"""

import logging
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.spans import during
from rigd.store.tables import calibrations, minutes, runs
from rigd.times import ALL_TIME, Span

log = logging.getLogger(__name__)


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
    first, last = func.min(minutes.c.first_us), func.max(minutes.c.last_us)
    query = select(runs.c.id, first, last, runs.c.pixel_mm, runs.c.depth_mm).join(minutes)
    query = query.where(during(minutes.c.time_us, span.whole_minutes()))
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
