"""Sightings gathered into tracks, and what each track shows: its size, its looks, its motion."""

from functools import cached_property

import numpy as np

from rigd.classes import LABELS, Flag
from rigd.records import LONGEST_LINK_US, Bools, Floats, Integers, Records
from rigd.times import SECOND_US
from rigd.weather.drag import area_ratio
from rigd.weather.evidence import NO_CLASS, Evidence

_TRACK_BITS = 44  # ten years of one run at 53 fps, and half a million runs
FEW_FRAMES = 4  # in a minute with fewer, their usual spacing may not be known yet
UNRATED_LINK_ODDS = 3  # the log odds of a link that was stored without any


class Tracks:
    """Each array has a row for each track, unless it says that it is by sighting."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self.seen = seen = evidence.sightings
        names = (seen["run_id"] << _TRACK_BITS) + seen["track"]
        _, self.first, self.of = np.unique(names, return_index=True, return_inverse=True)
        self.sightings: Integers = np.bincount(self.of)
        self.is_whole: Bools = seen["flags"] & Flag.CUT == 0  # by sighting
        self.pixel_mm: Floats = np.sqrt(seen["area_mm2"] / seen["pixel_count"])  # by sighting

    def __len__(self) -> int:
        return len(self.first)

    def total(self, values: Floats | Bools) -> Floats:
        """Each track's sum of one value a sighting."""
        return np.bincount(self.of, values, len(self)).astype(float)

    def mean(self, values: Floats, where: Bools | bool = True) -> Floats:
        """Each track's mean of one value a sighting, passing over NaN."""
        known = np.isfinite(values) & where
        counts = self.total(known)
        return self.total(np.where(known, values, 0)) / np.where(counts, counts, np.nan)

    @cached_property
    def size_mm(self) -> Floats:
        """The maximum dimension; NaN if the border cut every sighting."""
        return self.mean(self.seen["max_dimension_mm"], self.is_whole)

    @cached_property
    def area_ratio(self) -> Floats:
        return area_ratio(self.mean(self.seen["area_mm2"], self.is_whole), self.size_mm)

    @cached_property
    def is_small(self) -> Bools:
        """Too small for its picture to tell its class."""
        return self.mean(self.seen["flags"] & Flag.SMALL > 0, self.is_whole) > 0.5

    @cached_property
    def pictures(self) -> tuple[Floats, Floats]:
        """How many telling pictures it has, and their mean likelihoods, [track, class]."""
        chances = _picture_chances(self.seen)
        telling = np.isfinite(chances[:, 0]) & ~self.is_small[self.of]
        means = [self.mean(column, telling) for column in chances.T]
        return self.total(telling), np.column_stack(means)

    @cached_property
    def reviews(self) -> tuple[Integers, Records]:
        """The sightings that hold their track's newest review, and those reviews."""
        reviews = self.evidence.reviews[::-1]
        if not len(reviews):
            return np.empty(0, np.int64), reviews
        _, rows, places = np.intersect1d(self.seen["id"], reviews["id"], return_indices=True)
        rows, places = rows[places.argsort()], np.sort(places)
        _, newest = np.unique(self.of[rows], return_index=True)
        return rows[newest], reviews[places[newest]]

    @cached_property
    def view(self) -> Records:
        """The COVERAGE of the minute in which it was first seen."""
        views = self.evidence.coverage
        rows = np.searchsorted(views["time_us"], self.seen["time_us"][self.first], "right") - 1
        view: Records = views[rows.clip(0)]
        for side, corner in (("width", "x"), ("height", "y")):  # some sighting nears the border
            view[side][view[side] == 0] = (self.seen[corner] + self.seen[side]).max(initial=1)
        return view

    @cached_property
    def clear_share(self) -> Floats:
        return np.asarray(np.nan_to_num(self.view["clear_share"], nan=1))

    @cached_property
    def clear_rows(self) -> tuple[Integers, Integers]:
        """By sighting: where the stretch of clear view that it falls along begins and ends."""
        seen = self.seen
        return seen["blind_above_px"], self.view["height"][self.of] - seen["blind_below_px"]

    @cached_property
    def period_s(self) -> Floats:
        """The time between frames; infinite for snapshots, which are too far apart to link."""
        period_s = self.view["observed_us"] / self.view["frames"] / SECOND_US
        return np.where(are_snapshots(self.view), np.inf, period_s)

    @cached_property
    def links(self) -> tuple[Floats, Floats]:
        """Its fall speed in m/s, and the chance that its links are right; NaN if seen once."""
        odds = np.nan_to_num(self.seen["link_odds"], nan=UNRATED_LINK_ODDS)
        speeds_m_s = self.seen["fall_speed_m_s"]
        is_measured = self.total(np.isfinite(speeds_m_s))[self.of] > 0
        speeds_m_s = np.where(is_measured, speeds_m_s, self._speeds_of_edges_m_s())
        right = np.where(np.isfinite(speeds_m_s), 1 / (1 + np.exp(-odds.clip(-0.4, 9))), np.nan)
        speed_m_s = self.mean(speeds_m_s * right**2) / self.mean(right**2)
        return speed_m_s, 1 - (1 - self.mean(right)) ** np.maximum(self.sightings - 1, 1)

    @cached_property
    def drift_m_s(self) -> Floats:
        """Its speed to the right; that of the others, if it has none of its own."""
        own = self.mean(self.seen["drift_m_s"])
        return np.nan_to_num(own, nan=np.nanmedian(own) if np.isfinite(own).any() else 0)

    def _speeds_of_edges_m_s(self) -> Floats:
        """By sighting: a particle that the border cuts is followed by the edge that shows."""
        seen, tallest = self.seen, np.zeros(len(self), np.int64)
        np.maximum.at(tallest, self.of, seen["height"])
        top = np.where(seen["y"] == 0, seen["height"] - tallest[self.of], seen["y"])
        order = np.argsort(self.of, kind="stable")
        is_link = np.diff(self.of[order]) == 0
        before, after = order[:-1][is_link], order[1:][is_link]
        elapsed_ms = np.maximum(seen["time_us"][after] - seen["time_us"][before], 1) / 1000
        speeds_m_s = np.full(len(seen), np.nan)
        speeds_m_s[after] = (top[after] - top[before]) * self.pixel_mm[after] / elapsed_ms
        return speeds_m_s


