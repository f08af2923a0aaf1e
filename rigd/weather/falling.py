"""Precipitation falls: what hovers, creeps or comes back is evidence, but is not counted.

The tracker expects snow, so it leaves a moth or a swinging speck in pieces. Those are first joined
into paths. A path that no particle takes through still air is then excused only by company: a gust
or an updraught moves all the snow in view, while a drop on the window is alone in its ways.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from rigd.records import Bools, Floats, Integers, Records
from rigd.times import SECOND_US

PLAIN_M_S = 0.4  # nearly all snow falls faster through still air
SLOWEST_ALONE_M_S = 0.25  # straight down, with no other flake about to show an updraught
SLOW_M_S = 0.1  # none falls slower
CREEPING_M_S = 0.03  # and no updraught holds a flake this steady
MOST_DETOUR = 1.4  # the length of a straight path, over the distance between its ends
COMPANY = 2.5  # other slow particles in view, on average
SURE_SIGHTINGS = 8  # of a path that chance would not make
LIKE_SIZE, FLAPPING = 1.7, 2.0  # ratios of size, between sightings of one thing
LONGEST_JUMP = 0.42  # on average, in sides of the view. Strangers lie 0.52 apart
HIDDEN_S, AWAY_S = 0.25, 2.0  # for how long one thing may go unseen within the view, and outside


class Paths(NamedTuple):
    """A row for each track or path. Places and velocities are complex: x + iy, with y down."""

    run: Integers
    sightings: Integers
    start_s: Floats
    end_s: Floats
    start_m: Floats
    end_m: Floats
    first_step_m: Floats  # 0 if it was seen once
    last_step_m: Floats
    shift_m: Floats  # from start to end
    length_m: Floats  # along the way
    size_m: Floats


def is_falling(seen: Records, track: Integers, pixel_mm: Floats, view: Records) -> Bools:
    """Whether each track is precipitation.

    `seen` are sightings in order of time. `track` and `pixel_mm` have a value for each of them,
    and `view` is the COVERAGE of each track's minute.
    """
    if not len(seen):
        return np.zeros(0, bool)
    tracks = _paths(seen, track, pixel_mm)
    pixel_m = np.bincount(track, pixel_mm) / tracks.sightings / 1000
    view_m = (view["width"] + 1j * view["height"]) * pixel_m
    period_s = view["observed_us"] / view["frames"] / SECOND_US
    path_of_track = _joined(tracks, view_m)
    path = path_of_track[track]
    head = np.unique(path_of_track, return_index=True)[1]  # a track of each path
    pieces = np.bincount(path_of_track)
    paths = tracks if path_of_track.max() + 1 == len(view_m) else _paths(seen, path, pixel_mm)

    around = partial(_around, seen, path, paths)
    seconds = np.maximum(paths.end_s - paths.start_s, 1e-9)
    velocity, speed = paths.shift_m / seconds, np.abs(paths.shift_m) / seconds
    is_straight = paths.length_m <= MOST_DETOUR * np.abs(paths.shift_m)
    is_plain = (is_straight & (velocity.imag >= PLAIN_M_S)) | (paths.length_m == 0)
    # A few sightings may line up by chance, unless there is hardly anything else to see.
    is_long = ~is_plain & (paths.sightings >= SURE_SIGHTINGS)
    is_dry = around(~is_long) < np.maximum(around(is_long), SURE_SIGHTINGS)
    is_followed = paths.sightings > np.where(np.abs(paths.shift_m) < paths.size_m / 2, 1, 2)
    # Chance joins lone sightings, and skips most frames.
    is_steady = 2 * paths.sightings > seconds / period_s[head]
    is_steady |= paths.sightings > 2 * pieces
    is_odd = (is_long & is_steady) | (~is_plain & is_followed & is_dry)
    lingers = np.bincount(path_of_track, _stays(seen, track, tracks, view_m, period_s)) > 0
    is_level = (paths.sightings > pieces) & (np.abs(velocity.imag) < CREEPING_M_S)
    lingers |= _swings(paths, is_level & ~is_long)
    # With no snow about, a flake has to come in over the border, and at the speed of snow.
    unclear_m = (1 - view["clear_share"][head]) * view_m[head].imag + paths.size_m
    came_m = paths.start_m - paths.first_step_m
    comes_loose = _is_within(came_m, view_m[head]) & (came_m.imag > unclear_m)
    is_down = is_straight & (velocity.imag > 0.9 * speed) & is_steady
    is_suspect = is_down & (comes_loose | (speed < SLOWEST_ALONE_M_S))
    if not (is_odd | lingers | (is_suspect & is_dry)).any():
        return np.ones(len(view_m), bool)
    creeps = is_odd & (paths.length_m / seconds < CREEPING_M_S)
    creeps |= is_odd & ~is_straight & (paths.length_m < paths.size_m)
    moves = is_odd & ~creeps
    runs_down = (speed < SLOW_M_S) & (velocity.imag > 0.9 * speed) & is_straight
    has_company = moves & _has_company(seen, path, paths, moves, ~runs_down)
    is_alone = ~has_company & (around(has_company) <= around(moves) / 4)
    falls_through = (paths.shift_m.imag > 0.6 * view_m.imag.max()) & (speed >= SLOW_M_S)
    lasts = seconds > 3 * HIDDEN_S
    wanders = ~is_straight & ~falls_through & lasts
    is_false = (creeps & lasts) | (is_odd & is_alone & (creeps | runs_down | wanders))
    is_false |= lingers
    is_doubtful = is_alone & (is_odd | (is_dry & ~(is_plain & (paths.sightings > 1))))
    is_false |= _comes_back(paths, is_false, is_long & is_straight, is_doubtful)
    is_false |= is_dry & _are_pieces(seen, pixel_mm, path, is_false)
    is_false |= is_suspect & (around(~is_false) * (seconds + 2 * AWAY_S) < paths.sightings + 0.5)
    return np.asarray(~is_false[path_of_track])


def _places_m(seen: Records, pixel_mm: Floats) -> Floats:
    centre_px = seen["x"] + seen["width"] / 2 + 1j * (seen["y"] + seen["height"] / 2)
    return np.asarray(centre_px * pixel_mm / 1000)


def _paths(seen: Records, path: Integers, pixel_mm: Floats) -> Paths:
    order = np.argsort(path, kind="stable")
    counts = np.bincount(path)
    last = np.cumsum(counts) - 1
    first = last - counts + 1
    place_m, size_m = _places_m(seen, pixel_mm)[order], seen["max_dimension_mm"][order] / 1000
    time_s = (seen["time_us"][order] - seen["time_us"][0]) / SECOND_US
    step_m = np.diff(place_m, prepend=0)
    # The tracker's own measure of a step is the finer one.
    fall_m = seen["fall_speed_m_s"][order] * np.diff(time_s, prepend=0)
    step_m = np.where(np.isfinite(fall_m), step_m.real + 1j * np.nan_to_num(fall_m), step_m)
    step_m[first] = 0
    shift_m = np.add.reduceat(step_m, first)
    # The middle of a tumbling flake's box wobbles.
    length_m = np.add.reduceat(np.maximum(np.abs(step_m) - size_m / 30, 0), first)
    return Paths(
        seen["run_id"][order[first]],
        counts,
        time_s[first],
        time_s[last],
        place_m[first],
        place_m[last],
        step_m[np.minimum(first + 1, last)],
        step_m[last],
        shift_m,
        np.maximum(length_m, np.abs(shift_m)),
        np.add.reduceat(size_m, first) / counts,
    )


def _joined(tracks: Paths, view_m: Floats) -> Integers:
    """Each track's path: a track that ends within the view goes on as the nearest that begins."""
    ends, starts = map(np.flatnonzero, _loose_ends(tracks, view_m))
    one, other = _followers(tracks, ends, starts, HIDDEN_S)
    gap_s = tracks.start_s[other] - tracks.end_s[one]
    gap_m = np.abs(tracks.start_m[other] - tracks.end_m[one])
    # The more loose ends there are about, the nearer a stranger comes by chance.
    strangers = np.bincount(one, minlength=len(view_m))[one] / HIDDEN_S * gap_s
    by_chance_m = np.sqrt(0.05 * (view_m.real * view_m.imag)[one] / strangers)
    near = gap_m < np.minimum(by_chance_m, 2 * PLAIN_M_S * gap_s + tracks.size_m[one] / 2)
    near &= gap_m > 0  # what keeps perfectly still is in the background, and never gets here
    best = np.flatnonzero(near)[np.argsort((gap_m + PLAIN_M_S * gap_s)[near], kind="stable")]
    for side in one, other:
        best = best[np.sort(np.unique(side[best], return_index=True)[1])]
    return _chains(len(view_m), one[best], other[best])


