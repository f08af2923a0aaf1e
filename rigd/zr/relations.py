"""A relation for each type of snow, as rows of a table and in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rigd.records import Floats
from rigd.times import HOUR_US, Span, format_time
from rigd.zr.agreement import Agreement, agreement
from rigd.zr.fit import Basis, Fit, Method, TooLittleData, fit
from rigd.zr.relation import Relation
from rigd.zr.skill import error_of_totals, held_out_rates
from rigd.zr.slope import correlation
from rigd.zr.windows import ALL, ROW_LABELS, Windows

COLUMNS = (
    *("label", "B", "beta", "beta_low", "beta_high", "n", "B_low", "B_high", "blocks"),
    *("correlation", "gauge_mm", "error_single", "error_split", "note"),
)
# These stay out of the table for people, who get them in words.
FURTHER_COLUMNS = (
    *("reference", "beta_from", "radar_scatter_db", "gauge_scatter_db", "camera_scatter_db"),
    *("radar_mm", *Agreement._fields),
)

Row = dict[str, object]


@dataclass(frozen=True)
class Relations:
    """What the used windows give: a fit for each class, or the reason that there is none."""

    windows: Windows
    method: Method
    fits: dict[str, Fit | str]
    single_mm_h: Floats  # each window's R by one relation, fitted without it
    split_mm_h: Floats  # and by its class's relation

    @property
    def fitted(self) -> dict[str, Fit]:
        return {label: found for label, found in self.fits.items() if isinstance(found, Fit)}

    @property
    def by_label(self) -> dict[str, Relation]:
        return {label: found.relation for label, found in self.fitted.items()}

    def errors(self, label: str = ALL) -> tuple[float, float]:
        """Of held-out hourly totals: by one relation, and by one for each class."""
        chosen = (self.windows.labels == label) | (label == ALL)
        measured, hour = self.windows.rate_mm_h[chosen], self.windows.start_us[chosen] // HOUR_US
        return (
            error_of_totals(self.single_mm_h[chosen], measured, hour),
            error_of_totals(self.split_mm_h[chosen], measured, hour),
        )

    def rows(self) -> list[Row]:
        return [dict.fromkeys(COLUMNS + FURTHER_COLUMNS) | self._row(label) for label in ROW_LABELS]

    def notes(self) -> list[str]:
        """What was found or assumed about the scatter, and whether splitting by class helps."""
        labels_by_note: dict[str, list[str]] = {}
        for label, found in self.fitted.items():
            labels_by_note.setdefault(self._scatter_note(found), []).append(label)
        notes = [f"{', '.join(labels)}: {note}" for note, labels in labels_by_note.items() if note]
        if not self.windows.has_gauge:
            notes.append(
                "with no gauge, B has the error of the camera's masses beyond its interval"
            )
        single, split = self.errors()
        if np.isnan(single):
            return [*notes, "there is too little data to test whether splitting by type helps"]
        return [
            *notes,
            f"held-out hourly totals are off by {single:.1%} with one relation,"
            f" and by {split:.1%} with one for each type",
        ]

    def _row(self, label: str) -> Row:
        windows, found = self.windows.of_class(label), self.fits[label]
        pairs, agreed = windows.pairs, agreement(windows)
        row: Row = {
            "label": label,
            "n": len(pairs),
            "correlation": correlation(pairs.z, pairs.rate_mm_h),
            "gauge_mm": float(windows.amounts_mm("gauge").sum()) if windows.has_gauge else None,
            "reference": windows.reference,
            **agreed._asdict(),
        }
        if isinstance(found, str):
            return row | {"note": found}
        row["B"], row["beta"] = found.relation
        row["B_low"], row["B_high"] = found.b_interval
        row["beta_low"], row["beta_high"] = found.beta_interval
        row["error_single"], row["error_split"] = self.errors(label)
        if found.basis in (Basis.CAMERA, Basis.SAMPLING):
            row["radar_scatter_db"] = found.scatter.radar_db
            row["camera_scatter_db"] = found.scatter.camera_db
            row[f"{windows.reference}_scatter_db"] = found.scatter.rate_db
        by_laws = not windows.has_gauge and agreed.from_laws_share > 0
        doubts = [found.doubt, "R is from the laws, not measured: no speeds" * by_laws]
        radar_mm = found.relation.rate_mm_h(pairs.z).sum() * windows.length_us / HOUR_US
        return row | {
            "blocks": found.blocks,
            "note": "; ".join(filter(None, doubts)) or None,
            "beta_from": found.basis.value,
            "radar_mm": float(radar_mm),
        }

    def _scatter_note(self, found: Fit) -> str:
        radar_db, rate_db, _ = found.scatter
        reference = self.windows.reference
        match found.basis:
            case Basis.CAMERA:
                radar, gauge, camera = (
                    f"{db:.1f} dB" if round(db, 1) else "too small to tell" for db in found.scatter
                )
                return (
                    "beta from the camera as third instrument; the scatter found is"
                    f" {radar} in the radar, {gauge} in the gauge and {camera} in the camera"
                )
            case Basis.SAMPLING:
                return (
                    f"beta allows for {rate_db:.1f} dB of sampling noise in the camera's rate;"
                    f" the other {radar_db:.1f} dB of scatter is assumed to be the radar's"
                )
            case Basis.ASSUMED:
                return (
                    "the camera's series tells too little about the scatter, so radar and"
                    f" {reference} are assumed to scatter alike (--error-ratio 1);"
                    " the intervals allow for any ratio"
                )
            case Basis.GIVEN:
                ratio = self.method.error_ratio
                return f"the radar is assumed to scatter {ratio:g} times as much as the {reference}"
        return ""


def fit_relations(windows: Windows, method: Method) -> Relations:
    """Fit each class, and all together, to the windows that are not left out."""
    used = windows.used
    fits: dict[str, Fit | str] = {}
    for label in ROW_LABELS:
        try:
            fits[label] = fit(used.of_class(label).pairs, method)
        except TooLittleData as reason:
            fits[label] = str(reason)
    held_out = held_out_rates(used.pairs, used.labels, used.start_us // HOUR_US, method)
    return Relations(used, method, fits, *held_out)


def rows_by_event(windows: Windows, events: Sequence[Span], method: Method) -> list[Row]:
    """The rows of each event that has windows, led by its `start` and `end`."""
    used = windows.used
    return [
        {"start": format_time(since_us), "end": format_time(until_us)} | row
        for number, (since_us, until_us) in enumerate(events, 1)
        if (chosen := used["event"] == number).any()
        for row in fit_relations(used.where(chosen), method).rows()
    ]
