"""A few thousand of a span's particles, read in the same time however long it is."""

from typing import NamedTuple

import numpy as np

from rigd.products.crops import best_sightings
from rigd.products.particles import Table, particle_table
from rigd.store.database import Database
from rigd.store.labelled import StoredCrop, read_crop
from rigd.store.sightings import HAS_CROP, MEASURED, read_stretch, span_of_next
from rigd.store.tally import read_tallies
from rigd.times import Span

_WINDOWS = 8
_SIGHTINGS_A_WINDOW = 1000
_CROPS_A_CLASS = 120


class Sample(NamedTuple):
    particles: Table
    crops: dict[int, list[StoredCrop]]  # by class; one a track, in random order


def read_sample(database: Database, span: Span) -> Sample:
    """From windows that are spread like the sightings themselves; a brief span is read whole."""
    tables, pictured = [], []
    with database.read() as connection:
        minutes = read_tallies(connection, span.whole_minutes()).minutes
        so_far = minutes["sightings"].sum(axis=1).cumsum()
        marks = np.arange(_WINDOWS) / _WINDOWS * so_far.max(initial=0)
        starts_us = np.append(minutes["time_us"], span.since_us)[np.searchsorted(so_far, marks)]
        window = Span(span.since_us, span.since_us)
        for start_us in starts_us.tolist():
            rest = Span(max(start_us, window.until_us), span.until_us)
            window = span_of_next(connection, rest, _SIGHTINGS_A_WINDOW)
            stretch = read_stretch(connection, window, [*MEASURED, HAS_CROP])
            tables.append(particle_table(stretch))
            tracked, rows = stretch.tracked, best_sightings(stretch)
            pictured.append([tracked.sightings["id"][rows], tracked.kind[tracked.track[rows]]])
            if window == rest:
                break
        ids, kinds = np.random.default_rng(0).permutation(np.hstack(pictured), axis=1)
        crops = {}
        for kind in np.unique(kinds).tolist():
            chosen = ids[kinds == kind][:_CROPS_A_CLASS].tolist()
            crops[kind] = [crop for id_ in chosen if (crop := read_crop(connection, id_))]
    return Sample({name: np.concatenate([t[name] for t in tables]) for name in tables[0]}, crops)
