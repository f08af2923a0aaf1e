"""How fast a particle fell, from how far the shutter drew it out."""

import numpy as np

from rigd.records import Bools, Floats
from rigd.weather.tracks import Tracks

APPEARS_PX = 1.2, 2.6  # from where a smear does not show to where it reads true
SHORTFALL_PX = 0.15
PLAIN_PX = 2.3  # a smear that nothing at rest would read as
OWN_SHAPE = 0.05  # the likelihood that a slow fragment's own length passes for a smear
FEWEST_TELLING = 10  # tracks, to overrule the exposure in the settings


class Smears:
    def __init__(self, tracks: Tracks) -> None:
        self._smear_px = tracks.mean(tracks.seen["smear_px"], tracks.is_whole)
        self._error_px = np.maximum(
            tracks.mean(tracks.seen["smear_error_px"], tracks.is_whole), 0.5
        )
        self._px_per_m_s = tracks.evidence.exposure_us / 1000 / tracks.pixel_mm[tracks.first]
        self._drift_m_s = tracks.drift_m_s
        self._by_shape = OWN_SHAPE * tracks.is_small
        self.known: Bools = np.isfinite(self._smear_px + self._error_px)

    def likelihood(self, chosen: Bools, speeds_m_s: Floats, exposure: float) -> Floats:
        """Of the chosen tracks' smears, [track, speed]; 1 where there is none.

        A blurred picture's smear reads long if it is short. The scatter is Student's t with four
        degrees of freedom.
        """
        smear_px, error_px = self._smear_px[chosen, None], self._error_px[chosen, None]
        # It is measured against the picture's width, which the wind smears too.
        beyond_m_s = np.sqrt(np.maximum(speeds_m_s**2 - self._drift_m_s[chosen, None] ** 2, 0))
        true_px = exposure * self._px_per_m_s[chosen, None] * beyond_m_s
        shown = np.interp(true_px, APPEARS_PX, (0, 1))
        least_px = np.maximum(error_px, 2 * error_px - 0.7)
        expected_px = np.maximum(shown * (true_px - SHORTFALL_PX), least_px)
        spread_px = np.hypot(np.hypot(error_px, 0.06 * true_px), 2 * shown * (1 - shown))
        misfit = 1 + ((smear_px - expected_px) / spread_px) ** 2 / 4
        by_shutter = 1 / (misfit**2 * np.sqrt(misfit) * spread_px)
        by_shape = self._by_shape[chosen, None] * (1 - shown)
        return np.asarray(np.nan_to_num(by_shutter + by_shape, nan=1))

    def exposure(self, sure_m_s: Floats, is_fast: Bools) -> float:
        """A factor on the exposure in the settings, which a recording need not have had.

        Tracks with a `sure_m_s` show a longer one. If those that must be fast have no smear, it
        is 0.
        """
        is_sharp = self.known & (1.7 * self._error_px < PLAIN_PX)
        is_smeared, is_sure = self._smear_px >= PLAIN_PX, is_sharp & np.isfinite(sure_m_s)
        if is_sure.sum() >= FEWEST_TELLING and is_smeared[is_sure].mean() > 0.7:
            factors = (self._smear_px + SHORTFALL_PX) / (self._px_per_m_s * sure_m_s)
            return float(np.median(factors[is_sure]))
        is_fast = is_fast & is_sharp
        return float(is_fast.sum() < FEWEST_TELLING or is_smeared[is_fast].mean() > 0.1)
