"""Tables with a row for each sighting, or for each particle."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rigd.classes import COUNTED_AS, LABELS, Flag
from rigd.products.stretches import Stretch
from rigd.settings import Settings
from rigd.store.tables import particles
from rigd.weather.evidence import NO_CLASS
from rigd.weather.mass import Bodies, by_speeds
from rigd.weather.tracks import label_chances

Table = dict[str, NDArray[Any]]

CLASS_NAMES = np.array(COUNTED_AS, object)
SHAPE = list(particles.c["aspect_ratio", "orientation_deg", "complexity"])
_STORED: tuple[str, ...] = (
    *("frame", "track", "step", "x", "y", "width", "height", "pixel_count", "area_mm2"),
    *("max_dimension_mm", "volume_m3", "sharpness", "fall_speed_m_s"),
)
_STORED += tuple(
    column.name
    for column in particles.c
    if column.nullable and column.type.python_type is float and column.name not in _STORED
)


def sighting_table(stretch: Stretch, settings: Settings) -> Table:
    tracks = stretch.fallen.tracks
    sightings, track = tracks.seen[stretch.counted], tracks.of[stretch.counted]
    return {
        "time": sightings["time_us"].astype("datetime64[us]"),
        "id": sightings["id"],
        "run_id": sightings["run_id"],
        "label": CLASS_NAMES[stretch.kinds[track]],
        "crop_label": CLASS_NAMES[sightings["kind"]],
        "confidence": sightings["confidence"],
        **{str(flag.name).lower(): sightings["flags"] & flag > 0 for flag in Flag},
        **{name: sightings[name] for name in _STORED},
        "falling": stretch.fallen.falls[track],
    }


def particle_table(stretch: Stretch, settings: Settings) -> Table:
    """A particle is listed at its first sighting. Its measures are the means of its whole ones."""
    fallen, tracks, kinds = stretch.fallen, stretch.fallen.tracks, stretch.kinds
    seen = tracks.seen
    looks = np.column_stack([tracks.mean(column) for column in label_chances(seen).T])
    like = np.where(kinds == NO_CLASS, fallen.like, kinds)
    bodies = Bodies(like, tracks.size_mm, tracks.area_ratio)
    weights = by_speeds(bodies, fallen.populations, fallen.minute, settings)
    turn = np.radians(2 * seen["orientation_deg"])  # an axis is the same after half a turn
    axis = (tracks.mean(part, tracks.is_whole) for part in (np.sin(turn), np.cos(turn)))
    has_speed = np.isfinite(fallen.speed_m_s)
    table = {
        "time": seen["time_us"][tracks.first].astype("datetime64[us]"),
        "run_id": seen["run_id"][tracks.first],
        "track": seen["track"][tracks.first],
        "label": CLASS_NAMES[kinds],
        "reviewed": np.isin(np.arange(len(tracks)), tracks.of[tracks.reviews[0]]),
        "model_label": CLASS_NAMES[np.where(np.isnan(looks[:, 0]), NO_CLASS, looks.argmax(axis=1))],
        "confidence": looks.max(axis=1),
        "sightings": tracks.sightings,
        "max_dimension_mm": tracks.size_mm,
        "area_mm2": tracks.mean(seen["area_mm2"], tracks.is_whole),
        "fall_speed_m_s": fallen.speed_m_s,
        "speed_from": np.array(["", "smear", "track"], object)[
            has_speed * np.minimum(tracks.sightings, 2)
        ],
        **{f"{label}_probability": stretch.chances[:, kind] for kind, label in enumerate(LABELS)},
        "stands_for": (stretch.chances * fallen.stands_for).sum(axis=1),
        "mass_mg": weights.mass_mg,
        "from_laws": ~weights.is_measured,
        "area_ratio": tracks.area_ratio,
        "aspect_ratio": tracks.mean(seen["aspect_ratio"], tracks.is_whole),
        "orientation_deg": np.degrees(np.arctan2(*axis)) / 2,
        "complexity": tracks.mean(seen["complexity"], tracks.is_whole),
    }
    begun = stretch.begun
    return {name: values[begun] for name, values in table.items()}
