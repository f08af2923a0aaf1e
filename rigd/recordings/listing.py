"""Which files of a folder are its frames, in what order, and when each was taken."""

import logging
import os
import re
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np
from natsort import natsorted, ns

from rigd.delimited import Row, sniff, split_rows
from rigd.errors import RigdError
from rigd.recordings.images import is_image
from rigd.recordings.stamps import frame_order, has_counter, spread
from rigd.records import Integers
from rigd.times import SECOND_US, parse_time, time_in_name

log = logging.getLogger(__name__)

INDEX_NAME = "frames.csv"
INDEX_COLUMNS = ("file", "time", "dropped_before")


class Listing(NamedTuple):
    names: list[str]
    times_us: Integers | None  # None where the folder does not tell
    dropped_before: dict[str, int]  # only the frames that follow a loss


def as_utf8(name: str) -> str:
    """A file's name as text that can be stored, even where its bytes are not UTF-8."""
    return os.fsencode(name).decode(errors="backslashreplace")


def list_frames(folder: Path, fps: float, timezone: tzinfo) -> Listing:
    with os.scandir(folder) as entries:
        names = sorted(
            entry.name for entry in entries if is_image(entry.name) and not entry.is_dir()
        )
    if not names:
        raise RigdError(
            f"no images in {folder}: name the folder that holds the frames, or a TIFF or video file"
        )
    names = natsorted(names, key=lambda name: name.rpartition(".")[0], alg=ns.IGNORECASE)
    listed_us, dropped = _read_index(folder / INDEX_NAME, timezone)
    times_us = {name: listed_us.get(name, time_in_name(name, timezone)) for name in names}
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
    if listed_us:  # its order stands even where the clock was set back
        return Listing(list(timed), spread(np.array(list(timed.values())), fps), dropped)
    names = sorted(timed, key=lambda name: frame_order(name, timed[name]))
    stamps_us = np.array([timed[name] for name in names])
    stamps_us -= has_counter(stamps_us) * (stamps_us % SECOND_US)
    return Listing(names, spread(stamps_us, fps), {})


def _read_index(path: Path, timezone: tzinfo) -> tuple[dict[str, int], dict[str, int]]:
    """The times in frames.csv, and its counts of dropped frames, by file name."""
    if not path.exists():
        return {}, {}
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise RigdError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from None
    whole_lines, _, last = text.rstrip("\0").rpartition("\n")
    if text.startswith(",".join(INDEX_COLUMNS)) and (last.count(",") < 2 or text.endswith("\0")):
        text = whole_lines or last  # a power cut tore the last row of `rigd record`
    if not (separator := sniff(text, lambda rows: any(map(_header, rows)), "\t;|,")):
        raise RigdError(f"{path} needs a header row with the columns file and time")
    rows = enumerate(split_rows(text, separator), start=1)
    columns = next(filter(None, (_header(cells) for _, cells in rows)))
    times_us, dropped = {}, {}
    for line, cells in rows:
        row = dict(zip(columns, map(str.strip, cells), strict=False))
        name = row.get("file", "").replace("\\", "/").rpartition("/")[2]
        try:
            if is_image(name):
                times_us[name] = parse_time(row.get("time", ""), timezone)
                if count := _count(row.get("dropped_before") or "0"):
                    dropped[name] = count
        except RigdError as error:
            raise RigdError(f"{path}, line {line}: {error}") from None
    return times_us, dropped


def _header(cells: Row) -> Row:
    names = ["_".join(cell.lower().split()) for cell in cells]
    return names if {"file", "time"} <= set(names) else []


def _count(text: str) -> int:
    if not re.fullmatch(r"\d{1,12}([.,]0*)?", text):
        raise RigdError(f"{text!r} is not a count of dropped frames")
    return int(float(text.replace(",", ".")))
