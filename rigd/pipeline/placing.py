"""Where in time a replay goes, among the runs that the database already has."""

import logging
from pathlib import Path

from rigd.recordings.listing import as_utf8
from rigd.recordings.parts import part_named, parts_beside
from rigd.recordings.recording import Recording
from rigd.store.database import Database
from rigd.store.replays import (
    Replayed,
    Sampled,
    first_free_time_us,
    has_run,
    replays_named,
    sampled_replays,
)
from rigd.times import SECOND_US, STAMP, format_time, time_in_name

log = logging.getLogger(__name__)


def source_of(recording: Recording) -> str:
    return as_utf8(str(recording.path.absolute()))


def is_timed(recording: Recording) -> bool:
    """Whether the recording says when it began."""
    path = recording.path
    return recording.has_times or (path.is_file() and time_in_name(path.name) is not None)


def earlier_copies(recording: Recording, database: Database) -> list[Sampled]:
    """The replays, at a guessed time, of what was at this path before all of it had arrived."""
    return [
        run
        for run in sampled_replays(database, source_of(recording))
        if run.fingerprint != recording.fingerprint
        and run.frames <= recording.frame_count
        and recording.holds(run.sample)
    ]


def guess_start_us(recording: Recording, database: Database) -> int:
    """For a recording with no time: one that is no other's, or only one of them would count."""
    if earlier := earlier_copies(recording, database):
        return earlier[-1].started_us
    start_us = recording.time_us(0)
    if not has_run(database, source_of(recording), start_us):  # which has grown since
        start_us = first_free_time_us(database, start_us, recording.duration_us)
        log.info("the frames carry no time: starting at %s (see --start)", format_time(start_us))
    return start_us


def stamped_start_us(recording: Recording, database: Database) -> int:
    """Its own start or, if earlier parts have left its folder, the end of the stored one before."""
    part = part_named(recording.path)
    if part and (before := _other_parts(recording, database).get(part.number - 1)):
        beside = parts_beside(recording.path)
        if sum(number < part.number for number in beside) < max(part.number, 1):
            return before.span.until_us - 1 + round(SECOND_US / recording.fps)
    return recording.time_us(0)


def is_misplaced(recording: Recording, database: Database) -> bool:
    """Whether this is a part that lies on another part of its recording, for want of earlier ones.

    Both hold snow of their own, so both must count.
    """
    first_us = recording.time_us(0)
    return any(
        first_us < other.span.until_us and other.span.since_us <= first_us + recording.duration_us
        for other in _other_parts(recording, database).values()
    )


def _other_parts(recording: Recording, database: Database) -> dict[int, Replayed]:
    """By number, the stored parts of the same recording, from whatever folder."""
    path = Path(source_of(recording))
    if not (recording.path.is_file() and (own := part_named(path))):
        return {}
    stamp = STAMP.search(own.whole)
    assert stamp is not None
    runs = replays_named(database, own.whole[: stamp.end("second")])
    named = ((part_named(Path(run.source)), run) for run in runs)
    return {its.number: run for its, run in named if its and its.whole == own.whole and its != own}
