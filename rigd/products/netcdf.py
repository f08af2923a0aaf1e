"""The series as netCDF, written a part at a time so that a season fits in little memory."""

import threading
from pathlib import Path

import netCDF4
import numpy as np

from rigd.errors import RigdError
from rigd.products.attributes import global_attributes, position, variable_attributes
from rigd.products.series import read_steps, series_table
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.times import Span
from rigd.weather.precipitation import Precipitation
from rigd.weather.spectra import size_distributions
from rigd.weather.tallies import SIZE_BINS, SIZE_EDGES_MM

MINUTES_A_CHUNK = 1440
_KINDS = np.array(list(map(str, Precipitation)))
_CACHE_BYTES = 1 << 19  # a variable; by default each of them keeps all that it wrote
LIBRARY_LOCK = threading.Lock()  # the netCDF library is not safe for threads


def write_netcdf(
    database: Database, settings: Settings, span: Span, path: Path, step_minutes: int = 1
) -> None:
    try:
        with LIBRARY_LOCK, netCDF4.Dataset(path, "w") as file:
            _fill(file, database, settings, span, step_minutes)
    except RuntimeError as error:  # all that the library says of a full disk is "HDF error"
        raise RigdError(f"cannot write {path.name} ({error}): check the disk's space") from error


def _fill(
    file: netCDF4.Dataset, database: Database, settings: Settings, span: Span, step_minutes: int
) -> None:
    file.setncatts(global_attributes(database, settings, span))
    _add_axes(file)
    attributes = variable_attributes()
    for name, (value, about) in (site := position(settings)).items():
        file.createVariable(name, "f8").setncatts(about)
        file[name].assignValue(value)
    for steps in read_steps(database, settings, span, step_minutes):
        columns = series_table(steps) | size_distributions(steps)
        columns["precipitation"] = np.argmax(columns["precipitation"][:, None] == _KINDS, axis=1)
        minutes = columns.pop("time").astype("datetime64[m]").astype(np.int64)
        rows = slice(len(file["time"]), len(file["time"]) + len(minutes))
        file["time"][rows] = minutes
        file["time_bounds"][rows] = minutes[:, None] + [0, step_minutes]
        for name, values in columns.items():
            if name not in file.variables:
                _add_variable(file, name, values.dtype.kind == "f", values.ndim)
                file[name].setncatts(
                    attributes[name] | ({"coordinates": " ".join(site)} if site else {})
                )
            file[name][rows] = values


def _add_axes(file: netCDF4.Dataset) -> None:
    for name, length in (("time", None), ("size", SIZE_BINS), ("bounds", 2)):
        file.createDimension(name, length)
    file.createVariable("time", "f8", ["time"], chunksizes=[MINUTES_A_CHUNK]).setncatts(
        {
            "standard_name": "time",
            "long_name": "start of the step",
            "units": "minutes since 1970-01-01 00:00:00",
            "units_metadata": "leap_seconds: none",
            "calendar": "standard",
            "axis": "T",
            "bounds": "time_bounds",
        }
    )
    file.createVariable("time_bounds", "f8", ["time", "bounds"], chunksizes=[MINUTES_A_CHUNK, 2])
    bounds_mm = np.column_stack([SIZE_EDGES_MM[:-1], SIZE_EDGES_MM[1:]])
    file.createVariable("size", "f8", ["size"])[:] = bounds_mm.mean(axis=1).round(6)
    file["size"].setncatts(
        {"long_name": "maximum dimension", "units": "mm", "bounds": "size_bounds"}
    )
    file.createVariable("size_bounds", "f8", ["size", "bounds"])[:] = bounds_mm
    file.createVariable("size_width", "f8", ["size"])[:] = np.diff(SIZE_EDGES_MM).round(6)
    file["size_width"].setncatts({"long_name": "width of the size bin", "units": "mm"})


def _add_variable(file: netCDF4.Dataset, name: str, is_real: bool, dimensions: int) -> None:
    file.createVariable(
        name,
        "f4" if is_real else "i4",
        ("time", "size")[:dimensions],
        compression="zlib",
        complevel=1,
        chunksizes=(MINUTES_A_CHUNK, SIZE_BINS)[:dimensions],
        fill_value=np.nan if is_real else None,
        chunk_cache=_CACHE_BYTES,
    )
