"""The table of events, as the command, the page and the Python interface show it."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any

import numpy as np

from rigd.products.series import observed_from
from rigd.records import Trouble
from rigd.settings import Settings
from rigd.store.coverage import read_coverage
from rigd.store.database import Database
from rigd.store.exclusions import read_exclusions
from rigd.store.tally import finish_upgrade, read_calibration, read_tallies
from rigd.times import ALL_TIME, SECOND_US, Span, format_time
from rigd.weather.event_rule import DEFAULT_RULE, EventRule
from rigd.weather.events import find_events, surroundings
from rigd.weather.evidence import COVERAGE
from rigd.weather.periods import Observed
from rigd.weather.precipitation import Precipitation
from rigd.weather.series import PARTICLE_COLUMNS, SIGHTING_COLUMNS
from rigd.weather.shares import whole_numbers

_MARKS = ("snapshots", "from_laws", "short", "open_start", "open_end")


@dataclass(frozen=True, slots=True)
class Events:
    columns: dict[str, list[Any]]  # of plain Python values; NaN where there is none
    spans: list[Span]
    outside: dict[str, int]  # particles and sightings that belong to no event
    overlapped_sightings: int
    not_falling_tracks: int
    exclusions: int

    @property
    def rows(self) -> list[dict[str, Any]]:
        rows = zip(*self.columns.values(), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]

    def for_people(self, timezone: tzinfo = UTC) -> list[dict[str, object]]:
        """Fewer columns, rounded, and with the marks in words."""
        return [
            {
                "event": row["event"],
                "start": format_time(since_us - since_us % SECOND_US, timezone),
                "end": format_time(until_us + -until_us % SECOND_US, timezone),
                **{name: row[name] for name in PARTICLE_COLUMNS},
                "graupel %": _percent(row, "graupel_share"),
                "by mass": _percent(row, "graupel_mass_share"),
                "dominant": row["dominant"],
                "mm": float(f"{row['accumulation_mm']:.3g}"),
                "observed %": float(f"{100 * row['observed_share']:.3g}"),
                "marks": ", ".join(marks(row)),
            }
            for row, (since_us, until_us) in zip(self.rows, self.spans, strict=True)
        ]

    def notes(self) -> list[str]:
        """In words, everything that is in the database and not in the rows."""
        notes = [] if self.spans else ["No events."]
        if any(self.outside.values()):
            particles = ", ".join(f"{self.outside[name]} {name}" for name in PARTICLE_COLUMNS)
            sightings = sum(self.outside[name] for name in SIGHTING_COLUMNS)
            notes.append(f"Outside any event: {particles} ({sightings} sightings).")
        if self.overlapped_sightings:
            notes.append(
                f"Not counted twice: {self.overlapped_sightings} sightings of runs that overlap"
                " another."
            )
        if self.not_falling_tracks:
            notes.append(f"Not counted: {self.not_falling_tracks} track(s) that did not fall.")
        if self.exclusions:
            notes.append(f"Not observed: {self.exclusions} stretch(es) that `rigd exclude` lists.")
        return notes


def marks(row: dict[str, Any]) -> list[str]:
    """In words, what sets an event apart from plain snow that was well seen."""
    weather = [] if row["precipitation"] == Precipitation.SNOW else [row["precipitation"]]
    troubles = [str(trouble.name).lower() for trouble in Trouble(row["troubles"])]
    names = (*weather, *troubles, *(name for name in _MARKS if row[name]))
    return [name.replace("_", " ") for name in names]


def read_events(
    database: Database,
    settings: Settings,
    span: Span = ALL_TIME,
    rule: EventRule = DEFAULT_RULE,
) -> Events:
    finish_upgrade(database)
    with database.read() as connection:
        tallies = read_tallies(connection, span)
        near = [read_coverage(connection, s.within(span)) for s in surroundings(tallies, rule)]
        coverage = np.concatenate([np.empty(0, COVERAGE), *near])
        observed = observed_from(coverage, tallies, read_calibration(connection))
        exclusions = read_exclusions(connection, span)
    return events_in(observed, settings, rule, len(exclusions))


def events_in(observed: Observed, settings: Settings, rule: EventRule, exclusions: int) -> Events:
    found, minutes = find_events(observed, rule, settings), observed.tallies.minutes
    spans = list(map(Span, found["start"].tolist(), found["end"].tolist()))
    is_inside = np.searchsorted(found["start"], minutes["last_us"], "right") > np.searchsorted(
        found["end"], minutes["time_us"], "right"
    )
    rest = minutes[~is_inside]
    outside = [
        whole_numbers(rest[name].sum(axis=0, dtype=float)) for name in ("particles", "sightings")
    ]
    columns = {"event": list(range(1, len(spans) + 1))} | {
        name: _plain(values) for name, values in found.items()
    }
    return Events(
        columns | {edge: list(map(format_time, found[edge])) for edge in ("start", "end")},
        spans,
        dict(zip(PARTICLE_COLUMNS + SIGHTING_COLUMNS, np.hstack(outside).tolist(), strict=True)),
        int(minutes["overlapped"].sum()),
        int(minutes["not_falling"].sum()),
        exclusions,
    )


def _plain(values: np.ndarray[Any, Any]) -> list[Any]:
    """Python's own values, with no more digits than the tallies hold."""
    if values.dtype.kind == "f":
        return [
            round(value, 3) if abs(value) >= 1000 else float(f"{value:.6g}")
            for value in values.tolist()
        ]
    return list(values.tolist())


def _percent(row: dict[str, Any], name: str) -> str | None:
    value, low, high = (100 * row[name + end] for end in ("", "_low", "_high"))
    return None if np.isnan(value) else f"{value:.1f} ({low:.1f}-{high:.1f})"
