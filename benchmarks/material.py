"""Frames to time things on, and ways to watch a process."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import psutil

from benchmarks.falling import Fall, Scene
from rigd.simulation.storm import Storm, render

# Fresh for each run, so that nothing can be tuned to it. Set it to repeat a run.
SEED = int(os.environ.get("RIGD_BENCHMARK_SEED", secrets.randbelow(10**6)))
LEAD_S = 0.5  # in which a scene fills with snow


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="rigd-", dir="/var/tmp") as folder:  # /tmp may be in memory
        yield Path(folder)


def recording(
    folder: Path, particles: float, frames: int, suffix: str = ".pgm", fps: float = 30
) -> Path:
    """1280×960 frames with sensor noise, in files that are uncompressed by default."""
    folder.mkdir()
    storm = Storm(seed=SEED, particles_per_frame=particles, fps=fps)
    for number, (frame, _) in enumerate(render(storm, frames)):
        cv2.imwrite(str(folder / f"{number:06}{suffix}"), frame.pixels)
    return folder


def real_recording(folder: Path, particles: float, frames: int, fps: float = 30) -> Path | None:
    """Likewise, of real crops pasted into frames. None without RIGD_REAL_DATA."""
    if "RIGD_REAL_DATA" not in os.environ:
        return None
    folder.mkdir()
    lead = round(LEAD_S * fps)
    each = round(particles * (frames + 2 * lead) / 2 * 30 / fps)  # each is in view for 1/30 s
    falls = [Fall("snowflake", each), Fall("graupel", each)]
    scene = Scene(falls, SEED, per_frame=particles, fps=fps)
    for number, frame in enumerate(islice(scene.frames(), lead, lead + frames)):
        cv2.imwrite(str(folder / f"{number:06}.pgm"), frame.pixels)
    return folder


def repeated(source: Path, folder: Path, laps: int) -> Path:
    """A longer recording that takes no more disk."""
    folder.mkdir()
    for lap in range(laps):
        for file in source.iterdir():
            (folder / f"{lap}-{file.name}").hardlink_to(file)
    return folder


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float


def cost_of(*arguments: object, exits: tuple[int, ...] = (0,)) -> Cost:
    """What one `rigd` command takes, start-up and all."""
    before, began = os.times(), time.perf_counter()
    command = [sys.executable, "-m", "rigd", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    wall_s, after = time.perf_counter() - began, os.times()
    assert result.returncode in exits, result.stderr
    return Cost(wall_s, sum(after[2:4]) - sum(before[2:4]))


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def _over_family(pid: int, read: Callable[[psutil.Process], float]) -> Iterator[float]:
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            yield read(process)


def cpu_s(pid: int) -> float:
    """With that of the children that have ended."""
    return sum(_over_family(pid, lambda process: sum(process.cpu_times()[:4])))


def memory_mb(pid: int) -> float:
    """Resident memory summed over the processes, so the libraries that they share count twice."""
    return sum(_over_family(pid, lambda process: process.memory_info().rss)) / 1e6
