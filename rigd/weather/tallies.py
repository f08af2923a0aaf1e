"""What fell, rolled up by the minute: all that events, series and plots need of a season.

Wherever a class is a number or an axis, it follows the order of classes.COUNTED_AS.
"""

import zlib
from typing import NamedTuple

import numpy as np

from rigd.classes import COUNTED_AS
from rigd.records import Bools, Floats, Integers, Records
from rigd.times import MINUTE_US, Span
from rigd.weather.drag import area_ratio
from rigd.weather.estimate import Fallen
from rigd.weather.evidence import NO_CLASS
from rigd.weather.population import POPULATION, PRIORS

KINDS = len(COUNTED_AS)
SIZE_EDGES_MM = np.r_[0:50:2, 50:100:5, 100:200:10, 200:300:20, 300:500:50, 500, 1000, 2000] / 10
SIZE_BINS = len(SIZE_EDGES_MM) - 1

# A track counts in the minute of its first sighting.
TALLY = np.dtype(
    [
        ("time_us", "<i8"),
        ("first_us", "<i8"),  # of the sightings
        ("last_us", "<i8"),
        ("model", "<u4"),  # a checksum of the name of the model that labelled them
        ("overlapped", "<u4"),  # sightings left out, as another run covers their time
        ("not_falling", "<u4"),  # tracks left out, as they are no precipitation
        ("tracks", "<u4", KINDS),  # each under its likeliest class
        ("particles", "<f4", KINDS),  # the estimate of what fell
        ("sightings", "<f4", KINDS),
        ("variance", "<f4", KINDS),  # of `particles`, from the tracks whose class is in doubt
        ("reviewed", "<f4", KINDS),  # the part of `particles` that people labelled
        ("guess", "<f4", KINDS),  # the tracks' probabilities without those labels, summed
        ("with_speed", "<f4"),  # how many of the tracks their speeds would settle
        ("checks", "<u4"),  # tracks that were drawn at random and labelled
        ("surplus", "<f4", KINDS),  # their labels less their probabilities, summed
        ("squares", "<f4", KINDS),  # the sum of the squares of the same
        ("population", POPULATION),
    ]
)
# The whole sightings of one minute, class and size bin. With their mean size and area ratio, any
# law or air density can be applied afterwards.
CELL = np.dtype(
    [
        ("kind", "u1"),
        ("like", "u1"),  # the class whose speeds and laws they follow, even if unclassified
        ("bin", "u1"),
        ("sightings", "<f4"),
        ("concentration_m3", "<f4"),
        ("size_mm", "<f4"),
        ("area_ratio", "<f4"),
    ]
)
REVISION = 1  # to be raised whenever the same evidence would give other tallies
# Stored tallies of another layout are made again.
LAYOUT = zlib.crc32(repr((REVISION, PRIORS, TALLY.descr, CELL.descr)).encode())


class Tallies(NamedTuple):
    """The minutes that have sightings, in order, with their size spectra."""

    minutes: Records  # of TALLY
    cells: Records  # of CELL
    cell_minute: Integers  # each cell's row in `minutes`

    def by_class(self, values: Floats) -> Floats:
        """Sum one value a cell into an array indexed [minute, class]."""
        slots = self.cell_minute * KINDS + self.cells["kind"]
        sums = np.bincount(slots, values, len(self.minutes) * KINDS)
        return sums.reshape(-1, KINDS).astype(float)


