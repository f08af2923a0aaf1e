"""The Python interface: a database's tables as pandas and xarray objects. See docs/python.md."""

import tempfile
from datetime import datetime
from os import PathLike
from pathlib import Path

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from rigd.plots.report import draw_report
from rigd.products.events import DEFAULT_RULE, read_events
from rigd.products.export import TableName, table_parts
from rigd.products.netcdf import LIBRARY_LOCK, write_netcdf
from rigd.settings import load_settings
from rigd.store.database import Database
from rigd.times import Span, span_between
from rigd.weather.events import EventRule

Time = str | datetime | None


class Rig:
    """A database, read as the commands read it. The daemon may be writing to it meanwhile.

    `since` and `until` are ISO 8601 text or datetimes, in UTC unless they name a zone.
    """

    def __init__(self, db: str | PathLike[str], config: str | PathLike[str] | None = None) -> None:
        self._settings = load_settings(None if config is None else Path(config))
        self._database = Database(Path(db))

    def events(
        self,
        since: Time = None,
        until: Time = None,
        *,
        gap_minutes: float = DEFAULT_RULE.gap_minutes,
        threshold_m3: float = DEFAULT_RULE.threshold_m3,
        outage_minutes: float | None = None,
    ) -> pd.DataFrame:
        """A row an event. `attrs["outside"]` totals what belongs to none."""
        rule = EventRule(gap_minutes, threshold_m3, outage_minutes)
        events = read_events(self._database, self._settings, _span(since, until), rule)
        table = pd.DataFrame(events.columns).set_index("event")
        for name in ("start", "end"):
            table[name] = pd.to_datetime(table[name], format="ISO8601", utc=True)
        table.attrs = {
            "outside": events.outside,
            "overlapped_sightings": events.overlapped_sightings,
        }
        return table

    def series(
        self, since: Time = None, until: Time = None, *, step_minutes: int = 1
    ) -> xr.Dataset:
        """Counts, N(D), rate and Ze by the minute or a longer step, as in the netCDF export."""
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "series.nc")
            write_netcdf(self._database, self._settings, _span(since, until), path, step_minutes)
            with LIBRARY_LOCK:
                return xr.load_dataset(path, engine="netcdf4")

    def minutes(
        self, since: Time = None, until: Time = None, *, step_minutes: int = 1
    ) -> pd.DataFrame:
        """The series without N(D): a row for each observed step, indexed by its start."""
        return self._table("series", _span(since, until), step_minutes).set_index("time")

    def particles(self, since: Time = None, until: Time = None) -> pd.DataFrame:
        """A row for each distinct particle."""
        return self._table("particles", _span(since, until))

    def sightings(self, since: Time = None, until: Time = None) -> pd.DataFrame:
        """A row for each particle in each frame."""
        return self._table("sightings", _span(since, until))

    def report(self, since: Time = None, until: Time = None) -> Figure:
        """The picture that `rigd report` draws."""
        return draw_report(self._database, self._settings, _span(since, until))

    def _table(self, name: TableName, span: Span, step_minutes: int = 1) -> pd.DataFrame:
        parts = table_parts(name, self._database, self._settings, span, step_minutes)
        table = pd.concat(map(pd.DataFrame, parts), ignore_index=True).infer_objects()
        table["time"] = table["time"].dt.tz_localize("UTC")
        return table


def _span(since: Time, until: Time) -> Span:
    since, until = (None if time is None else str(time) for time in (since, until))
    return span_between(since, until)
