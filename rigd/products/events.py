"""The table of events, as the command, the page and the Python interface show it."""

from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any

import numpy as np

from rigd.classes import COUNTED_AS, GRAUPEL, LABELS, SNOWFLAKE, UNCLASSIFIED
from rigd.records import Floats, Records
from rigd.settings import Settings
from rigd.store.checks import model_of, read_checks
from rigd.store.coverage import read_coverage
from rigd.store.database import Database
from rigd.store.tally import finish_upgrade, read_tallies
from rigd.times import ALL_TIME, SECOND_US, Span, format_time
from rigd.weather import shares
from rigd.weather.events import EventRule, Spells, find_spells, surroundings
from rigd.weather.spectra import PARTICLE_COLUMNS, SIGHTING_COLUMNS
from rigd.weather.tallies import COVERAGE, UNCLASSIFIED_KIND

MIXED = "mixed"
DEFAULT_RULE = EventRule()
_MARKS = ("short", "open_start", "open_end")


@dataclass(frozen=True, slots=True)
class Events:
    columns: dict[str, list[Any]]  # of plain Python values; NaN where there is none
    spans: list[Span]
    outside: dict[str, int]  # particles and sightings that belong to no event
    overlapped_sightings: int

    @property
    def rows(self) -> list[dict[str, Any]]:
        rows = zip(*self.columns.values(), strict=True)
        return [dict(zip(self.columns, row, strict=True)) for row in rows]

    def for_people(self, timezone: tzinfo = UTC) -> list[dict[str, object]]:
        """Fewer columns, rounded, and with the marks in words."""
        has_corrections = np.isfinite(self.columns["graupel_share_corrected"]).any()
        return [
            {
                "event": row["event"],
                "start": format_time(since_us - since_us % SECOND_US, timezone),
                "end": format_time(until_us + -until_us % SECOND_US, timezone),
                **{name: row[name] for name in PARTICLE_COLUMNS},
                "sightings": sum(row[name] for name in SIGHTING_COLUMNS),
                "graupel %": _percent(row, "graupel_share"),
                **(
                    {"corrected": _percent(row, "graupel_share_corrected")}
                    if has_corrections
                    else {}
                ),
                "by mass": _percent(row, "graupel_mass_share"),
                "dominant": row["dominant"],
                "observed %": float(f"{100 * row['observed_share']:.3g}"),
                "marks": ", ".join(name.replace("_", " ") for name in _MARKS if row[name]),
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
                " an earlier one."
            )
        return notes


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
        spells = find_spells(
            tallies, np.concatenate([np.empty(0, COVERAGE), *near]), rule, settings
        )
        spans = list(map(Span, spells.start_us.tolist(), spells.end_us.tolist()))
        checks = read_checks(connection)
        is_checked = (checks["model_kind"] >= 0).any()
        models = [model_of(connection, event) if is_checked else None for event in spans]
    corrected = [
        _corrected(*event, checks) for event in zip(spells.particles, spans, models, strict=True)
    ]
    everything = np.hstack([tallies.minutes["particles"], tallies.minutes["sightings"]]).sum(axis=0)
    outside = everything - np.hstack([spells.particles, spells.sightings]).sum(axis=0).astype(int)
    return Events(
        _columns(spells, shares.Share(*np.reshape(corrected, (-1, 3)).T)),
        spans,
        dict(zip(PARTICLE_COLUMNS + SIGHTING_COLUMNS, outside.tolist(), strict=True)),
        int(tallies.minutes["overlapped"].sum()),
    )


def _columns(spells: Spells, corrected: shares.Share) -> dict[str, list[Any]]:
    by_number = shares.by_number(spells.particles)
    by_mass = shares.by_mass(spells.mass, spells.mass_variance)
    duration_us = spells.end_us - spells.start_us
    columns = {
        "event": np.arange(len(duration_us)) + 1,
        "start": [format_time(time_us) for time_us in spells.start_us],
        "end": [format_time(time_us) for time_us in spells.end_us],
        **dict(zip(PARTICLE_COLUMNS, spells.particles.astype(int).T, strict=True)),
        **dict(zip(SIGHTING_COLUMNS, spells.sightings.astype(int).T, strict=True)),
        **_share_columns("graupel_share", by_number),
        **_share_columns("graupel_mass_share", by_mass),
        **_share_columns("graupel_share_corrected", corrected),
        "dominant": _dominant(by_number.value),
        "dominant_by_mass": _dominant(by_mass.value),
        "mean_concentration_m3": spells.mean_concentration_m3.round(2),
        "peak_concentration_m3": spells.peak_concentration_m3.round(2),
        "duration_s": (duration_us / SECOND_US).round(3),
        "observed_s": (np.minimum(spells.observed_us, duration_us) / SECOND_US).round(3),
        "observed_share": np.minimum(spells.observed_us / duration_us, 1).round(6),
        "short": spells.short,
        "open_start": spells.open_start,
        "open_end": spells.open_end,
    }
    return {name: np.asarray(values).tolist() for name, values in columns.items()}


def _share_columns(name: str, share: shares.Share) -> dict[str, Floats]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), np.round(share, 6), strict=True))


def _percent(row: dict[str, Any], name: str) -> str | None:
    value, low, high = (100 * row[name + end] for end in ("", "_low", "_high"))
    return None if np.isnan(value) else f"{value:.1f} ({low:.1f}-{high:.1f})"


def _dominant(share: Floats) -> list[str]:
    cases = [share < 0.5, share > 0.5, share == 0.5]
    return list(np.select(cases, [SNOWFLAKE, GRAUPEL, MIXED], UNCLASSIFIED))


def _corrected(particles: Floats, span: Span, model: str | None, checks: Records) -> Floats:
    """An event's share and its interval. Only the model that labelled it is put to the test."""
    if model is None:
        return np.full(3, np.nan)
    is_fair = (checks["model_kind"] >= 0) & (checks["kind"] != UNCLASSIFIED_KIND)
    fair = checks[is_fair & (checks["model"] == model)]
    confusion = np.zeros((len(LABELS), len(LABELS)), np.int64)
    np.add.at(confusion, (fair["kind"], fair["model_kind"]), 1)
    reviewed = np.bincount(checks["kind"][span.holds(checks["time_us"])], minlength=len(COUNTED_AS))
    return np.array(shares.corrected(particles, np.minimum(reviewed, particles), confusion))
