"""From databases and instruments' files to relations, or from saved relations to snowfall."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from datetime import tzinfo
from pathlib import Path
from typing import Any

import pandas as pd

from rigd import __version__
from rigd.classes import LABELS
from rigd.destination import new_file
from rigd.errors import RigdError
from rigd.instruments.gauge import read_gauge
from rigd.instruments.radar import read_radar
from rigd.instruments.source import Source, sources
from rigd.instruments.weather import read_weather
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.optics import warn_of_other_optics
from rigd.times import Span, span_between, zone
from rigd.weather.event_rule import EventRule
from rigd.zr.agreement import agreement_notes
from rigd.zr.apply import daily_rows, read_saved, with_radar_rates
from rigd.zr.camera import Camera, observed_span, read_camera
from rigd.zr.clocks import clock_notes
from rigd.zr.fit import Method
from rigd.zr.grid import covered_span, shared_span
from rigd.zr.options import Options, flag
from rigd.zr.relations import Relations, Row, fit_relations, rows_by_event
from rigd.zr.screening import account, left_out_counts, screen_for_applying, screen_for_fitting
from rigd.zr.windows import ALL, Instruments, Windows, at_the_ground, match

_OPTION_NAMES = {field.name for field in fields(Options)}
_ONLY_FOR_FITTING = ("beta", "error_ratio", "min_rate", "per_event", "gap", "threshold", "outage")
_SETTINGS_USED = {"site", "radar", *LABELS}
_ONLY_WITH = {"max_temperature": "weather", "wind_height": "shield"}


@dataclass(frozen=True)
class Result:
    rows: list[Row]  # the relations; or, where saved ones were applied, the days
    windows: Windows
    relations: Relations | None  # of all events together; None where saved ones were applied
    notes: list[str]
    options: dict[str, object]  # every one, with defaults filled in, as JSON's values
    timezone: tzinfo

    @property
    def provenance(self) -> dict[str, object]:
        """How the rows were made."""
        left_out = left_out_counts(self.windows)
        return {"left_out": left_out, "notes": self.notes, "options": self.options}

    def as_json(self, rows: list[Row]) -> str:
        """A list of the rows. Each carries the provenance, so that it can be taken out alone."""
        known = [{k: None if pd.isna(v) else v for k, v in row.items()} for row in rows]
        return json.dumps([row | self.provenance for row in known], indent=2, allow_nan=False)

    def save_relations(self, path: Path, replace: bool = False) -> None:
        """Write the relations of all events together, for `apply_saved`."""
        if not (self.relations and self.relations.fitted):
            raise RigdError("there are no relations of all events together to save")
        with new_file(path, (".json",), replace) as target:
            target.write_text(self.as_json(self.relations.rows()) + "\n", encoding="utf-8")


@dataclass(frozen=True)
class _Inputs:
    options: Options
    span: Span
    timezone: tzinfo
    instruments: Instruments
    camera: Camera
    notes: list[str]  # on how they were read
    record: dict[str, object]


def fit_radar(databases: Sequence[Path], settings: Settings, given: Mapping[str, Any]) -> Result:
    """Fit Z = B R^β for each class. `given` holds the options that the user gave, by name."""
    inputs = _read(databases, settings, given)
    options, instruments, camera = inputs.options, inputs.instruments, inputs.camera
    if camera.minutes.empty:
        raise RigdError("the camera observed nothing in that time: check --db, --since and --until")
    spans = {"radar": covered_span(instruments.radar), "camera": observed_span(camera)}
    spans |= {"gauge": covered_span(instruments.gauge)} if instruments.gauge else {}

    windows = match(instruments, camera, shared_span(spans).within(inputs.span), options)
    windows = screen_for_fitting(windows, instruments, options)
    method = Method(options.beta, options.error_ratio, options.min_rate)
    relations = fit_relations(windows, method)
    rows = rows_by_event(windows, camera.events, method) if options.per_event else relations.rows()
    matching = [account(windows), *clock_notes(windows, instruments, options)]
    if not any(row["B"] for row in rows):
        reasons = [str(row["note"]) for row in rows if row["label"] == ALL]
        raise RigdError(f"too little data to fit: {'; '.join(matching + reasons[:1])}")

    windows = with_radar_rates(windows, relations.by_label, options)
    notes = [*matching, *agreement_notes(windows.used), *relations.notes()]
    return Result(rows, windows, relations, inputs.notes + notes, inputs.record, inputs.timezone)


def apply_saved(
    path: Path, databases: Sequence[Path], settings: Settings, given: Mapping[str, Any]
) -> Result:
    """Turn a radar's readings into snowfall, by class wherever one of the databases can tell it."""
    for name in _ONLY_FOR_FITTING:
        if name in given:
            raise RigdError(f"{flag(name)} is for fitting: leave it out with --apply")
    saved = read_saved(path)
    inputs = _read(databases, settings, given, inherited=saved.options)
    options, instruments = inputs.options, inputs.instruments
    span = covered_span(instruments.radar).within(inputs.span)
    if span.since_us >= span.until_us:
        raise RigdError("the radar has no readings in that time: check --since and --until")

    windows = match(instruments, inputs.camera, span, options)
    windows = screen_for_applying(with_radar_rates(windows, saved.relations, options), options)
    used = windows.used
    if not len(used):
        raise RigdError(f"no relation applies: {account(windows)}")

    echoes = used.table["relation"][used["z_mm6_m3"] > 0]
    notes = [
        *saved.notes,
        account(windows),
        f"the camera's class chose the relation in {(echoes != ALL).sum()} of the {len(echoes)}"
        f" windows with an echo{'' if databases else ', as there is no database'}",
        f"the radar gives {used.amounts_mm('radar').sum():.4g} mm in all",
    ]
    relations = {
        label: dict(zip(("B", "beta"), r, strict=True)) for label, r in saved.relations.items()
    }
    record = inputs.record | {"apply": str(path), "relations": relations}
    rows = daily_rows(windows, inputs.timezone)
    return Result(rows, windows, None, inputs.notes + notes, record, inputs.timezone)


