"""Z–R relations by type of snow, from the camera's database and the user's radar and gauge."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rigd.classes import LABELS
from rigd.errors import RigdError
from rigd.instruments.readings import HOUR_US, Readings
from rigd.products.events import read_events
from rigd.products.series import read_series
from rigd.records import Floats
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.times import Span, format_time
from rigd.weather.events import EventRule
from rigd.weather.precipitation import MIXED
from rigd.zr.fit import Fit, Method, TooLittleData, correlation, fit
from rigd.zr.skill import error_of_totals, held_out_rates
from rigd.zr.windows import Pairing, Windows, join

ALL = "all"
ROW_LABELS = (*LABELS, MIXED, ALL)
COLUMNS = (
    *("label", "B", "beta", "beta_low", "beta_high", "n", "B_low", "B_high", "blocks"),
    *("correlation", "gauge_mm", "error_single", "error_split", "note"),
)

Row = dict[str, object]


@dataclass(frozen=True)
class Relations:
    """What some windows give: a fit for each class, or the reason that there is none."""

    windows: Windows
    fits: dict[str, Fit | str]
    single_mm_h: Floats  # each window's R by one relation, fitted without it
    split_mm_h: Floats  # and by its class's relation

    @property
    def fitted(self) -> dict[str, Fit]:
        return {label: found for label, found in self.fits.items() if isinstance(found, Fit)}

    def errors(self, label: str = ALL) -> tuple[float, float]:
        """Of held-out hourly totals: by one relation, and by one for each class."""
        chosen = (self.windows.labels == label) | (label == ALL)
        measured, hour = self.windows.pairs.rate_mm_h[chosen], self.windows.hour[chosen]
        return (
            error_of_totals(self.single_mm_h[chosen], measured, hour),
            error_of_totals(self.split_mm_h[chosen], measured, hour),
        )

    def verdict(self) -> str:
        single, split = self.errors()
        if math.isnan(single):
            return "there is too little data to test on held-out hours whether splitting helps"
        return (
            f"held-out hourly totals are off by {single:.1%} with one relation,"
            f" and by {split:.1%} with one for each type"
        )

    def rows(self) -> list[Row]:
        return [dict.fromkeys(COLUMNS) | self._row(label) for label in ROW_LABELS]

    def _row(self, label: str) -> Row:
        pairs, found = _of_class(self.windows, label).pairs, self.fits[label]
        row: Row = {
            "label": label,
            "n": len(pairs),
            "correlation": correlation(pairs),
            "gauge_mm": float(pairs.rate_mm_h.sum()) * self.windows.length_us / HOUR_US,
        }
        if isinstance(found, str):
            return row | {"note": found}
        row["B"], row["beta"] = found.relation
        row["B_low"], row["B_high"] = found.b_interval
        row["beta_low"], row["beta_high"] = found.beta_interval
        row["error_single"], row["error_split"] = self.errors(label)
        return row | {"blocks": found.blocks}


def read_windows(
    database: Database,
    settings: Settings,
    radar: Readings,
    gauge: Readings,
    pairing: Pairing,
    span: Span,
    rule: EventRule,
) -> tuple[Windows, list[Span]]:
    """The windows that can be fitted, and the events that they are numbered by."""
    minutes = pd.DataFrame(read_series(database, settings, span)).set_index("time")
    if minutes.empty:
        raise RigdError("the camera observed nothing in that time: check --db, --since and --until")
    events = read_events(database, settings, span, rule).spans
    return join(radar, gauge, minutes, events, pairing), events


def fit_relations(windows: Windows, method: Method) -> Relations:
    fits: dict[str, Fit | str] = {}
    for label in ROW_LABELS:
        try:
            fits[label] = fit(_of_class(windows, label).pairs, method)
        except TooLittleData as reason:
            fits[label] = str(reason)
    held_out = held_out_rates(windows.pairs, windows.labels, windows.hour, method)
    return Relations(windows, fits, *held_out)


def rows_by_event(windows: Windows, events: list[Span], method: Method) -> list[Row]:
    """The rows of each event that has windows, led by its `start` and `end`."""
    return [
        {"start": format_time(events[number][0]), "end": format_time(events[number][1])} | row
        for number in np.unique(windows.pairs.event)
        for row in fit_relations(windows.where(windows.pairs.event == number), method).rows()
    ]


def require_a_fit(rows: list[Row], windows: Windows) -> None:
    if not any(row["B"] for row in rows):
        reasons = [row["note"] for row in rows if row["label"] == ALL]
        raise RigdError(
            f"too little data to fit: {'; '.join(map(str, windows.notes + reasons[:1]))}"
        )


def _of_class(windows: Windows, label: str) -> Windows:
    return windows if label == ALL else windows.where(windows.labels == label)
