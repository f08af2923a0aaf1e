"""Rendered material on disk: a recording with its truth, or one folder of crops a class."""

import csv
from collections.abc import Iterable
from pathlib import Path

from rigd.destination import new_folder
from rigd.recordings.png import encode_png
from rigd.recordings.writer import save_frame
from rigd.records import Frame, Image
from rigd.simulation.storm import Truth


def write_recording(folder: Path, frames: Iterable[tuple[Frame, list[Truth]]]) -> None:
    """PNG frames, frames.csv and truth.csv."""
    with (new_folder(folder) / "truth.csv").open("w", newline="") as truth_file:
        truth = csv.writer(truth_file, lineterminator="\n")
        truth.writerow(["file", *Truth._fields])
        for index, (frame, sightings) in enumerate(frames):
            save_frame(folder / (name := f"{index:06}.png"), frame, ["file", "time"])
            for sighting in sightings:
                truth.writerow([name, *(int(v) if isinstance(v, bool) else v for v in sighting)])


def write_frames(folder: Path, frames: Iterable[Frame]) -> int:
    """PNG frames and frames.csv, without truth. Gives their number."""
    new_folder(folder)
    count = 0
    for count, frame in enumerate(frames, 1):
        save_frame(folder / f"{count - 1:06}.png", frame, ["file", "time"])
    return count


def write_crops(folder: Path, crops: Iterable[tuple[str, Image]]) -> None:
    new_folder(folder)
    for index, (label, pixels) in enumerate(crops):
        (folder / label).mkdir(exist_ok=True)
        (folder / label / f"{index:06}.png").write_bytes(encode_png(pixels))
