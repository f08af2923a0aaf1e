"""From an instrument's files, of whatever kind, to one quantity against time."""

import glob
import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from natsort import natsorted

from rigd.errors import RigdError
from rigd.instruments import netcdf
from rigd.instruments.columns import Column, choose
from rigd.instruments.formats import PLAIN, Format
from rigd.instruments.quantities import Quantity, Unit
from rigd.instruments.readings import HOUR_US, Times
from rigd.instruments.sheet import Sheet
from rigd.instruments.source import Source, Stamp
from rigd.instruments.text.table import open_text
from rigd.records import Floats

MAX_BYTES = 256 << 20  # of one file's text, unpacked
_NINES = (99.9, 99.99, 999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 6999, 7999, 32767)
USUAL_MARKS = (-99, -32768, *_NINES, *(-mark for mark in _NINES))


class NoSuchColumn(RigdError):
    """Nothing in a weather file holds this quantity."""


@dataclass(frozen=True)
class Stamped:
    """One column against its time stamps, in order of time. A time may be repeated."""

    time_us: Times
    values: Floats  # as the file has them; NaN where empty
    column: Column
    unit: Unit | None
    format: Format
    stamp: Stamp
    zone: str
    skipped_rows: int
    missing: tuple[float, ...]


def read_files(source: Source, quantity: Quantity, prefix: str = "") -> Stamped:
    """`prefix` leads the names of the options for this quantity's column and unit."""
    parts = []
    for path in paths_of(source):
        with open_file(path, source) as sheet:
            parts.append(_stamped(sheet, source, quantity, prefix))
    named = source.column and not source.column.isdecimal() and source.range is None
    for part in parts:
        if (part.unit or "")[:3] != (parts[0].unit or "")[:3] or not (
            named or part.column.name == parts[0].column.name
        ):
            raise RigdError(
                f"the {source.role} files give both {parts[0].column.name!r} and"
                f" {part.column.name!r}: name the column, or fit them apart"
            )
    # What two files share is one reading. What one file repeats may be two tips of a bucket.
    rows = pd.concat(
        (frame := pd.DataFrame({"time": part.time_us, "value": part.values})).assign(
            repeat=frame.groupby("time").cumcount()
        )
        for part in parts
    )
    rows = rows.drop_duplicates().sort_values("time", kind="stable")
    return replace(
        parts[0],
        time_us=rows["time"].to_numpy(np.int64),
        values=rows["value"].to_numpy(float),
        skipped_rows=sum(part.skipped_rows for part in parts),
    )


def without_marks(stamped: Stamped, source: Source) -> Floats:
    """NaN for the marks of a missing value. A total that passes through 99.9 keeps that reading."""
    values = np.where(np.abs(stamped.values) < 1e30, stamped.values, np.nan)
    values[is_among(values, source.missing or stamped.missing)] = np.nan
    marked = is_among(values, () if source.missing else USUAL_MARKS)
    others = pd.Series(values).mask(marked)
    before, after = others.ffill().to_numpy(), others.bfill().to_numpy()
    in_line = (np.fmin(before, after) - 0.5 <= values) & (values <= np.fmax(before, after) + 0.5)
    return np.where(marked & ~in_line, np.nan, values)


def is_among(values: Floats, marks: Sequence[str | float]) -> "np.typing.NDArray[np.bool_]":
    """The mark "empty" stands for NaN. Marks match in single precision, as netCDF keeps them."""
    try:
        numbers = np.array([mark for mark in marks if mark != "empty"], np.float32)
    except ValueError:
        raise RigdError(f"each of {list(marks)} must be a number, or the word empty") from None
    single = np.clip(values, -1e38, 1e38).astype(np.float32)
    return np.isin(single, numbers) | (np.isnan(values) & ("empty" in marks))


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
    """The kind of file is told from its content. Any error inside is given the file's name."""
    try:
        content = _content(path)
        if isinstance(content, Path) or content.startswith(netcdf.NETCDF_STARTS):
            with netcdf.open_netcdf(content, source) as sheet:
                yield sheet
        elif re.match(rb"MRR .* TYP ", content[:200]):
            yield netcdf.open_mrr2(content, source)
        else:
            yield open_text(content, source)
    except RigdError as error:
        raise type(error)(f"{path}: {error}") from None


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


def _stamped(sheet: Sheet, source: Source, quantity: Quantity, prefix: str) -> Stamped:
    known = sheet.format
    columns = [c for c in sheet.columns if not (known.flags and re.search(known.flags, c.name))]
    likely = quantity.candidates(columns, known) if source.column is None else []
    if prefix and not likely and source.column is None:
        raise NoSuchColumn(quantity.name)
    chosen = choose(likely or columns, source.column, source.option(f"{prefix}column"))
    values, column = sheet.read(chosen)
    vouching = known.quality.format(re.escape(re.sub(r" \[.*", "", chosen.name)))
    for flag in sheet.columns:
        if known.quality and re.fullmatch(rf"(?:{vouching})( \[.*)?", flag.name):
            # Infinity is missing for certain, where an empty value may mean no echo.
            values[~np.isin(sheet.read(flag)[0], known.trusted)] = np.inf
    timed = np.isfinite(sheet.time_us)
    return Stamped(
        sheet.time_us[timed].astype(np.int64),
        values[timed],
        column,
        _unit(column, sheet, source, quantity, prefix),
        known,
        source.stamp or sheet.stamp,
        sheet.zone,
        int((~timed).sum()),
        sheet.missing,
    )


def _unit(
    column: Column, sheet: Sheet, source: Source, quantity: Quantity, prefix: str
) -> Unit | None:
    stated = quantity.stated(column, sheet.format)
    if source.unit is None:
        return stated
    option = source.option(f"{prefix}unit")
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
        f" {stated.written}, or overrule the heading with {source.option('format')} {PLAIN}"
    )
