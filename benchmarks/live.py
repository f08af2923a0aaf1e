"""The daemon under a paced camera: a usual storm, fast cameras, an overload and an empty sky."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.figures import Figure, report
from benchmarks.material import cost_of, cpu_s, memory_mb, real_recording, recording, scratch
from benchmarks.pipeline import floor_ms
from tests.rig import Rig, one

LOOP_FRAMES = 97  # a prime, so that regular drops do not keep missing the same ones
CONCENTRATION = """SELECT (SELECT sum(1 / volume_m3) FROM particles WHERE NOT flags & 1)
    / (SELECT sum(frames) FROM minutes)"""
USED_BYTES = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"


class Watched(NamedTuple):
    rig: Rig
    frames: Path
    start_s: float
    cores: float
    memory_mb: list[float]


def watch(
    folder: Path, particles: int, fps: int, seconds: int, frames: Path | None = None
) -> Watched:
    frames = frames or recording(
        folder / "frames", particles, LOOP_FRAMES if particles else 8, fps=fps
    )
    began_s = time.time()
    with Rig(folder, {"kind": "replay", "path": frames, "loop": True, "fps": fps}) as rig:
        rig.stores_more(60)
        pid, memory = rig.process.pid, []
        cpu_before_s, before_s = cpu_s(pid), time.monotonic()
        for _ in range(seconds):
            time.sleep(1)
            memory.append(memory_mb(pid))
        cores = (cpu_s(pid) - cpu_before_s) / (time.monotonic() - before_s)
        rig.stop()
    start_s = one(rig.db, "SELECT min(first_us) FROM minutes") / 1e6 - began_s
    return Watched(rig, frames, start_s, cores, memory)


def measure() -> Iterator[Figure]:
    with scratch() as folder:
        usual = watch(folder, 10, 30, 30)
        ms, floor = 1000 * usual.cores / 30, floor_ms(usual.frames)
        measured = f"{usual.cores:.1%} of a core, {ms:.2f} ms a frame, {ms / floor:.2f}× the floor"
        work = "Live at 30 fps, ten particles a frame, all processes"
        yield Figure(work, measured, "≤ 2× the floor", ms <= 2 * floor)
    for fps, particles, seconds in (140, 50, 180), (250, 10, 60):
        with scratch() as folder:
            yield _fast(watch(folder, particles, fps, seconds), f"{fps} fps, {particles} rendered")
        with scratch() as folder:
            if real := real_recording(folder / "frames", particles, LOOP_FRAMES, fps):
                watched = watch(folder, particles, fps, seconds, real)
                yield _fast(watched, f"{fps} fps, {particles} real")
    with scratch() as folder:
        hastened = watch(folder, 50, 140, 60, recording(folder / "frames", 50, LOOP_FRAMES))
        yield _fast(hastened, "140 fps, falling 4.7 times too fast, 50 rendered")
    with scratch() as folder:
        yield _overload(folder, 200)
    with scratch() as folder:
        yield from _empty_sky(folder)


def _fast(watched: Watched, what: str) -> Figure:
    dropped, frames = watched.rig.total("dropped"), watched.rig.total()
    measured = (
        f"{dropped} dropped of {frames + dropped:,}; {watched.cores:.2f} cores;"
        f" {median(watched.memory_mb):.0f} MB, and {max(watched.memory_mb):.0f} at most"
    )
    return Figure(f"Live at {what} particles a frame", measured, "no drops", not dropped)


def _overload(folder: Path, fps: int) -> Figure:
    rig, frames, _, _, memory = watch(folder, 100, fps, 40)
    cost_of("replay", frames, "--db", unhurried := folder / "unhurried.db")
    error = one(rig.db, CONCENTRATION) / one(unhurried, CONCENTRATION) - 1
    due = one(rig.db, "SELECT max(last_us) - min(first_us) FROM minutes") * fps / 1e6
    counted = rig.total("frames + unusable + dropped")
    return Figure(
        f"Live overload: {fps} fps, 100 particles a frame",
        f"{rig.total('dropped') / counted:.0%} dropped, {counted / due:.1%} accounted for;"
        f" {max(memory[:20]):.0f} then {max(memory[20:]):.0f} MB; concentration {error:+.1%}",
        "memory bounded, drops counted, within 5%",
        abs(error) < 0.05
        and abs(counted / due - 1) < 0.01
        and max(memory) < 1.2 * max(memory[:20]),
    )


def _empty_sky(folder: Path) -> Iterator[Figure]:
    rig, _, start_s, cores, _ = watch(folder, 0, 30, 60)
    yield Figure("Empty sky at 30 fps", f"{cores:.1%} of a core", "≤ 10%", cores <= 0.1)
    yield Figure("Daemon start to first frame", f"{start_s:.2f} s", "< 3 s", start_s < 3)
    # A day's minutes, from a frame every 30 s.
    day = folder / "day"
    day.mkdir()
    for number in range(2880):
        (day / f"{number}.pgm").hardlink_to(folder / "frames" / f"{number % 8:06}.pgm")
    before = one(rig.db, USED_BYTES)
    cost_of("replay", day, "--db", rig.db, "--fps", 1 / 30)
    growth_mb = (one(rig.db, USED_BYTES) - before) / 1e6
    yield Figure("Empty sky, database growth", f"{growth_mb:.2f} MB a day", "< 1 MB", growth_mb < 1)


if __name__ == "__main__":
    report(measure())
