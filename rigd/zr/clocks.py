"""A clock in the wrong zone still gives a fit, so look for a shift that suits far better."""

import numpy as np

from rigd.instruments.readings import Readings
from rigd.records import Floats, Integers
from rigd.times import HOUR_US, MINUTE_US
from rigd.zr.grid import MIN_COVER
from rigd.zr.options import Options
from rigd.zr.slope import correlation
from rigd.zr.windows import Instruments, Windows

SEARCHED_SHIFT_US = 14 * HOUR_US  # the furthest that a time zone is from UTC
MIN_WINDOWS = 20
MIN_CORRELATION = 0.7
MIN_GAIN = 0.1  # in the correlation, over that without a shift


def clock_notes(windows: Windows, instruments: Instruments, options: Options) -> list[str]:
    """Advice, if the radar would suit R better at another time, or the gauge the camera."""
    notes = []
    shift_min, r = _best_shift(instruments.radar, windows, windows.rate_mm_h, options)
    if shift_min:
        notes.append(
            f"radar and {windows.reference} agree better (correlation {r:.2f}) with"
            f" --lag {options.lag + shift_min:g}: check their clocks and time zones"
        )
    if instruments.gauge:
        shift_min, r = _best_shift(instruments.gauge, windows, windows["camera_mm_h"], options)
        if shift_min:
            notes.append(
                f"the gauge agrees better with the camera (correlation {r:.2f}) if it is read"
                f" {abs(shift_min)} min {'later' if shift_min > 0 else 'earlier'}:"
                " check their clocks and time zones"
            )
    return notes


def _best_shift(
    readings: Readings, windows: Windows, rate_mm_h: Floats, options: Options
) -> tuple[int, float]:
    """Minutes to add to the readings' times to match the rate, and the correlation then; or 0."""
    reach = SEARCHED_SHIFT_US // windows.length_us
    steps: Integers = np.arange(-reach, len(windows) + reach + 1)
    values = readings.means(windows.start_us[0] + windows.length_us * steps, MIN_COVER)
    wet = np.flatnonzero(rate_mm_h >= options.min_rate)
    found = {}
    for shift in sorted(range(-reach, reach + 1), key=abs):
        shifted = values[wet + reach - shift]
        if np.sum(shifted > 0) >= max(MIN_WINDOWS, len(wet) / 3):
            found[shift] = float(np.nan_to_num(correlation(shifted, rate_mm_h[wet])))
    best = max(found, key=found.__getitem__, default=0)
    if not best or found[best] < max(MIN_CORRELATION, found.get(0, 0) + MIN_GAIN):
        return 0, np.nan
    return best * windows.length_us // MINUTE_US, found[best]
