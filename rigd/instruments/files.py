"""From an instrument's files, of whatever kind, to one run of readings in order of time."""

import glob
import gzip
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from rigd.errors import RigdError
from rigd.instruments import arrays
from rigd.instruments.source import Source, Stamped
from rigd.instruments.table import read_table
from rigd.times import format_time

MAX_BYTES = 256 << 20  # of one file's text, unpacked
MAX_CLASHING_SHARE = 0.01
MISSING_MARKS = (
    -99,
    -99.9,
    -99.99,
    99.9,
    99.99,
    6999,
    7999,
    -6999,
    -7999,
    *(
        sign * nines
        for sign in (1, -1)
        for nines in (999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999)
    ),
)


def read_files(source: Source) -> Stamped:
    parts = []
    for path in (path for pattern in source.paths for path in _expanded(pattern, source)):
        try:
            parts.append(_read_file(path, source))
        except RigdError as error:
            raise RigdError(f"{path}: {error}") from None
    if len(names := list(dict.fromkeys(part.name for part in parts))) > 1 and (
        source.column is None or source.column.isdecimal() or source.range is not None
    ):
        raise RigdError(
            f"the {source.role} files give both {names[0]!r} and {names[1]!r}:"
            " name the column, or fit them apart"
        )
    values = np.concatenate([part.values for part in parts])
    marked = np.isin(values.astype(np.float32), np.array(MISSING_MARKS, np.float32))
    values[marked | ~np.isfinite(values)] = np.nan
    joined = replace(
        parts[0],
        time_us=np.concatenate([part.time_us for part in parts]),
        values=values,
        unit=" | ".join(dict.fromkeys(part.unit for part in parts)),
        stamp=source.stamp or parts[0].stamp,
        skipped_rows=sum(part.skipped_rows for part in parts),
    )
    return _once_each(joined, source)


def _expanded(path: Path, source: Source) -> list[Path]:
    if path.is_dir():
        found = [child for child in path.iterdir() if child.is_file() and child.name[0] != "."]
    else:
        found = [path] if path.exists() else list(map(Path, glob.glob(str(path))))  # noqa: PTH207
    if not found:
        raise RigdError(f"no {source.role} file at {path}: check --{source.role}")
    return natsorted(found)


def _read_file(path: Path, source: Source) -> Stamped:
    with path.open("rb") as file:
        start = file.peek(4)
        if start.startswith(arrays.NETCDF_STARTS) and path.is_file():
            return arrays.read_netcdf(path, source)
        try:
            content = (gzip.open(file) if start[:2] == b"\x1f\x8b" else file).read(MAX_BYTES + 1)  # noqa: SIM115
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise RigdError("its gzip stream is damaged or cut short: copy it again") from None
    if len(content) > MAX_BYTES:
        raise RigdError(f"it holds over {MAX_BYTES >> 20} MB: split it into several files")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise RigdError("it is a workbook or a zip archive: save or unpack the table as CSV")
    if content.startswith(arrays.NETCDF_STARTS):
        return arrays.read_netcdf(content, source)
    if content.startswith(arrays.MRR2_START) and b" TYP " in content[:200]:
        return arrays.read_mrr2(content, source)
    return read_table(content, source)


def _once_each(readings: Stamped, source: Source) -> Stamped:
    """Sort, and merge repeats of a time. Where they disagree, neither is believed."""
    by_time = pd.Series(readings.values).groupby(readings.time_us).agg(["min", "max"])
    clashing = (by_time["min"] < by_time["max"]).to_numpy()
    time_us = by_time.index.to_numpy(np.int64)
    if clashing.sum() > max(1, MAX_CLASHING_SHARE * len(time_us)):
        raise RigdError(
            f"the {source.role} has different values for the same time, first at"
            f" {format_time(time_us[clashing][0])}: give one station and height, and check"
            f" {source.option('time-column')} and {source.option('timezone')}"
        )
    if len(time_us) < 2:
        raise RigdError(f"the {source.role} has too few readings, {len(time_us)}: give a series")
    return replace(readings, time_us=time_us, values=np.where(clashing, np.nan, by_time["min"]))