def are_snapshots(minutes: Records) -> Bools:
    frames = minutes["frames"]
    spacing_us = (minutes["last_us"] - minutes["first_us"]) / np.maximum(frames - 1, 1)
    period_us = np.where(frames < FEW_FRAMES, spacing_us, minutes["observed_us"] / frames)
    return np.asarray((frames == 1) | (period_us > LONGEST_LINK_US))


def label_chances(sightings: Records) -> Floats:
    """What label and confidence alone say, [sighting, class]; NaN if flagged or of no class.

    The rest of the probability goes to the two classes that every model knows.
    """
    kind, confidence = sightings["kind"][:, None], sightings["confidence"][:, None]
    kinds = np.arange(len(LABELS))
    rivals = (kinds < 2) & (kinds != kind)
    chances = np.where(
        kinds == kind, confidence, (1 - confidence) * rivals / rivals.sum(1)[:, None]
    )
    return np.where((sightings["flags"][:, None] == 0) & (kind != NO_CLASS), chances, np.nan)


def _picture_chances(sightings: Records) -> Floats:
    """The likelihoods, scaled to add up to 1. Unlike a bare label, they allow for blur."""
    chances = label_chances(sightings)
    is_whole = (sightings["flags"] & Flag.CUT == 0) & (sightings["kind"] != NO_CLASS)
    stored = np.flatnonzero(sightings["likelihoods"].astype(bool) & is_whole)
    likelihoods = np.nan_to_num(np.exp(_unpacked(sightings["likelihoods"][stored].tolist())))
    chances[stored] = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    return chances


def _unpacked(blobs: list[bytes]) -> Floats:
    """A blob from before a class was added is shorter: NaN fills it up."""
    unknown = np.full(len(LABELS), np.nan, "<f2").tobytes()
    if set(map(len, blobs)) != {len(unknown)}:
        blobs = [(blob + unknown)[: len(unknown)] for blob in blobs]
    return np.frombuffer(b"".join(blobs), "<f2").reshape(-1, len(LABELS)).astype(float)
