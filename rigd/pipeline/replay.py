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
from rigd.pipeline.steps import Pipeline
from rigd.recordings.listing import as_utf8
from rigd.recordings.recording import Recording
from rigd.records import Frame, UnreadableFrame
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.disk import disk_space
from rigd.store.optics import warn_of_other_optics
from rigd.store.runs import Run, first_free_time_us, has_run, replay_of
from rigd.store.writer import Writer
from rigd.times import format_time, parse_time, time_in_name, zone

log = logging.getLogger(__name__)

COMMIT_EVERY_S = 0.5
REWIND_FRAMES = 64  # before the point of interruption, to pick up the background and the tracks
EARLIEST_US, LATEST_US = parse_time("1900-01-01"), parse_time("2200-01-01")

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
    if not EARLIEST_US < recording.time_us(0) < LATEST_US:
        raise RigdError(f"{path} would start before 1900 or after 2200: correct its time")
    with claim(settings) as database, database.held_open():
        run = _run_for(recording, start_us, database, settings, model)
        if run.finished:
            warn_of_other_optics(database, settings, run_id=run.id)
            return None
        run_fps = json.loads(run.settings)["camera"]["fps"]
        if (run.started_us, run_fps) != (recording.time_us(0), recording.fps):
            recording.close()
            recording = Recording(path, run_fps, run.started_us, bit_depth, timezone)
        first = max(0, run.next_frame - REWIND_FRAMES)
        with closing(ReplayCamera(recording, first)) as camera:
            frames = progress(_frames_of(camera), recording.frame_count - first)
            pipeline = Pipeline(settings.with_camera(fps=run_fps), model, first)
            return _store(frames, pipeline, database, run, settings)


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
    first_us = recording.time_us(0)
    stamped = recording.has_times or (
        recording.path.is_file() and time_in_name(recording.path.name)
    )
    source = as_utf8(str(recording.path.absolute()))
    # A folder that has grown keeps its time, so that the part stored before counts once.
    if start_us is None and not stamped and not has_run(database, source, first_us):
        # A guessed time must not fall on another run's, or only one of them would be counted.
        duration_us = recording.time_us(recording.frame_count - 1) - first_us
        first_us = first_free_time_us(database, first_us, duration_us)
        log.info("the frames carry no time: starting at %s (see --start)", format_time(first_us))
    played = {"kind": "replay", "path": recording.path.absolute(), "fps": recording.fps}
    in_force = settings.with_camera(**played)
    run = new_run(source, in_force, model, first_us)
    return replace(run, fingerprint=fingerprint)


def _check_same_optics(run: Run, settings: Settings) -> None:
    if (run.pixel_mm, run.depth_mm) != (settings.optics.pixel_mm, settings.optics.depth_mm):
        raise RigdError(
            f"this recording was begun with pixel_mm = {run.pixel_mm} and depth_mm ="
            f" {run.depth_mm}: finish it with those, or use another database"
        )


def _frames_of(camera: Camera) -> Iterator[Frame | UnreadableFrame]:
    with suppress(EndOfRecording):
        while True:
            if frame := camera.read(timeout_s=1):
                yield frame


def _store(
    frames: Frames, pipeline: Pipeline, database: Database, run: Run, settings: Settings
) -> Totals:
    writer = Writer(database, run, settings)

    def commit(finished: bool) -> None:
        # A recording can wait for room, so unlike the daemon this never goes on without pictures.
        if (space := disk_space(database.path, settings.store.keep_free_mb)).is_low:
            raise RigdError(
                f"only {space.free_mb:.0f} MB are free beside {database.path}: make room or"
                " lower store.keep_free_mb, then run the same command to carry on"
            )
        writer.commit([pipeline.take_batch()], finished)

    pipeline.store_from = run.next_frame
    due_s = time.monotonic() + COMMIT_EVERY_S
    for frame in frames:
        pipeline.feed(frame)
        if time.monotonic() >= due_s:
            due_s = time.monotonic() + COMMIT_EVERY_S
            commit(finished=False)
            writer.tally(frame.time_us, most_minutes=100)
    pipeline.flush()
    commit(finished=True)
    while writer.tally(most_minutes=100):
        pass
    return pipeline.account.totals
