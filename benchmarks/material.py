"""Frames to time things on, and ways to watch a process."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import psutil

from rigd.simulation.storm import Storm, render

# Fresh for each run, so that nothing can be tuned to it. Set it to repeat a run.
SEED = int(os.environ.get("RIGD_BENCHMARK_SEED", secrets.randbelow(10**6)))


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="rigd-", dir="/var/tmp") as folder:  # /tmp may be in memory
        yield Path(folder)


def recording(folder: Path, particles: float, frames: int, suffix: str = ".pgm") -> Path:
    """1280×960 frames with sensor noise, in files that are uncompressed by default."""
    folder.mkdir()
    storm = Storm(seed=SEED, particles_per_frame=particles)
    for number, (frame, _) in enumerate(render(storm, frames)):
        cv2.imwrite(str(folder / f"{number:06}{suffix}"), frame.pixels)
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


def cpu_s(pid: int) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in family(pid))


def memory_mb(pid: int) -> float:
    """Resident memory summed over the processes, so the libraries that they share count twice."""
    return sum(process.memory_info().rss for process in family(pid)) / 1e6
