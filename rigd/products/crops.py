"""Crops as class folders."""

from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rigd.classes import COUNTED_AS
from rigd.store.database import Database
from rigd.store.labelled import read_crop
from rigd.store.sightings import HAS_CROP, Stretch, stretches
from rigd.times import Span, to_datetime
from rigd.weather.tallies import UNCLASSIFIED_KIND


def best_sightings(stretch: Stretch) -> NDArray[np.intp]:
    """One stored crop for each track that begins here: a reviewed one, else an unflagged one."""
    sightings, track = stretch.tracked.sightings, stretch.tracked.track
    rows = np.flatnonzero(sightings["has_crop"] & np.isin(track, track[stretch.firsts]))
    best_first = rows[
        np.lexsort((sightings["flags"][rows] > 0, -stretch.tracked.reviewed_us[rows]))
    ]
    return np.sort(best_first[np.unique(track[best_first], return_index=True)[1]])


def write_crops(
    database: Database, span: Span, folder: Path, reviewed_only: bool = False
) -> Counter[str]:
    """Save one crop of each classified particle, and say how many of each class.

    Other views of the same particle would flatter any score measured on the folder. The names
    carry the time, so that cross-validation can go by blocks of it.
    """
    saved: Counter[str] = Counter()
    for stretch in stretches(database, span, [HAS_CROP]):
        rows = best_sightings(stretch)
        sightings = stretch.tracked.sightings[rows]
        kinds = stretch.tracked.kind[stretch.tracked.track[rows]]
        is_reviewed = stretch.tracked.reviewed_us[rows] >= 0
        wanted = (kinds != UNCLASSIFIED_KIND) & (is_reviewed | (not reviewed_only))
        with database.read() as connection:
            for sighting, kind in zip(sightings[wanted], kinds[wanted], strict=True):
                if crop := read_crop(connection, int(sighting["id"])):
                    label, time = COUNTED_AS[kind], to_datetime(sighting["time_us"])
                    (folder / label).mkdir(parents=True, exist_ok=True)
                    name = f"{time:%Y%m%dT%H%M%S.%f}_{sighting['id']}.png"
                    (folder / label / name).write_bytes(crop.png)
                    saved[label] += 1
    return saved