def tally(fallen: Fallen, span: Span, coverage: Records) -> Tallies:
    """The minutes of `span` that have sightings. `coverage` gives their numbers of frames."""
    tracks = fallen.tracks
    seen, inside, counted, *_ = tracks.evidence
    inside = inside & span.holds(seen["time_us"])
    minute_us = seen["time_us"] // MINUTE_US * MINUTE_US
    times_us = np.unique(minute_us[inside])
    row = np.searchsorted(times_us, minute_us)
    is_first = inside & counted & (seen["step"] == 0)
    falls = inside & counted & fallen.falls[tracks.of]

    def total(values: Floats | Bools, chosen: Bools) -> Floats:
        """Over the chosen sightings, of their tracks' values."""
        sums = np.zeros((len(times_us), *values.shape[1:]))
        np.add.at(sums, row[chosen], values[tracks.of[chosen]])
        return sums

    minutes = np.zeros(len(times_us), TALLY)
    minutes["time_us"] = times_us
    minutes["population"] = fallen.populations[np.searchsorted(fallen.minutes_us, times_us)]
    minutes["first_us"], minutes["last_us"] = times_us + MINUTE_US, times_us
    np.minimum.at(minutes["first_us"], row[falls], seen["time_us"][falls])
    np.maximum.at(minutes["last_us"], row[falls], seen["time_us"][falls])
    ids = seen["id"][np.searchsorted(minute_us, times_us)]
    for first_id, last_id, model in tracks.evidence.model_changes:
        minutes["model"][(first_id <= ids) & (ids <= last_id)] = model
    minutes["overlapped"] = np.bincount(row[inside & ~counted], minlength=len(times_us))
    minutes["not_falling"] = total(~fallen.falls, is_first)
    minutes["sightings"] = total(fallen.chances, falls)
    for name, values in _by_track(fallen).items():
        minutes[name] = total(values, is_first & falls)
    frames = np.append(coverage["frames"], 1)[np.searchsorted(coverage["time_us"], times_us)]
    whole = np.flatnonzero(falls & tracks.is_whole)
    return Tallies(minutes, *_cells(fallen, whole, row[whole], frames))


def _by_track(fallen: Fallen) -> dict[str, Floats | Bools]:
    """What each track adds to the fields of its minute."""
    tracks, chances, guess = fallen.tracks, fallen.chances, fallen.guess
    (rows, reviews), particles = tracks.reviews, chances * fallen.stands_for
    is_reviewed, is_check = np.zeros((2, len(tracks)), bool)
    is_reviewed[tracks.of[rows]] = True
    is_check[tracks.of[rows]] = reviews["is_random"]
    is_check &= (chances[:, NO_CLASS] == 0) & (guess[:, NO_CLASS] == 0)
    surplus = (chances - guess) * is_check[:, None]
    return {
        "tracks": np.eye(KINDS)[chances.argmax(axis=1)],
        "particles": particles,
        "variance": particles * (1 - chances) * fallen.stands_for,
        "reviewed": particles * is_reviewed[:, None],
        "guess": guess,
        "with_speed": fallen.has_speed * (1 - guess[:, NO_CLASS]),
        "checks": is_check,
        "surplus": surplus,
        "squares": surplus**2,
    }


def _cells(
    fallen: Fallen, whole: Integers, minute: Integers, frames: Integers
) -> tuple[Records, Integers]:
    """The CELLs of these sightings, and the minute of each."""
    seen, track = fallen.tracks.seen, fallen.tracks.of[whole]
    place, kind = np.nonzero(fallen.chances[track])
    whole, minute, track = whole[place], minute[place], track[place]
    chance, size_mm = fallen.chances[track, kind], seen["max_dimension_mm"][whole]
    like = np.where(kind == NO_CLASS, fallen.like[track], kind)
    # The nudge keeps a size of whole pixels, which lies on an edge, from rounding either way.
    size_bin = np.searchsorted(SIZE_EDGES_MM[1:-1], size_mm + 1e-9)
    shape = (len(frames), KINDS, SIZE_BINS)
    slots, first, cell = np.unique(
        np.ravel_multi_index((minute, kind, size_bin), shape),
        return_index=True,
        return_inverse=True,
    )
    each_m3 = chance * fallen.in_air[whole, kind] / (seen["volume_m3"][whole] * frames[minute])
    cells = np.empty(len(slots), CELL)
    cell_minute, cells["kind"], cells["bin"] = np.unravel_index(slots, shape)
    cells["like"], cells["sightings"] = like[first], np.bincount(cell, chance)
    cells["concentration_m3"] = total_m3 = np.bincount(cell, each_m3)
    cells["size_mm"] = np.bincount(cell, each_m3 * size_mm) / total_m3
    ratios = area_ratio(seen["area_mm2"][whole], size_mm)
    cells["area_ratio"] = np.bincount(cell, each_m3 * ratios) / total_m3
    return cells, cell_minute
