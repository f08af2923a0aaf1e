"""Tables with a row for each sighting, or for each particle."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.classes import COUNTED_AS, GRAUPEL, SNOWFLAKE, Flag
from rigd.store.sightings import Stretch

Table = dict[str, NDArray[Any]]

CLASS_NAMES = np.array(COUNTED_AS, object)
_MEASURED = (
    *("frame", "track", "step", "x", "y", "width", "height", "pixel_count", "area_mm2"),
    *("max_dimension_mm", "volume_m3", "sharpness", "fall_speed_m_s"),
)


def sighting_table(stretch: Stretch) -> Table:
    tracked, counted = stretch
    sightings = tracked.sightings[counted]
    return {
        "time": sightings["time_us"].astype("datetime64[us]"),
        "id": sightings["id"],
        "run_id": tracked.run_ids[counted],
        "label": CLASS_NAMES[tracked.kind[tracked.track[counted]]],
        "crop_label": np.where(sightings["looks_like_graupel"], GRAUPEL, SNOWFLAKE),
        "confidence": sightings["confidence"],
        **{str(flag.name).lower(): sightings["flags"] & flag > 0 for flag in Flag},
        **{name: sightings[name] for name in _MEASURED},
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
        "run_id": tracked.run_ids[firsts],
        "track": sightings["track"][firsts],
        "label": CLASS_NAMES[tracked.kind[tracks]],
        "reviewed": np.isin(tracks, tracked.track[sightings["review"] >= 0]),
        "model_label": CLASS_NAMES[tracked.model_kind[tracks]],
        "confidence": np.minimum(0.5 + abs(mean("vote", unless=sightings["flags"] > 0)), 1),
        "sightings": np.bincount(tracked.track)[tracks],
        "max_dimension_mm": mean("max_dimension_mm", unless=is_cut),
        "area_mm2": mean("area_mm2", unless=is_cut),
        "fall_speed_m_s": mean("fall_speed_m_s"),
    }