def _stays(
    seen: Records, track: Integers, tracks: Paths, view_m: Floats, period_s: Floats
) -> Bools:
    """The tracks of something too erratic to follow, which shows that it is one by never leaving.

    Particles come at random, so a frame holds just one of a given size 37% of the time at most.
    Here, as each track ends within the view, the only thing of its size begins the next.
    """
    frame = np.cumsum(np.diff(seen["time_us"], prepend=seen["time_us"][0]) > 0)
    rank = 100 * frame + np.log(seen["max_dimension_mm"])  # by frame, and by size within it
    order = np.argsort(rank)
    ranks = rank[order]

    def alike(frames_later: int) -> Integers:
        """For each sighting in `order`, the range of those of its size in that frame."""
        reach = np.log(FLAPPING) * np.array([[-1], [1]])
        return np.asarray(np.searchsorted(ranks, ranks + 100 * frames_later + reach))

    (first, stop), (next_first, next_stop) = alike(0), alike(1)
    goes_on = (stop - first == 1) & (next_stop - next_first == 1)
    one, other = track[order[goes_on]], track[order[next_first[goes_on]]]
    ends, starts = _loose_ends(tracks, view_m)
    wait_s = tracks.start_s[other] - tracks.end_s[one]
    is_next = ends[one] & starts[other] & (wait_s > 0) & (wait_s < 1.5 * period_s[one])
    one, other = one[is_next], other[is_next]
    chain = _chains(len(view_m), one, other)
    side_m = np.sqrt(view_m.real * view_m.imag)[one]
    jumps = np.abs(tracks.start_m[other] - tracks.end_m[one]) / side_m
    count, total = (np.bincount(chain[one], part, len(view_m)) for part in (jumps > 0, jumps))
    return np.asarray(((count > SURE_SIGHTINGS) & (total < LONGEST_JUMP * count))[chain])


