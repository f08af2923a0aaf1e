"""What `rigd check` finds: whether the daemon could work with these settings. It stores nothing."""

import multiprocessing
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import numpy as np

from rigd.cameras.connect import list_cameras
from rigd.cameras.folder_files import newest_images
from rigd.cameras.hardware import CAUTION
from rigd.cameras.protocol import frames_wait
from rigd.classifier.model import load_model
from rigd.daemon.capture.grab import OPENING_S, Grab
from rigd.daemon.health.finding import Finding
from rigd.daemon.health.network import check_network
from rigd.daemon.health.picture import check_picture
from rigd.daemon.health.status import Health, read_health, read_preview
from rigd.daemon.health.storage import check_storage
from rigd.errors import RigdError
from rigd.recordings.images import read_image
from rigd.records import Frame
from rigd.settings import Settings
from rigd.times import SECOND_US

GRAB_S, GRAB_AT_MOST = 2, 30


def check_up(settings: Settings) -> list[Finding]:
    findings: list[Finding] = []
    for part, check in {"camera": _camera, "database": check_storage, "model": _model}.items():
        try:
            findings += check(settings)
        except RigdError as error:
            findings.append(Finding(part, "problem", str(error)))
        except OSError as error:
            findings.append(Finding(part, "problem", f"{error.filename}: {error.strerror}"))
    return findings


def _camera(settings: Settings) -> Iterator[Finding]:
    if health := _running_daemon(settings.store.path):
        yield from _through_daemon(settings, health)
        return
    if frames_wait(settings.camera) and settings.camera.path:
        yield from _waiting_frames(settings.camera.path, settings)
        return
    found = _plugged_in(settings)
    yield from (Finding("found", "ok", name) for name in found)
    if not found:
        yield from check_network(settings.camera, None)
    with closing(Grab(settings)) as grab:
        yield Finding(
            "camera", "warning" if CAUTION in grab.description else "ok", grab.description
        )
        yield from check_network(settings.camera, grab.description)
        count = int(np.clip(GRAB_S * settings.camera.fps, 3, GRAB_AT_MOST))
        arrivals = list(islice(grab.frames(), count))
    frames = [frame for frame in arrivals if isinstance(frame, Frame)]
    unreadable = [frame.reason for frame in arrivals if not isinstance(frame, Frame)]
    if not frames:
        raise RigdError(f"no frame could be read: {unreadable[0]}")
    taken = sum(1 + frame.dropped_before for frame in arrivals[1:])
    span_s = (arrivals[-1].time_us - arrivals[0].time_us) / SECOND_US
    yield _check_stream(len(frames), taken + 1, taken / span_s if span_s else None, settings)
    yield from check_picture([frame.pixels for frame in frames], settings)


def _check_stream(whole: int, taken: int, fps: float | None, settings: Settings) -> Finding:
    seen = f"{whole} of {taken} frames came whole" + (f", at {fps:.3g} fps" if fps else "")
    if whole < taken:
        return Finding("frames", "warning", f"{seen}: check the cable, and what else is running")
    if fps and abs(fps / settings.camera.fps - 1) > 0.1:
        return Finding(
            "frames", "warning", f"{seen}, not the {settings.camera.fps:g} of camera.fps"
        )
    return Finding("frames", "ok", seen)


def _plugged_in(settings: Settings) -> list[str]:
    if settings.camera.kind == "replay":
        return []
    with multiprocessing.get_context("spawn").Pool(1) as pool:  # a driver may hang or crash
        try:
            return pool.apply_async(list_cameras, [settings.camera]).get(OPENING_S)
        except multiprocessing.TimeoutError:
            raise RigdError("the driver hung or crashed while listing cameras") from None


def _running_daemon(database: Path) -> Health | None:
    with suppress(RigdError, OSError):  # the database's own check says why
        if (health := read_health(database)).state != "stopped":
            return health
    return None


def _through_daemon(settings: Settings, health: Health) -> Iterator[Finding]:
    held = "the running daemon has the camera; stop it for a full check"
    yield Finding("camera", "warning", f"{held}: {health.camera or health.state}")
    yield from check_network(settings.camera, health.camera)
    yield from (Finding("daemon", "problem", fault) for fault in health.faults)
    yield from (Finding("daemon", "warning", warning) for warning in health.warnings)
    if latest := read_preview(settings.store.path):
        pixels = np.frombuffer(latest.pixels, np.uint8).reshape(latest.height, latest.width)
        yield from check_picture([pixels], settings)


def _waiting_frames(folder: Path, settings: Settings) -> Iterator[Finding]:
    if not (newest := newest_images(folder, GRAB_AT_MOST)):
        yield Finding(
            "camera", "warning", f"no images in {folder} yet: start the camera's software"
        )
        return
    yield Finding("camera", "ok", f"watched folder {folder}, whose newest is {newest[0].name}")
    pictures, failures = [], []
    for path in newest:
        try:
            pictures.append(read_image(path, settings.camera.bit_depth))
        except RigdError as error:
            failures.append(str(error))
    if failures:
        yield Finding("frames", "warning" if pictures else "problem", failures[0])
    if pictures:
        yield from check_picture(pictures, settings)


def _model(settings: Settings) -> Iterator[Finding]:
    model = load_model(settings.model_file)
    model.check_scale(settings.optics.pixel_mm)
    if not settings.model_file:
        yield Finding("model", "ok", f"{model.name}, until there is one at {settings.model_path}")
    else:
        yield Finding("model", "ok", model.name)