def _read(
    databases: Sequence[Path],
    settings: Settings,
    given: Mapping[str, Any],
    inherited: Mapping[str, Any] | None = None,
) -> _Inputs:
    for name, needed in _ONLY_WITH.items():
        if name in given and not given.get(needed):
            raise RigdError(f"{flag(name)} does nothing without {flag(needed)}")
    chosen = {name: value for name, value in given.items() if name in _OPTION_NAMES}
    for_files = {name: value for name, value in given.items() if name not in _OPTION_NAMES}
    options = Options(**{**(inherited or {}), **chosen})
    timezone = zone(options.timezone or "UTC")
    span = span_between(options.since, options.until, timezone)
    files = sources(for_files, options.timezone)
    if "radar" not in files:
        raise RigdError("name the radar's file with --radar")

    opened = [Database(path) for path in databases]
    for database in opened:
        warn_of_other_optics(database, settings, span)
    instruments, notes = _read_instruments(files, options)
    rule = EventRule(options.gap, options.threshold, options.outage)
    camera = read_camera(opened, settings, span, rule)
    if camera.repeated_minutes:
        notes.append(f"{camera.repeated_minutes} minutes are in two databases, and count once")
    record = {
        "version": __version__,
        "db": [str(path) for path in databases],
        **asdict(options),
        **_file_options(files),
        "settings": settings.model_dump(mode="json", include=_SETTINGS_USED),
    }
    return _Inputs(
        options,
        span,
        timezone,
        instruments,
        camera,
        notes,
        json.loads(json.dumps(record, default=str)),
    )


def _read_instruments(
    files: Mapping[str, Source], options: Options
) -> tuple[Instruments, list[str]]:
    """The readings, and a line on how each was understood."""
    radar = at_the_ground(read_radar(files["radar"]), options.lag)
    gauge = read_gauge(files["gauge"]) if "gauge" in files else None
    notes = [readings.account for readings in (radar, gauge) if readings]
    if "weather" not in files:
        return Instruments(radar, gauge), notes
    weather = read_weather(files["weather"])
    notes += weather.account.splitlines()
    if gauge and options.shield:
        notes.append(f"the gauge's rates are corrected for undercatch ({options.shield})")
    elif gauge and weather.wind_m_s:
        notes.append("the gauge's undercatch is not corrected: name its --shield")
    return Instruments(radar, gauge, weather.temperature_c, weather.wind_m_s), notes


def _file_options(files: Mapping[str, Source]) -> dict[str, object]:
    """Under their own names again. None stands for what was taken from the files."""
    return {
        role if name == "paths" else f"{role}_{name}": value
        for role, source in files.items()
        for name, value in vars(source).items()
        if name not in ("role", "default_timezone")
    }
