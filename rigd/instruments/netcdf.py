"""A series at a point, out of netCDF."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import cftime
import netCDF4
import numpy as np
import xarray as xr

from rigd.errors import RigdError
from rigd.instruments.columns import ChoiceNeeded, Column, choose
from rigd.instruments.formats import Sheet, recognise
from rigd.instruments.source import Source, Stamp
from rigd.instruments.zones import find_zone, to_utc
from rigd.records import Floats
from rigd.times import DAY_US

NETCDF_STARTS = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
MAX_TIMES = 20_000_000

_METRES = {"m": 1, "meter": 1, "meters": 1, "metre": 1, "metres": 1, "km": 1000}
_SINCE = re.compile(
    r"(\w+) since (\d+[-./]\d+[-./]\d+)[ T,]*(\d+:\d+(?::[\d.]+)?|\d\d\b)?(.*)", re.I
)


@contextmanager
def open_netcdf(file: Path | bytes, source: Source) -> Iterator[Sheet]:
    """From a path only the chosen series is read, so the file may be of any size."""
    try:
        opened = (
            netCDF4.Dataset(file) if isinstance(file, Path) else netCDF4.Dataset("x", memory=file)
        )
        store = xr.backends.NetCDF4DataStore(opened)  # type: ignore[no-untyped-call]
        # xarray's own decoding drops the time of day from some epochs, such as ARM's.
        with xr.open_dataset(store, decode_times=False, decode_timedelta=False) as data:
            top = f"{data.attrs} {[(name, data[name].attrs) for name in data.variables]}"
            yield sheet_of(data, top, source)
    except (OSError, RuntimeError, ValueError) as error:
        raise RigdError(f"cannot read it as netCDF ({error}): check that it is whole") from None


def sheet_of(data: xr.Dataset, top: str, source: Source, aliases: Mapping[str, str] = {}) -> Sheet:
    """`top` is the text that shows the format. `aliases` are further names of variables."""
    clock = _clock(data, source)
    along = clock.dims[0]
    if clock.size > MAX_TIMES:
        raise RigdError(f"it has over {MAX_TIMES:,} times: split it, or average it first")
    columns = [
        Column(i, tuple(filter(None, (str(name), _units(v), aliases.get(str(name))))))
        for i, (name, v) in enumerate(data.data_vars.items())
        if v.dtype.kind in "fiu" and along in v.dims
        if not _time_units(v, source) and name != clock.attrs.get("bounds")
    ]

    def read(column: Column) -> tuple[Floats, Column]:
        variable = data[column.headings[0]]
        variable = variable.squeeze([d for d, n in variable.sizes.items() if d != along and n == 1])
        if across := [str(dim) for dim in variable.dims if dim != along]:
            variable = _one_gate(variable, across, source)
            column = replace(column, headings=(*column.headings, str(variable.name)))
        return variable.to_numpy().astype(float), column

    time_us, zone = _times(clock, source)
    known = recognise(top, source)
    known = known._replace(zone=zone, stamp=_stamp(data, clock) or known.stamp or "end")
    return Sheet(known, columns, time_us, read, f"{clock.name} in {_time_units(clock, source)}")


def _units(variable: xr.DataArray) -> str:
    return f"[{variable.attrs['units']}]" if variable.attrs.get("units") else ""


def _time_units(variable: xr.DataArray, source: Source) -> str:
    """As "seconds since 1970-01-01". Some makers put that in the long name, or nowhere."""
    if variable.ndim != 1 or variable.dtype.kind not in "fiu" or not variable.size:
        return ""
    if source.time_format and variable.name == (source.time_column or "time"):
        return source.time_format
    timelike = "time" in str(variable.name).lower()
    texts = variable.attrs.values() if timelike else ()
    for text in (variable.attrs.get("units"), *texts):
        if since := _SINCE.search(str(text)):
            return since[0]
    return "seconds since 1970-01-01" if timelike and 1e9 < variable[0] < 3e9 else ""


def _clock(data: xr.Dataset, source: Source) -> xr.DataArray:
    """The times of the variable that is wanted, or else those that most variables have."""
    clocks = [data[name] for name in data.variables if _time_units(data[name], source)]
    if not clocks:
        raise RigdError("no variable holds times: give --ROLE-time-column and --ROLE-time-format")
    if source.time_column:
        named = [Column(i, (str(clock.name),)) for i, clock in enumerate(clocks)]
        return clocks[choose(named, source.time_column, "--ROLE-time-column").index]
    wanted = [data[source.column]] if source.column in data else data.data_vars.values()
    return max(clocks, key=lambda c: (sum(c.dims[0] in v.dims for v in wanted), c.name in c.dims))


def _times(clock: xr.DataArray, source: Source) -> tuple[Floats, str]:
    since = _SINCE.search(_time_units(clock, source))
    calendar = str(clock.attrs.get("calendar", "standard")).lower()
    if not since or not calendar.endswith(("standard", "gregorian")):
        raise RigdError(f"its times are not a count since a date of the real calendar: {calendar}")
    unit, date, time_of_day, rest = since.groups("00:00")
    date = re.sub(r"^0?1\D0?1\D(\d{4})$", r"\1-01-01", date)
    units = f"{unit.lower()} since {re.sub('[./]', '-', date)} {time_of_day}"
    units += ":00" * (":" not in time_of_day)
    days = [datetime(1970, 1, day) for day in (1, 2)]  # noqa: DTZ001
    first, second = cftime.date2num(days, units, calendar)
    # To the millisecond: hours in single precision are no finer.
    time_us = np.round((clock.to_numpy().astype(float) - first) / (second - first) * DAY_US, -3)
    time_us[~(np.abs(time_us) < 1e16)] = np.nan  # never written
    # cftime passes over an offset such as CF's own example, -6:00.
    zone, about = find_zone([re.sub(r"^ *(?=[-+]\d)", "UTC", rest), "UTC"], source)
    return to_utc(time_us, zone), about


def _stamp(data: xr.Dataset, clock: xr.DataArray) -> Stamp | None:
    """Where in its interval a time stands, if the file has CF bounds to say so."""
    if (bounds := data.get(clock.attrs.get("bounds", ""))) is None:
        return None
    (start, end), time = bounds[0].to_numpy(), clock[0].to_numpy()
    return "end" if time >= end else "start" if time <= start else "middle"


def _one_gate(variable: xr.DataArray, across: list[str], source: Source) -> xr.DataArray:
    """The series at the gate nearest to --radar-range, named after its range."""
    gates = variable.coords.get(across[0]) if across[0] in variable.coords else None
    scale = None if gates is None else _METRES.get(gates.attrs.get("units", "m"))
    profile = len(across) == 1 and source.role == "radar"
    if not profile or gates is None or gates.dtype.kind not in "fiu" or not scale:
        raise RigdError(
            f"{variable.name} varies along {' and '.join(across)} as well as time:"
            " extract the series at the camera's site first"
        )
    ranges_m = gates.to_numpy().astype(float) * scale
    low, high = np.nanmin(ranges_m), np.nanmax(ranges_m)
    slack = (high - low) / (len(ranges_m) - 1) / 2
    if source.range is None or not low - slack <= source.range <= high + slack:
        raise (ChoiceNeeded if source.range is None else RigdError)(
            f"{variable.name} has {len(ranges_m)} gates from {low:g} to {high:g} m:"
            " choose one with --radar-range METRES"
        )
    nearest = int(np.nanargmin(np.abs(ranges_m - source.range)))
    return variable.isel({across[0]: nearest}).rename(f"at {ranges_m[nearest]:g} m")
