"""The whole pipeline's cost a frame, beside the floor's and PyOPIA's on the same frames."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import cv2

from benchmarks.figures import Figure, report
from benchmarks.material import Cost, cost_of, real_recording, recording, repeated, scratch
from rigd.records import CROP_MARGIN_PX, Box
from rigd.vision.boxes import grown, region

FRAMES, LAPS, ROUNDS = 300, 11, 3


def floor_ms(folder: Path) -> float:
    """Read, threshold, trace outlines and encode the crops, in plain OpenCV on one core."""
    cv2.setNumThreads(1)
    bytearray(16 << 20)  # once it has freed this, malloc reuses frames' memory: the floor's best
    began_s = time.process_time()
    for file in (files := sorted(folder.iterdir())):
        frame = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
        _, lit = cv2.threshold(frame, 30, 255, cv2.THRESH_BINARY)
        for outline in cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            box = Box(*cv2.boundingRect(outline))
            if box.width * box.height >= 20:
                cv2.imencode(".png", frame[region(grown(box, CROP_MARGIN_PX, frame.shape))])
    return 1000 * (time.process_time() - began_s) / len(files)


def pyopia_ms(frames: Path, folder: Path) -> list[float] | None:
    """PyOPIA needs Python 3.12, and gets a throwaway environment."""
    python = os.environ.get("RIGD_PYOPIA_PYTHON", "python3.12")
    script = Path(__file__).with_name("pyopia_detection.py")
    try:
        subprocess.run([python, "-m", "venv", folder], check=True)
        install = [folder / "bin/pip", "install", "--quiet", "--no-compile", "pyopia"]
        subprocess.run(install, check=True, stdout=sys.stderr)
        printed = subprocess.check_output([folder / "bin/python", "-P", script, frames])
        return list(map(float, printed.split()))
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"no PyOPIA (RIGD_PYOPIA_PYTHON names a Python 3.12): {error}", file=sys.stderr)
        return None


def replay_ms(short: Path, long: Path) -> Cost:
    """What each further frame costs `rigd replay`, in ms: start-up falls out of the difference."""
    with scratch() as folder:
        few, many = (cost_of("replay", r, "--db", folder / f"{r.name}.db") for r in (short, long))
    frames = FRAMES * (LAPS - 1)
    return Cost(*(1000 * (more - less) / frames for more, less in zip(many, few, strict=True)))


def beside_the_floor(frames: Path, snow: str) -> tuple[Figure, float]:
    """The figure, and rigd's ms a frame."""
    long = repeated(frames, frames.with_name(f"long-{frames.name}"), LAPS)
    cost_of("replay", frames, "--db", frames.with_name(f"warm-{frames.name}.db"))
    rounds = [(floor_ms(frames), replay_ms(frames, long).cpu_s) for _ in range(ROUNDS)]
    floor, ours = map(median, zip(*rounds, strict=True))
    work = f"Whole pipeline from uncompressed files, CPU time a frame of ten {snow}"
    measured = f"{ours:.2f} ms, {ours / floor:.2f}× the floor of {floor:.2f} ms"
    return Figure(work, measured, "≤ 1.5× the floor", ours <= 1.5 * floor), ours


def measure() -> Iterator[Figure]:
    with scratch() as folder:
        raw = recording(folder / "raw", 10, FRAMES)
        figure, ours = beside_the_floor(raw, "rendered particles")
        yield figure
        if real := real_recording(folder / "real", 10, FRAMES):
            yield beside_the_floor(real, "real crops")[0]
        if theirs := pyopia_ms(raw, folder / "pyopia"):
            for work, ms in (
                ("PyOPIA's detection alone, on frames read and corrected for it", theirs[1]),
                ("PyOPIA's detection with its reading and background correction", sum(theirs)),
            ):
                measured = f"{ms:.1f} ms, {ms / ours:.1f}× the whole pipeline"
                yield Figure(work, measured, "≥ 25×", ms >= 25 * ours)
        else:
            yield Figure("PyOPIA's detection alone", "not measured", "≥ 25×")
        png = recording(folder / "png", 10, FRAMES, ".png")
        wall, cpu = replay_ms(png, repeated(png, folder / "long-png", LAPS))
        measured = f"{1000 / wall:.0f} fps on {cpu / wall:.2f} cores"
        yield Figure("Replay of PNG frames", measured, "both cores", cpu / wall > 1.6)


if __name__ == "__main__":
    report(measure())
