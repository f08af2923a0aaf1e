"""A recording through the pipeline, as fast as it goes and only once."""

import json
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from rigd.cameras.protocol import Camera, EndOfRecording
from rigd.cameras.replay import ReplayCamera
from rigd.classifier.model import Model
from rigd.errors import RigdError
from rigd.pipeline.account import Totals
from rigd.pipeline.claim import claim, new_run
from rigd.pipeline.placing import (
    earlier_copies,
    guess_start_us,
    is_misplaced,
    is_timed,
    source_of,
    stamped_start_us,
)
from rigd.pipeline.steps import Pipeline
from rigd.recordings.recording import Recording
from rigd.records import Frame, Trouble, UnreadableFrame
from rigd.settings import Settings
from rigd.store.batch import LARGEST_BATCH_BYTES
from rigd.store.database import Database
from rigd.store.disk import disk_space
from rigd.store.optics import warn_of_other_optics
from rigd.store.replays import replay_of, supersede
from rigd.store.runs import Run
from rigd.store.tally import catch_up
from rigd.store.writer import Writer
from rigd.times import ALL_TIME, EARLIEST_US, LATEST_US, zone

log = logging.getLogger(__name__)

COMMIT_EVERY_S = 0.5
REWIND_FRAMES = 64  # before the point of interruption, to pick up the background and the tracks

Frames = Iterable[Frame | UnreadableFrame]


def replay(
    path: Path,
    settings: Settings,
    model: Model,
    fps: float | None = None,
    start_us: int | None = None,
    progress: Callable[[Frames, int], Frames] = lambda frames, count: frames,
) -> Totals | None:
    """Store the recording, or what is left of it. None if all of it was there already."""
    model.check_scale(settings.optics.pixel_mm)
    bit_depth, timezone = settings.camera.bit_depth, zone(settings.camera.timezone)
    recording = Recording(path, fps, start_us, bit_depth, timezone, settings.camera.fps)
    if recording.has_times and (start_us is not None or fps is not None):
        log.warning("%s has times of its own, which are used in place of --start and --fps", path)
        start_us = None
    if not EARLIEST_US <= recording.time_us(0) < LATEST_US - recording.duration_us:
        raise RigdError(f"{path} would start before 1900 or end after 2199: correct its time")
    with claim(settings) as database, database.held_open():
        run = _run_for(recording, start_us, database, settings, model)
        run_fps = json.loads(run.settings)["camera"]["fps"]
        if fps not in (None, run_fps) and not recording.has_times:
            log.warning("%s stays at %g fps: for another rate, use a new database", path, run_fps)
        elif recording.is_rate_assumed and run.id is None:
            log.warning(
                "taking the frames to be at %g fps. Classes and rates depend on it: if it is wrong,"
                " replay them into a new database with --fps",
                run_fps,
            )
        if run.finished:
            warn_of_other_optics(database, settings, run_id=run.id)
            _supersede_earlier_copies(recording, database)  # a kill may have come between
            return None
        if (run.started_us, run_fps) != (recording.time_us(0), recording.fps):
            recording.close()
            recording = Recording(path, run_fps, run.started_us, bit_depth, timezone)
        troubles = Trouble(0)
        if is_misplaced(recording, database):
            troubles = Trouble.DOUBTFUL_CLOCK
            log.warning("%s lies on another of its parts: both count, at a doubtful time", path)
        first = max(0, run.next_frame - REWIND_FRAMES)
        with closing(ReplayCamera(recording, first)) as camera:
            frames = progress(_frames_of(camera), recording.frame_count - first)
            pipeline = Pipeline(settings.with_camera(fps=run_fps), model, first)
            totals = _store(frames, pipeline, database, run, settings, troubles)
            _supersede_earlier_copies(recording, database)
        return totals


def replay_rendered(
    name: str, frames: Frames, start_us: int, settings: Settings, model: Model
) -> Totals:
    """Store frames that are the same whenever they are made. Those stored before are skipped."""
    with claim(settings) as database, database.held_open():
        fresh = replace(new_run(name, settings, model, start_us), fingerprint=name)
        run = replay_of(database, name) or fresh
        return _store(frames, Pipeline(settings, model), database, run, settings, Trouble(0))


def _run_for(
    recording: Recording, start_us: int | None, database: Database, settings: Settings, model: Model
) -> Run:
    """The run that this recording already has, or a new one. Another --start makes another run."""
    fingerprint = recording.fingerprint + ("" if start_us is None else f"@{start_us}")
    if run := replay_of(database, fingerprint):
        if not run.finished:
            _check_same_optics(run, settings)
            log.info("carrying on from frame %d, where the last replay stopped", run.next_frame)
        return run
    sample = None
    if start_us is None and is_timed(recording):
        start_us = stamped_start_us(recording, database)
    elif start_us is None:
        start_us, sample = guess_start_us(recording, database), json.dumps(recording.sample())
    played = {"kind": "replay", "path": recording.path.absolute(), "fps": recording.fps}
    run = new_run(source_of(recording), settings.with_camera(**played), model, start_us)
    return replace(run, fingerprint=fingerprint, sample=sample)


def _check_same_optics(run: Run, settings: Settings) -> None:
    if (run.pixel_mm, run.depth_mm) != (settings.optics.pixel_mm, settings.optics.depth_mm):
        raise RigdError(
            f"this recording was begun with pixel_mm = {run.pixel_mm} and depth_mm ="
            f" {run.depth_mm}: finish it with those, then correct them with `rigd recalibrate`"
        )


def _supersede_earlier_copies(recording: Recording, database: Database) -> None:
    if copies := earlier_copies(recording, database):
        supersede(database, [copy.id for copy in copies])
        catch_up(database, ALL_TIME)
        log.info("an earlier replay of a part of %s no longer counts", recording.path)


def _frames_of(camera: Camera) -> Iterator[Frame | UnreadableFrame]:
    with suppress(EndOfRecording):
        while True:
            if frame := camera.read(timeout_s=1):
                yield frame


def _store(
    frames: Frames,
    pipeline: Pipeline,
    database: Database,
    run: Run,
    settings: Settings,
    troubles: Trouble,
) -> Totals:
    writer = Writer(database, run, settings)

    def commit(finished: bool) -> None:
        # A recording can wait for room, so unlike the daemon this never goes on without pictures.
        if (space := disk_space(database.path, settings.store.keep_free_mb)).is_low:
            raise RigdError(
                f"only {space.free_mb:.0f} MB are free beside {database.path}: make room or"
                " lower store.keep_free_mb, then run the same command to carry on"
            )
        batch = pipeline.take_batch()
        for minute in batch.minutes.values():
            minute.troubles |= troubles
        writer.commit([batch], finished)

    pipeline.store_from = run.next_frame
    due_s = time.monotonic() + COMMIT_EVERY_S
    for frame in frames:
        pipeline.feed(frame)
        if time.monotonic() >= due_s or pipeline.batch.size_bytes > LARGEST_BATCH_BYTES:
            due_s = time.monotonic() + COMMIT_EVERY_S
            commit(finished=False)
            writer.tally(frame.time_us, most_minutes=100)
    pipeline.flush()
    commit(finished=True)
    while writer.tally(most_minutes=100):
        pass
    return pipeline.account.totals
