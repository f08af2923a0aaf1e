"""What it costs to get frames: decoding, the two drivers, long recordings and a crowded folder."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import tifffile

from benchmarks.figures import Figure, report
from rigd.cameras import dc1394
from rigd.cameras.connect import open_camera
from rigd.cameras.folder_files import File
from rigd.cameras.protocol import Camera
from rigd.cameras.replay import ReplayCamera
from rigd.recordings.images import read_image
from rigd.recordings.recording import Recording
from rigd.settings import CameraSettings, Settings
from rigd.store.batch import Batch
from rigd.store.database import Database
from rigd.store.runs import Run
from rigd.store.watched import StoredFiles
from rigd.store.writer import Writer
from tests.cameras import devices

CROWD = 100_000
PICTURES = np.random.default_rng().normal(12, 2, (4, 960, 1280)).round().clip(0).astype(np.uint8)


def measure() -> Iterator[Figure]:
    for part in (_decoding, _drivers, _long_recordings, _crowded_folder):
        with tempfile.TemporaryDirectory() as folder:
            yield from part(Path(folder))


def _cpu_s(work: Callable[[], object], times: int = 1) -> float:
    started_s = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - started_s) / times


def _next_frame(camera: Camera) -> None:
    while camera.read(0.2) is None:
        pass


def _decoding(folder: Path) -> Iterator[Figure]:
    for suffix in ("png", "jpg", "tif", "bmp"):
        cv2.imwrite(file := folder / f"frame.{suffix}", PICTURES[0])
        read_image(file)
        ours, theirs = (
            1e3 * _cpu_s(read, 40)
            for read in (partial(read_image, file), partial(cv2.imread, file, cv2.IMREAD_GRAYSCALE))
        )
        yield Figure(f"Read a 1280×960 .{suffix}", f"{ours:.2f} ms; OpenCV {theirs:.2f} ms")


def _drivers(folder: Path) -> Iterator[Figure]:
    for make in (devices.genicam_device, devices.firewire_device):
        device = make(folder / make.__name__, PICTURES)
        if device.settings["kind"] == "firewire":
            dc1394.LIBRARY = str(device.library)
        with closing(open_camera(CameraSettings(**device.settings), ())) as camera:
            share = 30 * _cpu_s(partial(_next_frame, camera), 90)
        work = f"Capture at 30 fps, {device.settings['kind']}, with the test driver's own copying"
        yield Figure(work, f"{share:.1%} of a core")


def _long_recordings(folder: Path) -> Iterator[Figure]:
    for pages in (500, 5000):
        stack = folder / f"{pages}.tif"
        tifffile.imwrite(stack, np.tile(PICTURES[0, :48, :64], (pages, 1, 1)), compression="zlib")
        started_s = time.process_time()
        with closing(ReplayCamera(Recording(stack))) as camera:
            _cpu_s(partial(_next_frame, camera), pages)
        page_ms = 1e3 * (time.process_time() - started_s) / pages
        yield Figure(f"Play a TIFF of {pages:,} small pages", f"{page_ms:.2f} ms a page")


def _crowded_folder(folder: Path) -> Iterator[Figure]:
    for number in range(CROWD):
        os.mknod(folder / f"f{number}.png")
    listing_s = _cpu_s(lambda: Recording(folder).fingerprint)
    yield Figure(f"List and fingerprint a recording of {CROWD:,} files", f"{listing_s:.1f} s")
    settings = CameraSettings(kind="folder", path=folder)
    database, name = Database(folder / "rigd.db", create=True), str(settings.watched_folder)
    keys = [File.of(file.name, file.stat()).keys[0] for file in folder.glob("*.png")]
    Writer(database, Run("", "", "", "", 1, 1, 0), Settings(camera=settings)).commit(
        [Batch(files=keys)]
    )
    cv2.imwrite(folder / "new.png", PICTURES[0])
    started_s = time.process_time()
    with closing(open_camera(settings, StoredFiles(database, name))) as camera:
        _next_frame(camera)
    start_s = time.process_time() - started_s
    yield Figure(f"Find the new file among {CROWD:,} stored ones, at start", f"{start_s:.1f} s")


if __name__ == "__main__":
    report(measure())
