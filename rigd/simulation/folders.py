"""Rendered material on disk: a recording with its truth, or one folder of crops a class."""

import csv
from collections.abc import Iterable
from pathlib import Path

import cv2

from rigd.destination import new_folder
from rigd.records import Frame, Image
from rigd.simulation.storm import Truth
from rigd.times import format_time


def write_recording(folder: Path, frames: Iterable[tuple[Frame, list[Truth]]]) -> None:
    """PNG frames, frames.csv and truth.csv."""
    new_folder(folder)
    with (
        (folder / "frames.csv").open("w", newline="") as times_file,
        (folder / "truth.csv").open("w", newline="") as truth_file,
    ):
        times, truth = (csv.writer(file, lineterminator="\n") for file in (times_file, truth_file))
        times.writerow(["file", "time"])
        truth.writerow(["file", *Truth._fields])
        for index, (frame, sightings) in enumerate(frames):
            name = f"{index:06}.png"
            _write_png(folder / name, frame.pixels)
            times.writerow([name, format_time(frame.time_us)])
            for sighting in sightings:
                truth.writerow([name, *(int(v) if isinstance(v, bool) else v for v in sighting)])


def write_crops(folder: Path, crops: Iterable[tuple[str, Image]]) -> None:
    new_folder(folder)
    for index, (label, pixels) in enumerate(crops):
        (folder / label).mkdir(exist_ok=True)
        _write_png(folder / label / f"{index:06}.png", pixels)


def _write_png(path: Path, pixels: Image) -> None:
    # Sensor noise is smallest unfiltered: a difference of two noisy pixels is noisier still.
    options = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    options += [cv2.IMWRITE_PNG_STRATEGY, cv2.IMWRITE_PNG_STRATEGY_RLE]
    path.write_bytes(cv2.imencode(".png", pixels, options)[1].tobytes())
