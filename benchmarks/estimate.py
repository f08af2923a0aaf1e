"""What `rigd replay` and `rigd events` make of real crops that fall in known numbers.

Only the pictures are real: their speeds are given to them, and the rain is drawn.
"""

import csv
import json
import os
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from benchmarks.falling import Fall, Scene
from benchmarks.figures import Figure, report
from benchmarks.material import SEED, scratch
from rigd.classes import CLASSES, SNOW_LABELS
from rigd.simulation.storm import Storm, render

SEEDS = int(os.environ.get("RIGD_BENCHMARK_SEEDS", 3))
FAST = {"speeds_m_s": (3, 5)}
# What falls, as the arguments of a Fall, and how it is seen.
MIXES = {
    "500 / 0": ([("snowflake", 500, {})], {}),
    "500 / 0, under 3.2 mm": ([("snowflake", 500, {"sizes_mm": (0, 3.2)})], {}),
    "500 / 0, blurred": ([("snowflake", 500, {})], {"blur_px": (1.5, 3)}),
    "450 / 50": ([("snowflake", 450, {}), ("graupel", 50, {})], {}),
    "200 / 600 at 3-5 m/s": ([("snowflake", 200, {}), ("graupel", 600, FAST)], {}),
    "0 / 500": ([("graupel", 500, {})], {}),
}
RAIN = {
    "700 drops": [Fall("raindrop", 700)],
    "300 drops among 400 / 0": [Fall("raindrop", 300), Fall("snowflake", 400)],
}
CROWDS = {
    per_frame: [
        Fall("snowflake", 35 * per_frame, sizes_mm=(0, 5)),
        Fall("graupel", 15 * per_frame, sizes_mm=(0, 3.5)),
    ]
    for per_frame in (30, 100)
}


def mix(name: str, factor: float, seed: int) -> Scene:
    falls, how = MIXES[name]
    return Scene([Fall(*fall[:2], speed_factor=factor, **fall[2]) for fall in falls], seed, **how)


def events_of(recording: Path) -> list[dict]:
    rigd, db = [sys.executable, "-m", "rigd"], ["--db", recording.with_suffix(".db")]
    subprocess.run([*rigd, "replay", recording, *db], check=True, capture_output=True)
    listed = [*rigd, "events", *db, "--format", "json"]
    return json.loads(subprocess.run(listed, check=True, capture_output=True).stdout)


def event_of(scene: Scene) -> dict:
    with scratch() as folder:
        (event,) = events_of(scene.write(folder / "scene"))
    return event


def fell(scene: Scene) -> Counter:
    return Counter(row.label for row in scene.truth if row.through)


def errors(event: dict, scene: Scene) -> np.ndarray:
    """Of each class, as a share of all that fell."""
    true = fell(scene)
    return np.array([event[row.plural] - true[row.label] for row in CLASSES]) / true.total()


def measure() -> Iterator[Figure]:
    yield from _mixes()
    for name, falls in RAIN.items():
        scenes = [Scene(falls, SEED + seed, per_frame=2) for seed in range(SEEDS)]
        events = list(map(event_of, scenes))
        taken = max(
            (event["snowflakes"] + event["graupel"] - fell(scene)["snowflake"]) / falls[0].count
            for event, scene in zip(events, scenes, strict=True)
        )
        found = ", ".join(f"{event['raindrops']} ({event['precipitation']})" for event in events)
        measured = f"{taken:+.1%} of the drops as snow or graupel at worst; drops {found}"
        yield Figure(name, measured, "< 3%", taken < 0.03)
    for per_frame, falls in CROWDS.items():
        scene = Scene(falls, SEED, per_frame=per_frame)
        event, true = event_of(scene), fell(scene)
        off = [event[row.plural] / true[row.label] - 1 for row in CLASSES if true[row.label]]
        measured = ", ".join(f"{error:+.1%}" for error in off)
        yield Figure(f"{per_frame} a frame", measured, "within 5%", max(map(abs, off)) < 0.05)
    for density in (50, 150):
        scenes = [
            Scene([Fall("graupel", 600, density_kg_m3=density, scatter=0.1)], SEED + seed)
            for seed in range(SEEDS)
        ]
        off = [_rate_mm_h(scene) / scene.rate_mm_h() - 1 for scene in scenes]
        measured = f"{min(off):+.1%} to {max(off):+.1%}"
        work = f"Rate, real graupel of {density} kg/m³"
        yield Figure(work, measured, "within 20%", max(map(abs, off)) < 0.2)
    yield from _simulated()
    yield from _real_frames()


