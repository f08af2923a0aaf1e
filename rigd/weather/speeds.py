"""What each track says of its fall speed, weighed against what a class would have.

A track that was seen twice has a measured speed, as good as its links. One that was seen only
once was too fast to be seen again, and the shutter's smear says roughly how fast.
"""

from typing import NamedTuple

import numpy as np

from rigd.records import Bools, Floats
from rigd.weather.smear import Smears
from rigd.weather.tracks import Tracks

SPEEDS_M_S = np.geomspace(0.3, 12, 38)  # that a particle which was seen once may have
SURE_LINK = 0.95  # the chance of being right from which a track's speed is given
STRAYS = 0.01  # the share of any class whose speed is anything at all: a gust, a bounce
FOLLOWED = 0.93  # the chance that a particle which is in two frames running is linked

_LOG_SPEEDS = np.log(SPEEDS_M_S)
_LOG_RANGE = _LOG_SPEEDS[-1] - _LOG_SPEEDS[0]
_TOO_SLOW_M_S = 0.05  # to have a logarithm that means anything


class Weighed(NamedTuple):
    """Arrays indexed [track, class], for a class whose log speeds are normal."""

    likelihood: Floats
    shift: Floats  # how far the track's log speed is above the class's, as far as it tells
    excess: Floats  # likewise, how far the square of that is above the class's variance
    told: Floats  # how much it tells: 1 for a sure speed, 0 for nothing


class Speeds(NamedTuple):
    """The evidence of some tracks."""

    log_speed: Floats  # measured; NaN if the track has none
    right: Floats  # the chance that it is right; 0 if the track has none
    is_lone: Bools  # seen once, and that or its smear may tell something
    by_smear: Bools  # those of them whose smear tells their speed
    lone: Floats  # [lone track, SPEEDS_M_S]: the likelihood of what was seen

    def of(self, chosen: Bools) -> "Speeds":
        return Speeds._make(
            [*(values[chosen] for values in self[:-1]), self.lone[chosen[self.is_lone]]]
        )

    def weigh(self, usual: Floats, scatter: Floats) -> Weighed:
        """Against the mean and the σ of each class's log speed, both indexed [track, class]."""
        shift = np.nan_to_num(self.log_speed[:, None] - usual)
        typical, right = (1 - STRAYS) * _bell(shift, scatter), self.right[:, None]
        if_right = typical + STRAYS / _LOG_RANGE
        # The odds of a link already hold how usual its speed is.
        likelihood = right * if_right + (1 - right) * if_right.mean(axis=1, keepdims=True)
        told = right * typical / likelihood
        weighed = Weighed(likelihood, told * shift, told * (shift**2 - scatter**2), told)
        if self.is_lone.any():
            lone = self._weigh_lone(usual[self.is_lone], scatter[self.is_lone])
            for whole, part in zip(weighed, lone, strict=True):
                whole[self.is_lone] = part
        return weighed

    def lone_chances(self, usual: Floats, scatter: Floats) -> Floats:
        """How likely each lone track is to have each of SPEEDS_M_S: [lone track, class, speed]."""
        chances = _on_grid(usual[self.is_lone], scatter[self.is_lone]) * self.lone[:, None]
        return np.asarray(chances / chances.sum(axis=2, keepdims=True))

    def _weigh_lone(self, usual: Floats, scatter: Floats) -> Weighed:
        powers = np.vander(_LOG_SPEEDS, 3, increasing=True).astype(np.float32)
        sums = (_on_grid(usual, scatter) * self.lone[:, None]) @ powers
        typical = sums[..., 0]
        mean = sums[..., 1] / sums[..., 0]
        square = sums[..., 2] / sums[..., 0]
        likelihood = (1 - STRAYS) * typical + STRAYS * self.lone.mean(axis=1, keepdims=True)
        share = (1 - STRAYS) * typical / likelihood
        # What it tells is how far it narrows the class's own spread.
        told = share * (1 - (square - mean**2) / scatter**2).clip(0, 1)
        shift = share * (mean - usual)
        excess = share * (square - 2 * mean * usual + usual**2 - scatter**2)
        return Weighed(likelihood, shift, excess, told)


