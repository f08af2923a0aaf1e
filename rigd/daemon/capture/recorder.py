"""`rigd record`: a camera's frames, saved as a recording."""

import logging
import signal
import threading
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from rigd.cameras.protocol import frames_wait
from rigd.daemon.capture.grab import Grab
from rigd.errors import RigdError
from rigd.recordings.writer import save_frame
from rigd.records import Frame, UnreadableFrame
from rigd.settings import Settings
from rigd.store.disk import disk_space
from rigd.times import to_datetime

log = logging.getLogger(__name__)


@dataclass
class Recorded:
    saved: int = 0
    dropped: int = 0

    def __str__(self) -> str:
        return f"{self.saved} frames saved, {self.dropped} dropped"


def record(folder: Path, settings: Settings, frames: int | None, seconds: float | None) -> Recorded:
    """Save frames until there are `frames`, `seconds` have passed, or SIGINT or SIGTERM comes."""
    if frames_wait(settings.camera):
        raise RigdError(f"{settings.camera.path} is a recording already: copy or replay it")
    if folder.exists() and any(folder.iterdir()):
        raise RigdError(f"{folder} is not empty: name a new folder")
    recorded, stop = Recorded(), threading.Event()
    with closing(Grab(settings)) as grab:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        log.info("recording from %s", grab.description)
        folder.mkdir(parents=True, exist_ok=True)

        def is_enough() -> bool:
            ran_s = (recorded.saved + recorded.dropped) / settings.camera.fps
            return stop.is_set() or recorded.saved == frames or bool(seconds and ran_s >= seconds)

        try:
            _save(grab.frames(is_enough), folder, settings.store.keep_free_mb, recorded)
        except (RigdError, OSError) as error:
            raise RigdError(f"{error} ({recorded})") from error
    return recorded


def _save(
    frames: Iterable[Frame | UnreadableFrame],
    folder: Path,
    keep_free_mb: int | None,
    recorded: Recorded,
) -> None:
    """Each name holds its frame's time, so that a torn `frames.csv` loses nothing."""
    listed_drops = 0
    for frame in frames:
        recorded.dropped += frame.dropped_before + isinstance(frame, UnreadableFrame)
        if isinstance(frame, UnreadableFrame):
            continue
        name = f"{recorded.saved:08d}_{to_datetime(frame.time_us):%Y%m%dT%H%M%S.%f}.png"
        if disk_space(folder / name, keep_free_mb).is_low:
            raise RigdError(f"the disk of {folder} is nearly full: make room, or use another")
        save_frame(folder / name, replace(frame, dropped_before=recorded.dropped - listed_drops))
        recorded.saved, listed_drops = recorded.saved + 1, recorded.dropped
