"""Sightings, gathered into their tracks, each with its one class."""

from typing import NamedTuple

import numpy as np

from rigd.classes import LABELS
from rigd.records import Floats, Integers, Records

NO_CLASS = len(LABELS)  # the place of "unclassified" in classes.COUNTED_AS
_TRACK_BITS = 44  # ten years of one run at 53 fps, and half a million runs


class Tracked(NamedTuple):
    """Sightings in order of time, and the whole of each track that they belong to."""

    sightings: Records
    reviewed_us: Integers  # when a person labelled each sighting, or -1
    track: Integers  # each sighting's row in the arrays below
    kind: Integers  # a person's newest label, else the model's
    model_kind: Integers  # the likeliest class over the unflagged sightings
    confidence: Floats  # its mean probability

    def mean(self, values: Floats) -> Floats:
        """Each track's mean of one value a sighting, passing over NaN."""
        known = ~np.isnan(values)
        sums = np.bincount(self.track[known], values[known], len(self.kind))
        counts = np.bincount(self.track[known], minlength=len(self.kind))
        return np.asarray(sums / np.where(counts, counts, np.nan))


def gather(sightings: Records, reviews: Records) -> Tracked:
    """`reviews` come oldest first. In both, `kind` is a label's place in COUNTED_AS."""
    names = (sightings["run_id"] << _TRACK_BITS) + sightings["track"]
    tracks, track = np.unique(names, return_inverse=True)
    votes = (sightings["flags"] == 0) & (sightings["kind"] != NO_CLASS)
    given, confidence = sightings["kind"][votes, None], sightings["confidence"][votes, None]
    rest = (1 - confidence) / (len(LABELS) - 1) - 1e-9  # so that a label wins its own tie
    sums = np.zeros((len(tracks), len(LABELS)))
    np.add.at(sums, track[votes], np.where(given == np.arange(len(LABELS)), confidence, rest))
    voters = np.bincount(track[votes], minlength=len(tracks))
    model_kind = np.where(voters, sums.argmax(axis=1), NO_CLASS)
    _, rows, reviewed = np.intersect1d(sightings["id"], reviews["id"], return_indices=True)
    rows, reviews = rows[reviewed.argsort()], reviews[np.sort(reviewed)]
    kind, reviewed_us = model_kind.copy(), np.full(len(sightings), -1)
    kind[track[rows]], reviewed_us[rows] = reviews["kind"], reviews["time_us"]
    mean = sums.max(axis=1) / np.where(voters, voters, np.nan)
    return Tracked(sightings, reviewed_us, track, kind, model_kind, mean)