def read_speeds(tracks: Tracks) -> Speeds:
    speed_m_s, right = tracks.links
    falls = speed_m_s > _TOO_SLOW_M_S
    # In snapshots nothing checks the smear, so it serves only where a picture cannot.
    is_lone = (tracks.sightings == 1) & (np.isfinite(tracks.period_s) | tracks.is_small)
    lone = _unseen_again(tracks, is_lone)
    lone[tracks.is_small[is_lone]] = 1  # the wind carries small ones off, and noise hides them
    smears, is_fast = Smears(tracks), is_lone.copy()
    is_fast[is_lone] = lone[:, np.searchsorted(SPEEDS_M_S, 1)] < 0.2
    exposure = smears.exposure(np.where(falls & (right >= SURE_LINK), speed_m_s, np.nan), is_fast)
    lone *= smears.likelihood(is_lone, SPEEDS_M_S, exposure)
    by_smear = is_lone & smears.known & (exposure > 0)
    log_speed = np.log(np.where(falls, speed_m_s, np.nan))
    return Speeds(log_speed, np.where(falls, right, 0), is_lone, by_smear, lone.astype(np.float32))


def _unseen_again(tracks: Tracks, is_lone: Bools) -> Floats:
    """The chance of a link neither to the frame before nor to the next, [lone track, speed]."""
    seen, view = tracks.seen[tracks.first[is_lone]], tracks.view[is_lone]
    px_per_m_s = (
        1000 * np.minimum(tracks.period_s[is_lone], 1) / tracks.pixel_mm[tracks.first[is_lone]]
    )
    drifts_m_s = tracks.seen["drift_m_s"][np.isfinite(tracks.seen["drift_m_s"])]
    winds_m_s = np.quantile(drifts_m_s, [0.1, 0.3, 0.5, 0.7, 0.9]) if len(drifts_m_s) else [0.0]
    followed = FOLLOWED * view["frames"] / (view["frames"] + view["lost_frames"])
    middle_x, middle_y = seen["x"] + seen["width"] / 2, seen["y"] + seen["height"] / 2
    top, bottom = (rows[tracks.first[is_lone]] for rows in tracks.clear_rows)
    # Beyond its own clear stretch, it shows again as far as the rest of the view is clear.
    beyond = 1 - (1 - tracks.clear_share[is_lone]) * view["height"] / np.maximum(
        view["height"] - (bottom - top), 1
    )
    beyond = beyond.clip(0, 1)[:, None]
    chance = np.ones((len(seen), len(SPEEDS_M_S)))
    for direction, clear_px, room_px, is_last in (
        (-1, middle_y - top, middle_y, seen["time_us"] == view["first_us"]),
        (1, bottom - middle_y, view["height"] - middle_y, seen["time_us"] == view["last_us"]),
    ):
        x = middle_x[:, None] + direction * np.outer(px_per_m_s, winds_m_s)
        stays_across = np.mean((x > 0) & (x < view["width"][:, None]), axis=1)
        # A sliver at the border may be linked or not, so the limit is as soft as it is tall.
        limits_px = np.array([clear_px, room_px])[..., None]
        spare_px = limits_px - np.outer(px_per_m_s, SPEEDS_M_S)
        in_clear, in_frame = (0.5 + spare_px / (seen["height"][:, None] + 0.1 * limits_px)).clip(
            0, 1
        )
        stays_down = in_clear + beyond * (in_frame - in_clear)
        chance *= 1 - (followed * stays_across * ~is_last)[:, None] * stays_down
    return chance


def _bell(deviation: Floats, sigma: Floats) -> Floats:
    return np.asarray(np.exp(-((deviation / sigma) ** 2) / 2) / (sigma * np.sqrt(2 * np.pi)))


def _on_grid(usual: Floats, scatter: Floats) -> Floats:
    """A normal distribution of log speed for each track and class, as shares of SPEEDS_M_S."""
    mean = usual.clip(_LOG_SPEEDS[0], _LOG_SPEEDS[-1]).astype(np.float32)[..., None]
    deviation = (_LOG_SPEEDS.astype(np.float32) - mean) / scatter.astype(np.float32)[..., None]
    shares = np.exp(np.maximum(-(deviation**2) / 2, -30))
    return np.asarray(shares / shares.sum(axis=2, keepdims=True))
