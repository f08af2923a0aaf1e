"""How many particles a track or a sighting stands for.

Some pass between two frames, and some are hidden in a crowd.
"""

import numpy as np

from rigd.classes import COUNTED_AS, SNOWFLAKE
from rigd.records import Bools, Floats, Integers
from rigd.weather.speeds import SPEEDS_M_S, SURE_LINK
from rigd.weather.tracks import Tracks

TOUCHING_PX = 5  # outlines that come this near are taken for one
RAGGED = 1.5  # the area in which two real outlines touch, over that of two squares
FAR_SMALLER = 0.5  # in width
MOST_HIDDEN = 0.6
CROWDED = 0.015, 0.045  # the share of snowflakes that is hidden where a crowd begins, and is full

_SNOWFLAKE = COUNTED_AS.index(SNOWFLAKE)


def passed_per_track(tracks: Tracks, hidden: Floats, is_lone: Bools, lone: Floats) -> Floats:
    """How many particles fell for each track, were it of each class: [track, class].

    One of height h at speed v is seen from top to toe with the chance (H − h) / (v Δt), so only
    such tracks count. A crowd breaks tracks as well as hiding them. There, only those count that
    come in over the border, which a particle does once however often it is lost.

    Frost, masks and the like part the view into clear stretches. Each is a small view of its own,
    and weighs by its share of all that is clear.

    `lone` holds the chances of SPEEDS_M_S, [lone track, class, speed].
    """
    seen, view = tracks.seen, tracks.view
    is_tall = (seen["y"] > 0) & (seen["y"] + seen["height"] < view["height"][tracks.of])
    at_side = (seen["x"] == 0) | (seen["x"] + seen["width"] == view["width"][tracks.of])
    shows = is_tall & ~(at_side & (2 * seen["width"] < seen["height"]))  # its middle is in view
    chances, entry = tracks.total(shows), tracks.first.copy()
    entry[tracks.of[shows][::-1]] = np.flatnonzero(shows)[::-1]
    is_followed, box = np.isfinite(tracks.period_s), seen[entry]
    px_per_m_s = np.where(is_followed, tracks.period_s, 0) * 1000 / tracks.pixel_mm[entry]
    top, bottom = (rows[entry] for rows in tracks.clear_rows)
    first_y = np.where(top > 0, top - box["height"] / 2, 0)  # at an unclear place, half will do
    last_y = bottom - box["height"] / np.where(bottom < view["height"], 2, 1)
    stretches, length_px = _clear_stretches(tracks)
    room_px = length_px * np.maximum((last_y - first_y) / (bottom - top), 0.5)
    weight = stretches * length_px / (view["height"] * tracks.clear_share)
    speed_m_s, right = np.nan_to_num(tracks.links[0]), np.nan_to_num(tracks.links[1], nan=1)
    came_x = box["x"] + box["width"] / 2 - tracks.drift_m_s * px_per_m_s
    was_across = (came_x > 0) & (came_x < view["width"]) & (box["time_us"] > view["first_us"])
    crowding = np.interp(hidden[shows, _SNOWFLAKE].sum() / max(shows.sum(), 1), CROWDED, (0, 1))
    hidden = np.nan_to_num([tracks.mean(of_class, shows) for of_class in hidden.T]).T

    def shown_and_entered(rows: Bools | slice, speeds_m_s: Floats) -> tuple[Floats, Floats]:
        """The two counts before any is hidden, [track, speed]."""
        step_px, room = speeds_m_s * px_per_m_s[rows, None], room_px[rows, None]
        came_y, soft_px = (box["y"] - first_y)[rows, None] - step_px, 0.1 * abs(step_px) + 1
        was_down = (0.5 + np.minimum(came_y, room - came_y) / soft_px).clip(0, 1)
        shown = np.maximum(step_px / room, 1)
        return shown, shown * (1 - was_down * was_across[rows, None])

    counts = np.repeat(shown_and_entered(slice(None), speed_m_s[:, None]), len(COUNTED_AS), axis=2)
    by_speed = np.array(shown_and_entered(is_lone, SPEEDS_M_S))
    counts[:, is_lone, :-1] = 1 + np.einsum("tcs,nts->ntc", lone, by_speed - 1)
    counts[:, is_lone, -1] = 1
    shown = counts[0] / (1 - hidden ** np.maximum(chances, 1)[:, None])
    each = shown + crowding * (counts[1] / (1 - hidden) - shown)
    # A false link makes one track of two particles.
    joined = (1 - right) * (right < SURE_LINK) * (chances > 1)
    each *= ((chances > 0) * (1 + joined) * weight)[:, None]
    return np.where(is_followed[:, None], each, 1)


def _clear_stretches(tracks: Tracks) -> tuple[Floats, Floats]:
    """How many each track was seen in, and their mean length in pixels."""
    order = np.argsort(tracks.of, kind="stable")
    track, top, bottom = (values[order] for values in (tracks.of, *tracks.clear_rows))
    is_new = np.diff(track, prepend=-1) > 0
    is_new[1:] |= (top[1:] >= bottom[:-1]) | (bottom[1:] <= top[:-1])
    count = np.bincount(track, is_new).astype(float)
    return count, np.bincount(track, is_new * (bottom - top)) / count


def hidden_chances(tracks: Tracks, classes: Floats) -> Floats:
    """The chance that a sighting's like would be lost by touching another: [sighting, class].

    Two that touch look like one snowflake. So a snowflake is lost to a larger snowflake, and any
    other particle to anything that is not far smaller. `classes` are the tracks' probabilities.
    """
    seen = tracks.seen
    order = np.lexsort((-seen["pixel_count"], seen["run_id"], seen["time_us"]))
    side = np.sqrt(seen["pixel_count"][order])
    is_new = np.diff(seen["time_us"][order], prepend=0) | np.diff(seen["run_id"][order], prepend=0)
    frame = np.cumsum(is_new != 0) - 1
    rank = frame * 1e6 - side  # rises along the order
    start = np.searchsorted(frame, frame)

    def covered_px(weights: Floats, stop: Integers) -> Floats:
        """The sum of (their side + its own + TOUCHING_PX)² over its frame's, up to `stop`."""
        sums = (np.append(0, np.cumsum(weights * side**power)) for power in range(3))
        count, sides, areas = (before[stop] - before[start] for before in sums)
        return np.asarray(areas + (side + TOUCHING_PX) * (2 * sides + (side + TOUCHING_PX) * count))

    lost_px = np.empty((len(seen), len(COUNTED_AS)))
    others_px = covered_px(side**0, np.searchsorted(rank, frame * 1e6 - FAR_SMALLER * side))
    lost_px[order] = np.maximum(others_px - (2 * side + TOUCHING_PX) ** 2, 0)[:, None]
    lost_px[order, _SNOWFLAKE] = covered_px(
        classes[tracks.of[order], _SNOWFLAKE], np.arange(len(seen))
    )
    view_px = (tracks.view["width"] * tracks.view["height"] * tracks.clear_share)[tracks.of, None]
    return np.asarray(np.minimum(1 - np.exp(-RAGGED * lost_px / view_px), MOST_HIDDEN))
