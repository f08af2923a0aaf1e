"""Which files of a folder are its frames, in what order, and when each was taken."""

import csv
import io
import logging
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from natsort import natsorted, ns
from numpy.typing import NDArray

from rigd.errors import RigdError
from rigd.images import is_image
from rigd.times import SECOND_US, parse_time, time_in_name

log = logging.getLogger(__name__)

INDEX_NAME = "frames.csv"
INDEX_COLUMNS = ("file", "time", "dropped_before")


class Listing(NamedTuple):
    names: list[str]
    times_us: NDArray[np.int64] | None  # None where the folder does not tell
    dropped_before: dict[str, int]  # only the frames that follow a loss


def as_utf8(name: str) -> str:
    """A file's name as text that can be stored, even where its bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def list_frames(folder: Path, fps: float) -> Listing:
    with os.scandir(folder) as entries:
        names = sorted(
            entry.name for entry in entries if is_image(entry.name) and not entry.is_dir()
        )
    if not names:
        raise RigdError(
            f"no images in {folder}: name the folder that holds the frames, or a TIFF or video file"
        )
    names = natsorted(names, key=lambda name: name.rpartition(".")[0], alg=ns.IGNORECASE)
    listed_us, dropped = _read_index(folder / INDEX_NAME)
    times_us = {name: listed_us.get(name, time_in_name(name)) for name in names}
    timed = {name: time_us for name, time_us in times_us.items() if time_us is not None}
    if untimed := [name for name in names if name not in timed]:
        if listed_us and len(untimed) > len(timed):
            raise RigdError(
                f"{folder / INDEX_NAME} gives no time for {len(untimed)} of {len(names)} images,"
                f" such as {untimed[0]}: list them, or remove the file"
            )
        if len(untimed) > len(timed):
            return Listing(names, None, {})
        log.warning("passing over %d image(s) with no time, such as %s", len(untimed), untimed[0])
    if listed_us:
        return Listing(list(timed), np.array(list(timed.values())), dropped)
    names = sorted(timed, key=timed.__getitem__)
    return Listing(names, _spread(np.array([timed[name] for name in names]), fps), {})


def _spread(stamps_us: NDArray[np.int64], fps: float) -> NDArray[np.int64]:
    """Space out the frames that share a stamp: its second, or the start of their recording."""
    steps_us = np.diff(stamps_us)
    if len(steps_us) > 1 and np.median(steps_us) in (1, 1000):  # a counter, read as a fraction
        stamps_us = stamps_us - stamps_us % SECOND_US
    first, last = (np.searchsorted(stamps_us, stamps_us, side) for side in ("left", "right"))
    room_us = np.append(stamps_us, np.inf)[last] - stamps_us
    period_us = np.minimum(SECOND_US / fps, room_us / (last - first))
    offsets_us = np.rint((np.arange(len(stamps_us)) - first) * period_us)
    return stamps_us + np.asarray(offsets_us, np.int64)


def _read_index(path: Path) -> tuple[dict[str, int], dict[str, int]]:
    """The times in frames.csv, and its counts of dropped frames, by file name."""
    if not path.exists():
        return {}, {}
    try:
        # A power cut can leave zeros at the end.
        text = path.read_text(encoding="utf-8-sig").rstrip("\0")
    except UnicodeDecodeError:
        raise RigdError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None
    header, start = next(
        (
            (line, text.index(line))
            for line in text[:10_000].splitlines()
            if {"file", "time"} <= set(_words(line))
        ),
        ("", 0),
    )
    if not header:
        raise RigdError(f"{path} needs a header row with the columns file and time")
    lines = io.StringIO(text[start:])
    rows = csv.reader(lines, delimiter=max(",;\t|", key=header.count), skipinitialspace=True)
    columns = [cell.strip().lower() for cell in next(rows)]
    times_us, dropped = {}, {}
    try:
        for cells in rows:
            row = dict(zip(columns, map(str.strip, cells), strict=False))
            name = row.get("file", "").replace("\\", "/").rpartition("/")[2]
            is_torn = len(cells) < len(INDEX_COLUMNS) == len(columns) and lines.tell() == len(text)
            if is_image(name) and not is_torn:
                times_us[name] = parse_time(row.get("time", ""))
                if count := _count(row.get("dropped_before") or "0"):
                    dropped[name] = count
    except (RigdError, csv.Error) as error:
        line = text.count("\n", 0, start) + rows.line_num
        raise RigdError(f"{path}, line {line}: {error}") from None
    return times_us, dropped


def _words(line: str) -> list[str]:
    return [word.strip(' "') for word in line.lower().translate(_TO_COMMAS).split(",")]


_TO_COMMAS = str.maketrans(";\t|", ",,,")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise RigdError(f"{text!r} is not a count of dropped frames")
    return int(text)