def _is_within(place_m: Floats, view_m: Floats) -> Bools:
    across, down = place_m.real / view_m.real, place_m.imag / view_m.imag
    return np.asarray((across > 0) & (across < 1) & (down > 0) & (down < 1))


def _loose_ends(tracks: Paths, view_m: Floats) -> tuple[Bools, Bools]:
    """Whether each track would still be in view a step after its end, and one before its start."""
    after_m, before_m = tracks.end_m + tracks.last_step_m, tracks.start_m - tracks.first_step_m
    return _is_within(after_m, view_m), _is_within(before_m, view_m)


def _chains(count: int, one: Integers, other: Integers) -> Integers:
    """Number the chains that `count` tracks make, if each of `other` goes on from its `one`."""
    origin = np.arange(count)
    origin[other] = one
    while not np.array_equal(origin, origin[origin]):
        origin = origin[origin]
    return np.asarray(np.unique(origin, return_inverse=True)[1])


def _followers(
    paths: Paths, ends: Integers, starts: Integers, within_s: float
) -> tuple[Integers, Integers]:
    """Pairs of one of `ends`, and one of `starts` of like size that begins soon after it."""
    starts = starts[np.argsort(paths.start_s[starts], kind="stable")]
    first, last = (
        np.searchsorted(paths.start_s[starts], paths.end_s[ends] + wait_s, "right")
        for wait_s in (0, within_s)
    )
    counts = np.minimum(last - first, 32)  # among more, one false track is of no account
    one = np.repeat(ends, counts)
    other = starts[np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)]
    sizes = paths.size_m[one], paths.size_m[other]
    is_like = np.maximum(*sizes) < LIKE_SIZE * np.minimum(*sizes)
    is_like &= paths.run[one] == paths.run[other]
    return one[is_like], other[is_like]


