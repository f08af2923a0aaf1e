"""A series at a point, out of netCDF or a Micro Rain Radar's MRR-2 profiles."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

import cftime
import netCDF4
import numpy as np
import xarray as xr

from rigd.errors import RigdError
from rigd.instruments.columns import ChoiceNeeded, Column, choose
from rigd.instruments.formats import recognise
from rigd.instruments.readings import DAY_US
from rigd.instruments.sheet import Sheet
from rigd.instruments.source import Source, Stamp
from rigd.instruments.zones import find_zone, to_utc
from rigd.records import Floats

NETCDF_STARTS = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
MAX_TIMES = 20_000_000

_METRES = {"m": 1, "meter": 1, "meters": 1, "metre": 1, "metres": 1, "km": 1000}
_MRR2_NAMES = {"reflectivity": "z", "corrected_reflectivity": "Z", "rainfall_rate": "RR"}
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
            yield _sheet(
                data, f"{data.attrs} {[(n, data[n].attrs) for n in data.variables]}", source
            )
    except (OSError, RuntimeError, ValueError) as error:
        raise RigdError(f"cannot read it as netCDF ({error}): check that it is whole") from None


def open_mrr2(content: bytes, source: Source) -> Sheet:
    if not find_spec("xradar"):
        raise RigdError("MRR-2 files are read by xradar: install rigd with its extra, rigd[mrr]")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "MRR2 resolution")  # else gates get the wrong height
            data = xr.load_dataset(io.BytesIO(content), engine="metek")
    except (OSError, ValueError, LookupError, UserWarning) as error:
        raise RigdError(
            f"cannot read it as MRR-2 profiles ({error}): give a whole .ave or .pro file"
            " with one spacing of gates"
        ) from None
    # xradar passes over the zone that each profile's first line states.
    top = content[:200].decode("latin-1")
    source = replace(source, timezone=find_zone(top.split()[2:3], source)[0])
    data["time"] = data["time"].to_numpy().astype("datetime64[s]").astype(np.int64)
    sheet = _sheet(data, top, source)
    columns = [
        replace(c, headings=(*c.headings, _MRR2_NAMES[c.headings[0]]))
        if c.headings[0] in _MRR2_NAMES
        else c
        for c in sheet.columns
    ]
    return replace(sheet, columns=columns, zone=str(source.timezone))


def _sheet(data: xr.Dataset, top: str, source: Source) -> Sheet:
    clock = _clock(data, source)
    along = clock.dims[0]
    if clock.size > MAX_TIMES:
        raise RigdError(f"it has over {MAX_TIMES:,} times: split it, or average it first")
    columns = [
        Column(i, (str(name), *([f"[{v.attrs['units']}]"] if v.attrs.get("units") else [])))
        for i, (name, v) in enumerate(data.data_vars.items())
        if v.dtype.kind in "fiu" and along in v.dims
        if not _time_units(v, source) and name != clock.attrs.get("bounds")
    ]

    def read(column: Column) -> tuple[Floats, Column]:
        variable = data[column.headings[0]]
        variable = variable.squeeze([d for d, n in variable.sizes.items() if d != along and n == 1])
        if across := [str(dim) for dim in variable.dims if dim != along]:
            variable, range_m = _one_gate(variable, across, source)
            column = replace(column, headings=(*column.headings, f"at {range_m:g} m"))
        return variable.to_numpy().astype(float), column

    time_us, zone = _times(clock, source)
    about = f"{clock.name} in {_time_units(clock, source)}"
    known = recognise(top, source)
    stamp = _stamp(data, clock) or known.stamp or "end"
    return Sheet(known, columns, time_us, read, about, zone, stamp)


def _time_units(variable: xr.DataArray, source: Source) -> str:
    """As "seconds since 1970-01-01". Some makers put that in the long name, or nowhere."""
    if variable.ndim != 1 or variable.dtype.kind not in "fiu" or not variable.size:
        return ""
    if source.time_format and variable.name == (source.time_column or "time"):
        return source.time_format
    timelike = "time" in str(variable.name).lower()
    for key in ("units", "Units", "unit", "long_name", "Name", "description")[
        : 6 if timelike else 1
    ]:
        if since := _SINCE.search(str(variable.attrs.get(key, ""))):
            return since[0]
    return "seconds since 1970-01-01" if timelike and 1e9 < variable[0] < 3e9 else ""


def _clock(data: xr.Dataset, source: Source) -> xr.DataArray:
    """The times of the variable that is wanted, or else those that most variables have."""
    clocks = [data[name] for name in data.variables if _time_units(data[name], source)]
    if not clocks:
        raise RigdError(
            f"no variable holds times: give {source.option('time-column')}, and"
            f" {source.option('time-format')} such as 'seconds since 1970-01-01'"
        )
    if source.time_column:
        named = [Column(i, (str(clock.name),)) for i, clock in enumerate(clocks)]
        return clocks[choose(named, source.time_column, source.option("time-column")).index]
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
    if (timed := np.isfinite(time_us)).any():
        time_us[timed] = to_utc(time_us[timed], zone, source)
    return time_us, about


def _stamp(data: xr.Dataset, clock: xr.DataArray) -> Stamp | None:
    """Where in its interval a time stands, if the file has CF bounds to say so."""
    if (bounds := data.get(clock.attrs.get("bounds", ""))) is None:
        return None
    (start, end), time = bounds[0].to_numpy(), clock[0].to_numpy()
    return "end" if time >= end else "start" if time <= start else "middle"


def _one_gate(
    variable: xr.DataArray, across: list[str], source: Source
) -> tuple[xr.DataArray, float]:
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
            f" choose one with {source.option('range')} METRES"
        )
    nearest = int(np.nanargmin(np.abs(ranges_m - source.range)))
    return variable.isel({across[0]: nearest}), float(ranges_m[nearest])
