"""The Python interface: a database's tables as pandas and xarray objects. See docs/python.md."""

import tempfile
from collections.abc import Sequence
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from rigd.plots.report import draw_report
from rigd.plots.zr import draw_result
from rigd.products.events import read_events
from rigd.products.export import TableName, table_parts
from rigd.products.netcdf import LIBRARY_LOCK, write_netcdf
from rigd.settings import Settings, load_settings
from rigd.store.database import Database
from rigd.store.optics import warn_of_other_optics
from rigd.times import Span, span_between
from rigd.weather.event_rule import DEFAULT_RULE, EventRule
from rigd.zr.analysis import Result, apply_saved, fit_radar

Time = str | datetime | None
File = str | PathLike[str]


class ZR:
    """What `Rig.zr` or `apply_relations` found."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self.notes, self.options = result.notes, result.options

    @property
    def table(self) -> pd.DataFrame:
        """The command's rows: the relations by class, or an application's totals by day."""
        table = pd.DataFrame(self._result.rows).fillna(np.nan).infer_objects()
        table.attrs = dict(self._result.provenance.items())
        return table.set_index([name for name in ("day", "start", "label") if name in table])

    @property
    def windows(self) -> pd.DataFrame:
        """The matched windows, used or not, indexed by their start."""
        return self._result.windows.exported()

    def figure(self) -> Figure:
        """The picture that `--plot` draws."""
        return draw_result(self._result)

    def save(self, path: File, *, replace: bool = False) -> None:
        """Write the relations as .json, to be applied later."""
        self._result.save_relations(Path(path), replace)


class Rig:
    """A database, read as the commands read it. The daemon may be writing to it meanwhile.

    `since` and `until` are ISO 8601 text or datetimes, in UTC unless they name a zone.
    """

    def __init__(self, db: str | PathLike[str], config: str | PathLike[str] | None = None) -> None:
        self._settings = load_settings(None if config is None else Path(config))
        self._database = Database(Path(db))
        warn_of_other_optics(self._database, self._settings)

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

    def zr(
        self,
        radar: File | Sequence[File],
        gauge: File | Sequence[File] | None = None,
        *,
        apply: File | None = None,
        more_dbs: Sequence[File] = (),
        **options: Any,
    ) -> ZR:
        """Fit Z–R relations, or `apply` saved ones by this camera's classes.

        `options` are those of `rigd zr`, with underscores. `more_dbs` are other seasons'.
        """
        more = [more_dbs] if isinstance(more_dbs, str | PathLike) else more_dbs
        databases = [self._database.path, *map(Path, more)]
        given = _given(radar=radar, gauge=gauge, **options)
        if apply is None:
            return ZR(fit_radar(databases, self._settings, given))
        return ZR(apply_saved(Path(apply), databases, self._settings, given))

    def _table(self, name: TableName, span: Span, step_minutes: int = 1) -> pd.DataFrame:
        parts = table_parts(name, self._database, self._settings, span, step_minutes)
        table = pd.concat(map(pd.DataFrame, parts), ignore_index=True).infer_objects()
        table["time"] = table["time"].dt.tz_localize("UTC")
        return table


def apply_relations(relations: File, radar: File | Sequence[File], **options: Any) -> ZR:
    """Turn a radar's readings into snowfall with no database, by the relation for all snow."""
    return ZR(apply_saved(Path(relations), [], Settings(), _given(radar=radar, **options)))


def _given(**options: Any) -> dict[str, Any]:
    return {
        name: str(value) if name in ("since", "until", "timezone") else value
        for name, value in options.items()
        if value is not None
    }


def _span(since: Time, until: Time) -> Span:
    since, until = (None if time is None else str(time) for time in (since, until))
    return span_between(since, until)
