"""What each track in a span counts as, read a block of time at once."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from rigd.records import Bools, Floats, Integers
from rigd.store.database import Database
from rigd.store.evidence import MEASURED, Columns, blocks_in, no_evidence
from rigd.store.tally import finish_upgrade, read_calibration, read_fallen
from rigd.times import Span
from rigd.weather.calibration import corrected_chances
from rigd.weather.estimate import Fallen, estimate
from rigd.weather.evidence import NO_CLASS


class Stretch(NamedTuple):
    """What fell in one block of time, as far as it lies in the span that was asked for."""

    fallen: Fallen
    chances: Floats  # [track, class], calibrated
    counted: Bools  # by sighting

    @property
    def kinds(self) -> Integers:
        """Each track's likeliest class."""
        return np.where(self.fallen.falls, self.chances.argmax(axis=1), NO_CLASS)

    @property
    def begun(self) -> Integers:
        """The particles that were first seen here, in order of time."""
        tracks = self.fallen.tracks
        begun = tracks.of[self.counted & (tracks.seen["step"] == 0)]
        return np.asarray(begun[self.fallen.falls[begun]])


def stretches(database: Database, span: Span, also: Columns = MEASURED) -> Iterator[Stretch]:
    blocks, read = stretch_reader(database, span, also)
    return filter(None, map(read, blocks))


def stretch_reader(
    database: Database, span: Span, also: Columns = MEASURED
) -> tuple[list[Span], Callable[[Span], Stretch | None]]:
    """The span's blocks, and a function that reads one.

    Each has its own transaction: a long read would let the daemon's log grow.
    """
    finish_upgrade(database)
    with database.read() as connection:
        calibration, blocks = read_calibration(connection), list(blocks_in(connection, span))

    def read(block: Span) -> Stretch | None:
        with database.read() as connection:
            fallen = read_fallen(connection, block, also)
        if fallen is None:
            return None
        seen, _, counted, *_ = fallen.tracks.evidence
        chances = corrected_chances(fallen, calibration)
        return Stretch(fallen, chances, counted & span.holds(seen["time_us"]))

    return blocks, read


def empty_stretch() -> Stretch:
    """For the columns of a table that has no rows."""
    fallen = estimate(no_evidence(MEASURED))
    return Stretch(fallen, fallen.chances, np.empty(0, bool))
