"""From reflectivity to snowfall, by relations that were just fitted or were saved earlier."""

import json
from collections.abc import Mapping
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from rigd.errors import RigdError
from rigd.times import HOUR_US
from rigd.zr.options import Options, ShareBy
from rigd.zr.relation import Relation
from rigd.zr.relations import Row
from rigd.zr.screening import has_trusted_class, not_dry_snow
from rigd.zr.windows import ALL, ROW_LABELS, Windows


class _Inherited(BaseModel):
    """The options of a fit that say what its classes mean, and so hold when it is applied."""

    lag: float | None = None
    window: int | None = None
    min_sightings: int | None = None
    min_clear: float | None = None
    purity: float | None = None
    share_by: ShareBy | None = None
    max_temperature: float | None = None


class _SavedRow(BaseModel):
    label: str
    b: float | None = Field(alias="B", gt=0, allow_inf_nan=False)
    beta: float | None = Field(ge=0.1, le=10)
    note: str | None = None
    options: _Inherited = _Inherited()


class Saved(NamedTuple):
    relations: dict[str, Relation]
    options: dict[str, object]
    notes: list[str]


def read_saved(path: Path) -> Saved:
    """The relations in a file from `--save` or `--format json`, or in one written by hand."""
    cure = "give a file that `rigd zr --save` wrote"
    try:
        rows = TypeAdapter(list[_SavedRow]).validate_python(json.loads(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        place = f"{first['loc'][-1]}: " if len(first["loc"]) > 1 else ""
        raise RigdError(f"{path} holds no relations ({place}{first['msg']}): {cure}") from None
    except (ValueError, RecursionError) as error:
        raise RigdError(f"{path} is not JSON ({error}): {cure}") from None
    labels = [row.label for row in rows]
    if unknown := [label for label in labels if label not in ROW_LABELS]:
        raise RigdError(f"{path} has a class {unknown[0]!r}: give {', '.join(ROW_LABELS)}")
    if len(set(labels)) < len(labels):
        raise RigdError(f"{path} has several relations for one class, as by event: {cure}")
    relations = {row.label: Relation(row.b, row.beta) for row in rows if row.b and row.beta}
    if not relations:
        raise RigdError(f"{path} has no relation with both B and beta: {cure}")
    notes = [
        f"{row.label}: Z = {row.b:.4g} R^{row.beta:.3g}" + (f" ({row.note})" if row.note else "")
        for row in rows
        if row.label in relations
    ]
    return Saved(relations, rows[0].options.model_dump(exclude_none=True), notes)


def with_radar_rates(
    windows: Windows, relations: Mapping[str, Relation], options: Options
) -> Windows:
    """Add R by each window's own relation, that relation's name, and R by the one for all.

    The one for all also serves where the class is not known, or has no relation. No echo is no
    snow under any relation.
    """
    z, labels, trusted = windows["z_mm6_m3"], windows.labels, has_trusted_class(windows)
    unknown = np.where(z == 0, 0, np.nan)
    single_mm_h = relations[ALL].rate_mm_h(z) if ALL in relations else unknown
    rate_mm_h = single_mm_h.copy()
    name = np.where((z > 0) & (ALL in relations), ALL, "").astype(object)
    for label, relation in relations.items():
        own = trusted & (labels == label) & (z > 0)
        rate_mm_h[own], name[own] = relation.rate_mm_h(z[own]), label
    snow = ~np.any(list(not_dry_snow(windows, options).values()), axis=0)
    return windows.with_columns(
        radar_mm_h=np.where(snow, rate_mm_h, unknown),
        relation=np.where(snow, name, ""),
        radar_single_mm_h=np.where(snow, single_mm_h, unknown),
    )


def daily_rows(windows: Windows, timezone: tzinfo) -> list[Row]:
    """What fell on each day on which the radar measured, in all and by the relation used.

    The gauge's and the camera's totals are over the same windows, and empty unless they have all.
    """
    windows = windows.where(np.isfinite(windows["z_mm6_m3"]))
    radar_mm, hours = windows.amounts_mm("radar"), windows.length_us / HOUR_US
    known, relation = np.isfinite(radar_mm), windows.table["relation"].to_numpy()
    table = pd.DataFrame(
        {
            "radar_mm": np.nan_to_num(radar_mm),
            **{f"{label}_mm": np.where(relation == label, radar_mm, 0) for label in ROW_LABELS},
            "gauge_mm": np.where(
                known, windows.amounts_mm("gauge"), 0 if windows.has_gauge else np.nan
            ),
            "camera_mm": np.where(known, windows.amounts_mm("camera"), 0),
            "hours": known * hours,
            "hours_left_out": ~known * hours,
        }
    ).rename(columns={f"{ALL}_mm": "untyped_mm"})
    times = pd.to_datetime(windows.start_us, unit="us", utc=True).tz_convert(timezone)
    days = table.groupby(times.tz_localize(None).floor("D")).sum(skipna=False)
    return [
        {"day": f"{day:%Y-%m-%d}", **{str(k): float(v) for k, v in totals.items()}}
        for day, totals in days.iterrows()
    ]
