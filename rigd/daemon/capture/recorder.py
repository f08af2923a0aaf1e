"""`rigd record`: a camera's frames, saved as a recording."""

import csv
import logging
import signal
import threading
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from rigd.daemon.capture.grab import Grab
from rigd.errors import RigdError
from rigd.recordings.listing import INDEX_COLUMNS, INDEX_NAME
from rigd.recordings.png import encode_png
from rigd.records import Frame, UnreadableFrame
from rigd.settings import Settings
from rigd.store.disk import disk_space
from rigd.times import format_time, to_datetime

log = logging.getLogger(__name__)


@dataclass
class Recorded:
    saved: int = 0
    dropped: int = 0

    def __str__(self) -> str:
        return f"{self.saved} frames saved, {self.dropped} dropped"


def record(folder: Path, settings: Settings, frames: int | None, seconds: float | None) -> Recorded:
    """Until `frames` are saved, the camera has run for `seconds`, or SIGINT or SIGTERM comes."""
    if settings.camera.watched_folder:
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
    """A file takes its name only when whole, and the name holds its time: a kill loses nothing."""
    partial, noted = folder / ".partial", 0
    with (folder / INDEX_NAME).open("x", buffering=1, newline="") as index:
        rows = csv.writer(index, lineterminator="\n")
        rows.writerow(INDEX_COLUMNS)
        for frame in frames:
            recorded.dropped += frame.dropped_before + isinstance(frame, UnreadableFrame)
            if isinstance(frame, UnreadableFrame):
                continue
            if disk_space(partial, keep_free_mb).is_low:
                raise RigdError(f"the disk of {folder} is nearly full: make room, or use another")
            name = f"{recorded.saved:08d}_{to_datetime(frame.time_us):%Y%m%dT%H%M%S.%f}.png"
            partial.write_bytes(encode_png(frame.pixels))
            partial.rename(folder / name)
            rows.writerow([name, format_time(frame.time_us), recorded.dropped - noted])
            recorded.saved, noted = recorded.saved + 1, recorded.dropped
