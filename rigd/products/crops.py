"""Crops as class folders."""

from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rigd.classes import COUNTED_AS
from rigd.products.stretches import Stretch, stretches
from rigd.store.database import Database
from rigd.store.evidence import HAS_CROP
from rigd.store.labelled import read_crop
from rigd.times import Span, to_datetime
from rigd.weather.evidence import NO_CLASS


def best_sightings(stretch: Stretch) -> NDArray[np.intp]:
    """One stored crop for each track that begins here: a reviewed one, else an unflagged one."""
    tracks = stretch.fallen.tracks
    rows = np.flatnonzero(tracks.seen["has_crop"] & np.isin(tracks.of, stretch.begun))
    best_first = rows[np.lexsort((tracks.seen["flags"][rows], ~np.isin(rows, tracks.reviews[0])))]
    return np.sort(best_first[np.unique(tracks.of[best_first], return_index=True)[1]])


def write_crops(
    database: Database, span: Span, folder: Path, reviewed_only: bool = False
) -> Counter[str]:
    """Save one crop of each classified particle, and say how many of each class.

    Other views of the same particle would flatter any score measured on the folder. The names
    carry the time, so that cross-validation can go by blocks of it.
    """
    saved: Counter[str] = Counter()
    for stretch in stretches(database, span, [HAS_CROP]):
        rows, tracks = best_sightings(stretch), stretch.fallen.tracks
        sightings, kinds = tracks.seen[rows], stretch.kinds[tracks.of[rows]]
        is_fit = (sightings["flags"] == 0) & (not reviewed_only)
        wanted = (kinds != NO_CLASS) & (is_fit | np.isin(rows, tracks.reviews[0]))
        with database.read() as connection:
            for sighting, kind in zip(sightings[wanted], kinds[wanted], strict=True):
                if crop := read_crop(connection, int(sighting["id"])):
                    label, time = COUNTED_AS[kind], to_datetime(sighting["time_us"])
                    (folder / label).mkdir(parents=True, exist_ok=True)
                    name = f"{time:%Y%m%dT%H%M%S.%f}_{sighting['id']}.png"
                    (folder / label / name).write_bytes(crop.png)
                    saved[label] += 1
    return saved
