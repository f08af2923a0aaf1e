"""Tables with a row for each sighting, or for each particle."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.classes import COUNTED_AS, Flag
from rigd.store.sightings import MEASURED, Stretch

Table = dict[str, NDArray[Any]]

CLASS_NAMES = np.array(COUNTED_AS, object)


def sighting_table(stretch: Stretch) -> Table:
    tracked, counted = stretch
    sightings = tracked.sightings[counted]
    return {
        "time": sightings["time_us"].astype("datetime64[us]"),
        "id": sightings["id"],
        "run_id": sightings["run_id"],
        "label": CLASS_NAMES[tracked.kind[tracked.track[counted]]],
        "crop_label": CLASS_NAMES[sightings["kind"]],
        "confidence": sightings["confidence"],
        **{str(flag.name).lower(): sightings["flags"] & flag > 0 for flag in Flag},
        **{name: sightings[name] for name in ("frame", "track", "step")},
        **{column.name: sightings[column.name] for column in MEASURED},
    }


def particle_table(stretch: Stretch) -> Table:
    """A particle is listed at its first sighting. Its size is the mean of its whole ones."""
    tracked, firsts = stretch.tracked, stretch.firsts
    sightings, tracks = tracked.sightings, tracked.track[firsts]

    def mean(name: str, unless: NDArray[np.bool_] | bool = False) -> NDArray[np.float64]:
        return tracked.mean(np.where(unless, np.nan, sightings[name]))[tracks]

    is_cut = sightings["flags"] & Flag.CUT > 0
    return {
        "time": sightings["time_us"][firsts].astype("datetime64[us]"),
        "run_id": sightings["run_id"][firsts],
        "track": sightings["track"][firsts],
        "label": CLASS_NAMES[tracked.kind[tracks]],
        "reviewed": np.isin(tracks, tracked.track[tracked.reviewed_us >= 0]),
        "model_label": CLASS_NAMES[tracked.model_kind[tracks]],
        "confidence": tracked.confidence[tracks],
        "sightings": np.bincount(tracked.track)[tracks],
        "max_dimension_mm": mean("max_dimension_mm", unless=is_cut),
        "area_mm2": mean("area_mm2", unless=is_cut),
        "fall_speed_m_s": mean("fall_speed_m_s"),
    }
