"""Writing a recording: a PNG for each frame, listed in `frames.csv`."""

import csv
from collections.abc import Sequence
from pathlib import Path

from rigd.recordings.listing import INDEX_COLUMNS, INDEX_NAME
from rigd.recordings.png import encode_png
from rigd.records import Frame
from rigd.times import format_time


def save_frame(path: Path, frame: Frame, columns: Sequence[str] = INDEX_COLUMNS) -> None:
    """Add a frame to the recording in `path`'s folder. The file gets its name only when whole."""
    (partial := path.with_name(".partial")).write_bytes(encode_png(frame.pixels))
    partial.rename(path)
    row = [path.name, format_time(frame.time_us), frame.dropped_before][: len(columns)]
    with path.with_name(INDEX_NAME).open("a", newline="") as index:
        csv.writer(index, lineterminator="\n").writerows([row] if index.tell() else [columns, row])