def _mixes() -> Iterator[Figure]:
    covered = []
    for name in MIXES:
        scenes = [mix(name, f, SEED + seed) for f in (0.8, 1, 1.2) for seed in range(SEEDS)]
        worst = np.zeros(4)
        for scene in scenes:
            event, true = event_of(scene), fell(scene)
            share, off = true["graupel"] / true.total(), errors(event, scene)
            as_graupel = event["graupel_mass_share"] * (share == 0)
            found = abs(off).max(), abs(event["graupel_share"] - share), as_graupel, off[-1]
            worst = np.maximum(worst, found)
            covered.append(event["graupel_share_low"] <= share <= event["graupel_share_high"])
        count, points, by_mass, as_rain = worst
        measured = f"a class {count:.1%}, the share {100 * points:.1f} points, rain {as_rain:.1%}"
        measured += f", graupel by mass {by_mass:.1%}" * (share == 0)
        met = count < 0.05 and points < (0.03 if share else 0.02) and by_mass < 0.05
        yield Figure(f"{name}, worst of {len(scenes)}", measured, "5%, 3 points", met)
    share = np.mean(covered)
    yield Figure("The share's intervals cover the truth", f"{share:.0%}", "≥ 90%", share >= 0.9)


def _rate_mm_h(scene: Scene) -> float:
    event = event_of(scene)
    return event["accumulation_mm"] / (len(scene.frame_times_s) / scene.fps / 3600)


def _simulated() -> Iterator[Figure]:
    """The simulator's own particles, which have a true mass."""
    storms = {
        f"{label}, {factor:.2g} times its law's mass": Storm(
            SEED, graupel_share=share, mass_factors={label: factor}
        )
        for share, label in enumerate(SNOW_LABELS)
        for factor in (1 / 3, 1, 3)
    } | {f"{count} a frame": Storm(SEED, particles_per_frame=count) for count in (10, 30, 100)}
    for name, storm in storms.items():
        frames, truths = round(4000 / min(storm.particles_per_frame, 50)), []
        with scratch() as folder:
            (recording := folder / "storm").mkdir()
            for number, (frame, sighted) in enumerate(render(storm, frames)):
                cv2.imwrite(str(recording / f"{number:06}.pgm"), frame.pixels)
                truths += sighted
            (event,) = events_of(recording)
        true_mm = sum(truth.rate_mm_h for truth in truths) / storm.fps / 3600
        off = event["accumulation_mm"] / true_mm - 1
        # Those in the first frame, and all that came in after it, seen or not.
        true = Counter()
        for truth in truths:
            if truth.centre_in_frame:
                crossed = truth.fall_speed_m_s * 1000 / storm.fps / (storm.height * storm.pixel_mm)
                true[truth.label] += crossed if truth.frame else 1
        counts = (
            f"{c.plural} {event[c.plural] / true[c.label] - 1:+.1%}"
            for c in CLASSES
            if true[c.label]
        )
        measured = f"rate {off:+.1%}, {', '.join(counts)}"
        yield Figure(f"Simulated {name}", measured, "rate within 15%", abs(off) < 0.15)


def _real_frames() -> Iterator[Figure]:
    """Snapshots, which have no speeds."""
    real = Path(os.environ["RIGD_REAL_DATA"])
    with (real / "frames-truth.csv").open() as file:
        true = sum(row["label"] == "graupel" for row in csv.DictReader(file))
    for blur_px, limit in ((0, 0.1), (2, 0.2)):
        with scratch() as folder:
            (frames := folder / "frames").mkdir()
            for file in (real / "frames").iterdir():
                pixels = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
                blurred = cv2.GaussianBlur(pixels, (0, 0), blur_px) if blur_px else pixels
                cv2.imwrite(str(frames / f"{file.stem}.png"), blurred)
            found = sum(event["graupel"] for event in events_of(frames))
        work = f"Graupel in real frames, blurred by {blur_px} px"
        yield Figure(
            work, f"{found} of {true}", f"within {limit:.0%}", abs(found / true - 1) < limit
        )


if __name__ == "__main__":
    report(measure())
