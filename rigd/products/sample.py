"""A few thousand of a span's particles, read in the same time however long it is."""

from typing import NamedTuple

import numpy as np

from rigd.products.crops import best_sightings
from rigd.products.particles import Table, particle_table
from rigd.products.stretches import empty_stretch, stretches
from rigd.settings import Settings
from rigd.store.database import Database
from rigd.store.evidence import HAS_CROP, MEASURED
from rigd.store.labelled import StoredCrop, read_crop
from rigd.store.tally import read_tallies
from rigd.times import MINUTE_US, Span

_SIGHTINGS, _WINDOWS = 20_000, 4  # of a span with more sightings, so many minutes are read
_PARTICLES = 3000
_CROPS_A_CLASS = 120


class Sample(NamedTuple):
    particles: Table
    crops: dict[int, list[StoredCrop]]  # by class; one a track, in random order


def read_sample(database: Database, settings: Settings, span: Span) -> Sample:
    """From minutes that are spread like the sightings; a brief span is read whole."""
    with database.read() as connection:
        minutes = read_tallies(connection, span.whole_minutes()).minutes
    so_far, windows = minutes["sightings"].sum(axis=1).cumsum(), [span]
    if so_far.max(initial=0) > _SIGHTINGS:
        rows = np.unique(
            np.searchsorted(so_far, (np.arange(_WINDOWS) + 0.5) / _WINDOWS * so_far[-1])
        )
        windows = [span.within(Span(t, t + MINUTE_US)) for t in minutes["time_us"][rows].tolist()]
    tables, pictured = [particle_table(empty_stretch(), settings)], [np.empty((2, 0), int)]
    for window in windows:
        for stretch in stretches(database, window, [*MEASURED, HAS_CROP]):
            tables.append(particle_table(stretch, settings))
            tracks, rows = stretch.fallen.tracks, best_sightings(stretch)
            rows = rows[tracks.is_whole[rows]]
            pictured.append(np.array([tracks.seen["id"][rows], stretch.kinds[tracks.of[rows]]]))
    with database.read() as connection:
        ids, kinds = np.random.default_rng(0).permutation(np.hstack(pictured), axis=1)
        crops = {}
        for kind in np.unique(kinds).tolist():
            chosen = ids[kinds == kind][:_CROPS_A_CLASS].tolist()
            crops[kind] = [crop for id_ in chosen if (crop := read_crop(connection, id_))]
    every = 1 + sum(len(table["time"]) for table in tables) // _PARTICLES
    return Sample({n: np.concatenate([t[n] for t in tables])[::every] for n in tables[0]}, crops)
