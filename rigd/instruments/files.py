"""From an instrument's files, of whatever kind, to one quantity against time."""

import glob
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from rigd.errors import RigdError
from rigd.instruments import netcdf
from rigd.instruments.columns import Column, choose
from rigd.instruments.formats import PLAIN, Sheet
from rigd.instruments.mrr2 import open_mrr2
from rigd.instruments.quantities import REFLECTIVITY, Quantity, Unit
from rigd.instruments.series import Series
from rigd.instruments.source import Source
from rigd.instruments.text.table import open_text
from rigd.times import HOUR_US

MAX_BYTES = 256 << 20  # of one file's text, unpacked


class NoSuchColumn(RigdError):
    """Nothing in a weather file holds this quantity."""


def read_files(source: Source, quantity: Quantity) -> Series:
    """The column that holds `quantity`, with its values as the files have them."""
    parts: list[Series] = []
    named = source.column and not source.column.isdecimal() and source.range is None
    for path in paths_of(source):
        with open_file(path, source) as sheet:
            parts.append(_series(sheet, source, quantity))
            first, last = parts[0].column.name, parts[-1].column.name
            if parts[0].unit[:3] != parts[-1].unit[:3] or not (named or first == last):
                raise RigdError(f"the files give both {first!r} and {last!r}: name one column")
    # What two files share is one reading. What one file repeats may be two tips of a bucket.
    frames = (pd.DataFrame({"time": part.time_us, "value": part.values}) for part in parts)
    rows = pd.concat(frame.assign(repeat=frame.groupby("time").cumcount()) for frame in frames)
    rows = rows.drop_duplicates().sort_values("time", kind="stable")
    time_us, values = rows["time"].to_numpy(np.int64), rows["value"].to_numpy(float)
    skipped_rows = sum(part.skipped_rows for part in parts)
    return replace(parts[0], time_us=time_us, values=values, skipped_rows=skipped_rows)


def paths_of(source: Source) -> Iterator[Path]:
    for path in source.paths:
        if path.is_dir():
            found = [child for child in path.iterdir() if child.is_file() and child.name[0] != "."]
        else:
            found = [path] if path.exists() else list(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not found:
            raise RigdError(f"no file at {path}: check the name")
        yield from natsorted(found)


@contextmanager
def open_file(path: Path, source: Source) -> Iterator[Sheet]:
    """The kind of file is told from its content.

    Any error inside is given the file's name, and the instrument's in place of --ROLE.
    """
    try:
        content = _content(path)
        if isinstance(content, Path) or content.startswith(netcdf.NETCDF_STARTS):
            with netcdf.open_netcdf(content, source) as sheet:
                yield sheet
        elif re.match(rb"MRR .* TYP ", content[:200]):
            yield open_mrr2(content, source)
        else:
            yield open_text(content, source)
    except RigdError as error:
        raise type(error)(f"{path}: {error}".replace("--ROLE", f"--{source.role}")) from None


def _content(path: Path) -> bytes | Path:
    """A file's bytes, unpacked; or its path, if it is netCDF that can be read in place."""
    with path.open("rb") as file:
        start = file.peek(4)
        if start.startswith(netcdf.NETCDF_STARTS) and path.is_file():
            return path
        try:
            content = (gzip.open(file) if start[:2] == b"\x1f\x8b" else file).read(MAX_BYTES + 1)  # noqa: SIM115
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise RigdError("its gzip stream is damaged or cut short: copy it again") from None
    if len(content) > MAX_BYTES:
        raise RigdError(f"it holds over {MAX_BYTES >> 20} MB: split it into several files")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise RigdError("it is a workbook or a zip archive: save or unpack the table as CSV")
    return content


def _series(sheet: Sheet, source: Source, quantity: Quantity) -> Series:
    known = sheet.format._replace(stamp=source.stamp or sheet.format.stamp)
    columns = [c for c in sheet.columns if not (known.flags and re.search(known.flags, c.name))]
    likely = quantity.candidates(columns, known) if source.column is None else []
    if source.role == "weather" and not likely and source.column is None:
        raise NoSuchColumn(quantity.name)
    chosen = choose(likely or columns, source.column, f"{quantity.option}-column")
    values, column = sheet.read(chosen)
    vouching = known.quality.format(re.escape(re.sub(r" \[.*", "", chosen.name)))
    for flag in sheet.columns:
        if known.quality and re.fullmatch(rf"(?:{vouching})( \[.*)?", flag.name):
            # Infinity is missing for certain, where an empty value may mean no echo.
            values[~np.isin(sheet.read(flag)[0], known.trusted)] = np.inf
    timed, unit = np.isfinite(sheet.time_us), _unit(column, sheet, source, quantity)
    time_us = sheet.time_us[timed].astype(np.int64)
    return Series(source, known, column, unit, time_us, values[timed], int((~timed).sum()))


def _unit(column: Column, sheet: Sheet, source: Source, quantity: Quantity) -> Unit:
    """The unit that the file states or the user gives. Only a radar may do without: dBZ."""
    stated, option = quantity.stated(column, sheet.format), f"{quantity.option}-unit"
    if source.unit is None:
        if not stated and quantity is not REFLECTIVITY:
            raise RigdError(f"{column.name!r} states no unit: give {option} {quantity.examples}")
        return stated or Unit("dBZ")
    if not (given := quantity.unit_in(source.unit) or quantity.unit_in(f"[{source.unit}]")):
        raise RigdError(f"{source.unit!r} is no unit of {quantity.name}: give {quantity.examples}")
    if stated is None or source.format == PLAIN or stated[:3] == given[:3]:
        return given
    # mm and mm/h also stand for any amount and any rate, which are one where the step suits.
    rate = stated if stated.base == "mm/h" else given
    steps_h = np.diff(np.unique(sheet.time_us)) / HOUR_US
    alike = 2 * np.isclose(steps_h * rate.factor, 1).sum() > len(steps_h)
    if source.unit in ("mm", "mm/h") and (stated.base == given.base or alike):
        return stated
    raise RigdError(
        f"{column.name!r} is marked as {stated.written}, not {source.unit}: give {option}"
        f" {stated.written}, or overrule the heading with --ROLE-format {PLAIN}"
    )