def _has_company(
    seen: Records, path: Integers, paths: Paths, is_odd: Bools, may_drift: Bools
) -> Bools:
    """Whether the others in view move as a path does, or many of them are as odd as it is."""
    frame = np.cumsum(np.diff(seen["time_us"], prepend=seen["time_us"][0]) > 0)

    def others(values: Floats | Bools) -> Floats:
        return np.asarray(np.bincount(frame, values)[frame] - values, float)

    odd, everything = (np.bincount(path, others(among[path])) for among in (is_odd, is_odd | True))
    is_crowd = (odd >= COMPANY * paths.sightings) & (odd >= everything / 4)
    is_measured = np.isfinite(seen["fall_speed_m_s"] + seen["drift_m_s"])
    count = others(is_measured)
    is_compared = is_measured & (count > 0)
    own = apart = np.zeros(len(is_odd))
    for column in "fall_speed_m_s", "drift_m_s":
        speed = np.nan_to_num(seen[column]) * is_measured
        own = own + np.bincount(path, is_compared * speed**2)
        apart = apart + np.bincount(
            path, is_compared * (speed - others(speed) / count.clip(1)) ** 2
        )
    is_carried = (apart < own / 4) & (np.bincount(path, is_compared) >= SURE_SIGHTINGS / 2)
    return np.asarray(is_crowd | (is_carried & may_drift))


def _around(seen: Records, path: Integers, paths: Paths, among: Bools) -> Floats:
    """The sightings a second of those paths, during each path and for AWAY_S on either side."""
    time_s = (seen["time_us"][among[path]] - seen["time_us"][0]) / SECOND_US
    since, until = np.searchsorted(time_s, [paths.start_s - AWAY_S, paths.end_s + AWAY_S])
    return np.asarray((until - since) / (paths.end_s - paths.start_s + 2 * AWAY_S))


def _comes_back(paths: Paths, is_false: Bools, is_odd: Bools, is_doubtful: Bools) -> Bools:
    """The visits of something that leaves the view, or hides in it, and returns."""
    visits = np.flatnonzero(is_false | is_doubtful)
    one, other = _followers(paths, visits, visits, AWAY_S)
    is_opposed = (paths.shift_m[one] * np.conj(paths.shift_m[other])).real < 0
    turns = is_odd[one] & is_odd[other] & is_opposed
    found = is_false.copy()
    found[one[turns]] = found[other[turns]] = True
    back = found.copy()
    back[one[found[other]]] = back[other[found[one]]] = True
    return back


def _swings(paths: Paths, is_level: Bools) -> Bools:
    """Glimpses of a speck on a thread, between the places that the map has left out for it.

    They go to and fro over the same spot, and neither rise nor fall.
    """
    glimpses = np.flatnonzero(is_level & (np.abs(paths.shift_m.real) > paths.size_m / 3))
    one, other = _followers(paths, glimpses, glimpses, AWAY_S)
    middle_m = (paths.start_m + paths.end_m) / 2
    apart_m = middle_m[one] - middle_m[other]
    returns = paths.shift_m.real[one] * paths.shift_m.real[other] < 0
    returns &= np.abs(apart_m.imag) < paths.size_m[one] / 3
    returns &= np.abs(paths.size_m[one] - paths.size_m[other]) < paths.size_m[one] / 8
    returns &= np.abs(apart_m.real) < np.abs(paths.shift_m[one]) + np.abs(paths.shift_m[other])
    return np.isin(np.arange(len(is_level)), [one[returns], other[returns]])


def _are_pieces(seen: Records, pixel_mm: Floats, path: Integers, is_false: Bools) -> Bools:
    """Paths that stay on or beside a false one, as its parts do when it is seen in pieces."""
    if not (false := np.flatnonzero(is_false[path])).size:
        return is_false
    place_m, size_m = _places_m(seen, pixel_mm), seen["max_dimension_mm"] / 1000
    nearest, is_beside = np.searchsorted(false, np.arange(len(seen))), np.zeros(len(seen), bool)
    for offset in range(-6, 6):
        other = false[np.clip(nearest + offset, 0, len(false) - 1)]
        is_then = np.abs(seen["time_us"][other] - seen["time_us"]) < AWAY_S * SECOND_US
        is_beside |= is_then & (np.abs(place_m[other] - place_m) < size_m[other] + size_m + 0.003)
    return np.asarray(np.bincount(path, ~is_beside) == 0)
