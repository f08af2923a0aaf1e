"""A Micro Rain Radar's MRR-2 profiles, read by xradar."""

import io
import warnings
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import xarray as xr

from rigd.errors import RigdError
from rigd.instruments.formats import Sheet
from rigd.instruments.netcdf import sheet_of
from rigd.instruments.source import Source
from rigd.instruments.zones import find_zone

# By xradar's name for a variable, the one that the file has.
_OWN_NAMES = {"reflectivity": "z", "corrected_reflectivity": "Z", "rainfall_rate": "RR"}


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
    zone, about = find_zone(top.split()[2:3], source)
    data["time"] = data["time"].to_numpy().astype("datetime64[s]").astype(np.int64)
    sheet = sheet_of(data, top, replace(source, timezone=zone), _OWN_NAMES)
    return sheet._replace(format=sheet.format._replace(zone=about))
