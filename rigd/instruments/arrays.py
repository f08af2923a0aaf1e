"""A point series out of netCDF, or out of a Micro Rain Radar's MRR-2 profiles."""

import io
import warnings
from dataclasses import replace
from datetime import UTC
from importlib.util import find_spec
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from rigd.errors import RigdError
from rigd.instruments.clock import stated_zone
from rigd.instruments.columns import Column, choose
from rigd.instruments.source import Source, Stamp, Stamped
from rigd.instruments.stamps import to_utc

NETCDF_STARTS = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
MRR2_START = b"MRR "
MAX_TIMES = 20_000_000

_METRES = {"m": 1, "meter": 1, "meters": 1, "metre": 1, "metres": 1, "km": 1000}
_MRR2_NAMES = {"z": "reflectivity", "Z": "corrected_reflectivity", "RR": "rainfall_rate"}


def read_netcdf(file: Path | bytes, source: Source) -> Stamped:
    """From a path only the chosen series is read, so the file may be of any size."""
    try:
        opened = (
            netCDF4.Dataset(file) if isinstance(file, Path) else netCDF4.Dataset("x", memory=file)
        )
        store = xr.backends.NetCDF4DataStore(opened)  # type: ignore[no-untyped-call]
        with xr.open_dataset(store, decode_timedelta=False) as data:
            return _point_series(data, source)
    except (OSError, RuntimeError, ValueError) as error:
        raise RigdError(f"cannot read it as netCDF ({error}): check that it is whole") from None


def read_mrr2(content: bytes, source: Source) -> Stamped:
    if not find_spec("xradar"):
        raise RigdError("MRR-2 files are read by xradar: install rigd with its extra, rigd[mrr]")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "MRR2 resolution")  # else gates get the wrong height
            data = xr.open_dataset(io.BytesIO(content), engine="metek")
    except (OSError, ValueError, LookupError, UserWarning) as error:
        raise RigdError(
            f"cannot read it as MRR-2 profiles ({error}): give a whole .ave or .pro file"
            " with one spacing of gates"
        ) from None
    with data:
        column = _MRR2_NAMES.get(source.column or "", source.column)
        readings = _point_series(data, replace(source, column=column, timezone=None))
    # xradar passes over the zone that each profile's first line states.
    timezone = source.timezone or stated_zone(content[:32].decode("latin-1"), source) or UTC
    time_us = to_utc(readings.time_us.astype(float), timezone, source).astype(np.int64)
    return replace(readings, time_us=time_us, clock=str(timezone))


def _point_series(data: xr.Dataset, source: Source) -> Stamped:
    clocks = {
        v.dims[0]: v
        for v in reversed([data[n] for n in data.variables])
        if v.ndim == 1 and v.dtype.kind == "M"
    }
    clocks |= {
        name: data[name] for name in clocks if name in data.coords and data[name].dtype.kind == "M"
    }
    if not clocks:
        raise RigdError(
            "no variable holds times: give one units such as 'seconds since 1970-01-01'"
        )
    series = [
        Column(i, (str(name),))
        for i, (name, variable) in enumerate(data.data_vars.items())
        if variable.dtype.kind in "fiu" and clocks.keys() & set(variable.dims)
    ]
    name = choose(series, source.column, source.option("column")).name
    variable = data[name]
    along = next(dim for dim in variable.dims if dim in clocks)
    if variable.sizes[along] > MAX_TIMES:
        raise RigdError(f"it has over {MAX_TIMES:,} times: split it, or average it first")
    variable = variable.squeeze([d for d in variable.dims if d != along and variable.sizes[d] == 1])
    if across := [str(dim) for dim in variable.dims if dim != along]:
        variable, range_m = _one_gate(variable, across, source)
        name = f"{name} at {range_m:g} m"
    times = clocks[along].to_numpy().astype("datetime64[us]")
    timed = ~np.isnat(times)
    time_us = times[timed].astype(np.int64)
    if source.timezone:
        time_us = to_utc(time_us.astype(float), source.timezone, source).astype(np.int64)
    return Stamped(
        time_us,
        variable.to_numpy().astype(float)[timed],
        name=name,
        unit=f"[{variable.attrs['units']}]" if variable.attrs.get("units") else "",
        stamp=_stamp(data, clocks[along]),
        clock=str(source.timezone or UTC),
        skipped_rows=int((~timed).sum()),
    )


def _stamp(data: xr.Dataset, clock: xr.DataArray) -> Stamp:
    """Where in its interval a time stands, if the file has CF bounds to say so."""
    bounds = data.get(clock.attrs.get("bounds", ""))
    if bounds is None or not clock.size:
        return "end"
    start, end = bounds.to_numpy()[0]
    time = clock.to_numpy()[0]
    return "end" if time >= end else "start" if time <= start else "middle"


def _one_gate(
    variable: xr.DataArray, across: list[str], source: Source
) -> tuple[xr.DataArray, float]:
    gates = variable.coords.get(across[0]) if across[0] in variable.coords else None
    scale = None if gates is None else _METRES.get(gates.attrs.get("units", "m"))
    if (
        len(across) > 1
        or gates is None
        or gates.dtype.kind not in "fiu"
        or not scale
        or source.role != "radar"
    ):
        raise RigdError(
            f"{variable.name} varies along {' and '.join(across)} as well as time:"
            " extract the series at the camera's site first"
        )
    ranges_m = gates.to_numpy().astype(float) * scale
    low, high = np.nanmin(ranges_m), np.nanmax(ranges_m)
    slack = (high - low) / (len(ranges_m) - 1) / 2
    if source.range is None or not low - slack <= source.range <= high + slack:
        raise RigdError(
            f"{variable.name} has {len(ranges_m)} gates from {low:g} to {high:g} m:"
            f" choose one with {source.option('range')} METRES"
        )
    nearest = int(np.nanargmin(np.abs(ranges_m - source.range)))
    return variable.isel({across[0]: nearest}), float(ranges_m[nearest])
