"""Radar, gauge, weather station and camera, averaged over the same windows of time."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rigd.classes import SNOW_LABELS
from rigd.errors import RigdError
from rigd.instruments.readings import Readings
from rigd.records import Bools, Floats, Integers
from rigd.times import HOUR_US, MINUTE_US, Span
from rigd.weather.precipitation import MIXED
from rigd.weather.scattering import decibels
from rigd.zr.camera import Camera, camera_columns
from rigd.zr.grid import MIN_COVER, window_edges
from rigd.zr.options import Options
from rigd.zr.relation import Pairs
from rigd.zr.undercatch import catch_efficiency

ALL = "all"
ROW_LABELS = (*SNOW_LABELS, MIXED, ALL)

_FAINTEST_Z = 1e-7  # less is the rounding error of a mean of zeros
_EXPORTED = (
    *("event", "label", "left_out", "radar_dbz", "z_mm6_m3", "gauge_mm_h", "camera_mm_h"),
    *("radar_mm_h", "relation", "radar_single_mm_h", "camera_dbz", "from_laws"),
    *(f"{label}_share" for label in SNOW_LABELS),
    *("sightings", "frames", "temperature_c", "wind_m_s", "catch_efficiency"),
)


class Instruments(NamedTuple):
    """The readings of the instruments beside the camera."""

    radar: Readings  # mm⁶ m⁻³, at the time at which that snow reaches the ground
    gauge: Readings | None = None  # mm/h
    temperature_c: Readings | None = None
    wind_m_s: Readings | None = None


@dataclass(frozen=True)
class Windows:
    """A row for each window, indexed by its start in microseconds. NaN is a missing reading."""

    table: pd.DataFrame
    length_us: int
    has_gauge: bool

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> Floats:
        return self.table[column].to_numpy(float)

    @property
    def start_us(self) -> Integers:
        return self.table.index.to_numpy(np.int64)

    @property
    def labels(self) -> NDArray[np.str_]:
        """Each window's class; empty where the camera cannot tell."""
        return self.table["label"].to_numpy(str)

    @property
    def reference(self) -> str:
        """The instrument that gives R."""
        return "gauge" if self.has_gauge else "camera"

    @property
    def rate_mm_h(self) -> Floats:
        return self[f"{self.reference}_mm_h"]

    @property
    def used(self) -> Self:
        return self.where((self.table["left_out"] == "").to_numpy())

    @property
    def pairs(self) -> Pairs:
        """What a relation is fitted to. Take it of `used` windows only."""
        pairs = Pairs(self["z_mm6_m3"], self.rate_mm_h, self.table["event"].to_numpy(np.int64))
        if self.has_gauge:
            return replace(pairs, camera_mm_h=self["camera_mm_h"])
        return replace(pairs, rate_variance=self["camera_variance"])

    def where(self, chosen: Bools) -> Self:
        return replace(self, table=self.table[chosen])

    def of_class(self, label: str) -> Self:
        return self if label == ALL else self.where(self.labels == label)

    def with_columns(self, **columns: NDArray[np.generic]) -> Self:
        return replace(self, table=self.table.assign(**columns))

    def amounts_mm(self, instrument: str) -> Floats:
        """What fell in each window by the radar, the gauge or the camera."""
        return self[f"{instrument}_mm_h"] * self.length_us / HOUR_US

    def exported(self) -> pd.DataFrame:
        """The columns that docs/zr.md lists, for each window that any instrument measured."""
        times = pd.to_datetime(self.start_us, unit="us", utc=True).rename("time")
        table = self.table[list(_EXPORTED)].set_axis(times)
        table.insert(0, "end", times + pd.Timedelta(microseconds=self.length_us))
        table["event"] = table["event"].astype("Int64").where(table["event"] > 0)
        return table.dropna(subset=["z_mm6_m3", "gauge_mm_h", "camera_mm_h"], how="all")

    def write_csv(self, path: Path) -> None:
        table = self.exported().reset_index().astype({"from_laws": int})
        for name in ("time", "end"):
            times = table[name].to_numpy("datetime64[s]")
            table[name] = np.datetime_as_string(times, timezone="UTC")
        table.to_csv(path, index=False, float_format="%.6g", lineterminator="\n")


def match(instruments: Instruments, camera: Camera, span: Span, options: Options) -> Windows:
    """Every window of the span, with linear averages. None is left out yet."""
    edges_us = window_edges(instruments.radar, instruments.gauge, span, options.window)
    z, caught_mm_h, temperature_c, wind_m_s = (
        readings.means(edges_us, MIN_COVER) if readings else np.full(len(edges_us) - 1, np.nan)
        for readings in instruments
    )
    z[z < _FAINTEST_Z] = 0
    efficiency = np.full(len(z), np.nan)
    if options.shield:
        if not (instruments.gauge and instruments.temperature_c and instruments.wind_m_s):
            raise RigdError("--shield needs a --gauge, and a --weather with temperature and wind")
        efficiency = catch_efficiency(options.shield, temperature_c, wind_m_s, options.wind_height)
    table = camera_columns(camera, edges_us, options).assign(
        z_mm6_m3=z,
        radar_dbz=decibels(z),
        gauge_mm_h=caught_mm_h / efficiency if options.shield else caught_mm_h,
        temperature_c=temperature_c,
        wind_m_s=wind_m_s,
        catch_efficiency=efficiency,
        left_out="",
    )
    length_us = int(edges_us[1] - edges_us[0])
    return Windows(table.set_axis(edges_us[:-1]), length_us, instruments.gauge is not None)


def at_the_ground(radar: Readings, lag_min: float) -> Readings:
    """The radar's readings, moved later by the time that snow takes to fall from its beam."""
    lag_us = round(lag_min * MINUTE_US)
    return replace(radar, start_us=radar.start_us + lag_us, end_us=radar.end_us + lag_us)
