"""Dry roofs, snow past each nuisance, and spoilt views, through `rigd replay` and `rigd events`."""

import csv
import io
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2

from benchmarks.figures import Figure, report
from benchmarks.material import SEED, cost_of, scratch
from rigd.records import Frame
from rigd.simulation.folders import write_frames
from rigd.simulation.roofs import on_roof
from rigd.simulation.storm import Storm, render

NUISANCES = ("icicle", "speck", "shake", "moth", "drop", "flicker", "clock", "stuck-flake")
RECORDERS = ("repeats", "interlaced", "one-field", "backlight")
COUNTS = ("snowflakes", "graupel", "raindrops", "unclassified")
FRAMES = 300


def events_of(recording: Path, db: Path) -> list[dict[str, str]]:
    cost_of("replay", recording, "--db", db)
    command = [sys.executable, "-m", "rigd", "events", "--db", db, "--format", "csv"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return list(csv.DictReader(io.StringIO(printed)))


def events_on(roofs: Iterable[str], frames: Iterable[Frame]) -> list[dict[str, str]]:
    with scratch() as folder:
        write_frames(folder / "frames", on_roof(frames, roofs, SEED))
        return events_of(folder / "frames", folder / "rigd.db")


def totals(events: list[dict[str, str]]) -> Counter[str]:
    found = Counter({name: sum(float(event[name]) for event in events) for name in COUNTS})
    found["all"] = found.total()
    found["concentration"] = sum(float(event["mean_concentration_m3"]) for event in events)
    return found


def dry_hour_mb(sky: Frame) -> float:
    """From the growth of the database between the first minute and the fifth."""
    sizes_mb = []
    with scratch() as folder:
        (recording := folder / "frames").mkdir()
        skies = (replace(sky, time_us=round(n * 1e6 / 30)) for n in range(9000))
        frames = on_roof(skies, ["icicle", "shake", "clock"], SEED)
        numbers = iter(range(9000))
        for count in 1800, 7200:
            for frame in islice(frames, count):
                cv2.imwrite(recording / f"{next(numbers):06}.pgm", frame.pixels)
            cost_of("replay", recording, "--db", db := folder / f"{count}.db")
            sizes_mb.append(db.stat().st_size / 1e6)
    return sizes_mb[0] + 59 / 4 * (sizes_mb[1] - sizes_mb[0])


def measure() -> Iterator[Figure]:
    if real := os.environ.get("RIGD_REAL_DATA"):
        with scratch() as folder:
            clean, raw = (
                totals(events_of(Path(real, n), folder / n)) for n in ("frames", "raw-frames")
            )
        found = ", ".join(f"{raw[name]:.0f} {name} for {clean[name]:.0f}" for name in COUNTS[:2])
        met = all(abs(raw[name] - clean[name]) <= 0.05 * clean["all"] for name in COUNTS)
        yield Figure("Real raw frames, against the cleaned ones", found, "within 5%", met)
    small = Storm(SEED, 640, 480, particles_per_frame=0, noise=0)
    dry = [frame for frame, _ in render(small, FRAMES)]
    wet = [roof for roof in NUISANCES if events_on([roof], dry)]
    yield Figure("Dry roofs that make an event", ", ".join(wet) or "none", "none", not wet)
    size_mb = dry_hour_mb(replace(dry[0], pixels=dry[0].pixels[:360, :480]))
    work = "A dry hour with an icicle, a clock and a shaking mount"
    yield Figure(work, f"{size_mb:.1f} MB", "under 10 MB", size_mb < 10)
    fields = [frame for frame, _ in render(Storm(SEED, fps=60, noise=0), 2 * FRAMES)]
    clean = totals(events_on([], fields[::2]))
    for roof in *NUISANCES, *RECORDERS, "frost":
        found = totals(events_on([roof], fields if roof == "interlaced" else fields[::2]))
        errors = {name: found[name] / clean[name] - 1 for name in ("all", "concentration")}
        measured = f"count {errors['all']:+.1%}, concentration {errors['concentration']:+.1%}"
        name, most = ("concentration", 0.06) if roof == "frost" else ("all", 0.04)
        yield Figure(f"Snow with {roof}", measured, f"within {most:.0%}", abs(errors[name]) < most)


if __name__ == "__main__":
    report(measure())
