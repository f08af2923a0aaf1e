"""Which windows are left out, and why. A window counts under the first reason that it meets."""

from collections import Counter

import numpy as np
import pandas as pd

from rigd.records import Bools, Floats
from rigd.times import MINUTE_US
from rigd.weather.precipitation import Precipitation
from rigd.zr.camera import NOT_SNOW
from rigd.zr.options import Options
from rigd.zr.windows import Instruments, Windows

Reasons = dict[str, Bools]

RAIN_LASTS_US = 60 * MINUTE_US

_NO_RADAR = "without radar data"


def screen_for_fitting(windows: Windows, instruments: Instruments, options: Options) -> Windows:
    """Keep the windows of dry snow that every instrument measured well."""
    frames, z = windows["frames"], windows["z_mm6_m3"]
    no_weather = np.isnan(windows["temperature_c"]) & bool(instruments.temperature_c)
    no_weather |= np.isnan(windows["wind_m_s"]) & bool(options.shield)
    reasons = {
        "excluded": windows["excluded"] > 0,
        **{f"with {name}": windows[name] > 0 for name in NOT_SNOW.values()},
        "with a doubtful clock": windows["doubtful clock"] > 0,
        "poorly seen": windows["poorly seen"] > 0,
        "not observed by the camera": frames == 0,
        "at the edge of an outage": frames < _usual(frames) / 2,
        "without weather data": no_weather,
        "without gauge data": np.isnan(windows.rate_mm_h),
        f"under {options.min_rate:g} mm/h": windows.rate_mm_h < options.min_rate - 1e-9,
        **_melting(windows, options),
        _NO_RADAR: np.isnan(z),
        "with no echo": z == 0,
        "in no event": windows["event"] == 0,
        f"under --min-sightings {options.min_sightings}": windows.labels == "",
        "with no particle seen whole": ~(windows["camera_mm_h"] > 0) & (not windows.has_gauge),
    }
    # A rate from the laws is no measurement. It serves only where there is little else.
    usable, from_laws = ~np.any(list(reasons.values()), axis=0), windows["from_laws"] > 0
    if not windows.has_gauge and np.sum(usable & from_laws) <= usable.sum() / 2:
        reasons["without measured speeds"] = from_laws
    return _left_out(windows, reasons)


def screen_for_applying(windows: Windows, options: Options) -> Windows:
    """Keep the windows that `with_radar_rates` gave a rate."""
    unknown = np.isnan(windows["radar_mm_h"])
    reasons = {
        _NO_RADAR: np.isnan(windows["z_mm6_m3"]),
        **{name: met & unknown for name, met in not_dry_snow(windows, options).items()},
        "without a relation for their class": unknown,
    }
    return _left_out(windows, reasons)


def not_dry_snow(windows: Windows, options: Options) -> Reasons:
    """Where the echo comes from something else. Blowing snow does not count: it is below the beam.

    Where the camera cannot tell, it is raining if it was in the nearest window in which it could.
    """
    names = (NOT_SNOW[Precipitation.RAIN], NOT_SNOW[Precipitation.MIXED])
    rainy = {f"with {name}": windows[name] > 0 for name in names}
    is_rain = np.any(list(rainy.values()), axis=0)
    told = pd.Series(is_rain, windows.start_us)[is_rain | has_trusted_class(windows)]
    nearest = told.reindex(windows.start_us, method="nearest", tolerance=RAIN_LASTS_US)
    return rainy | {"next to rain": nearest.eq(True).to_numpy()} | _melting(windows, options)


def has_trusted_class(windows: Windows) -> Bools:
    """Where the camera saw falling snow, and well enough to choose a relation by."""
    marks = ("excluded", "doubtful clock", "poorly seen", *NOT_SNOW.values())
    doubts = [windows[name] > 0 for name in marks]
    return np.asarray((windows.labels != "") & ~np.any(doubts, axis=0))


def left_out_counts(windows: Windows) -> dict[str, int]:
    """The number of windows under each reason, the largest first."""
    return dict(Counter(filter(None, windows.table["left_out"])).most_common())


def account(windows: Windows) -> str:
    """One line that says what became of every window."""
    line = f"{len(windows.used)} of {len(windows)} windows of {windows.length_us // MINUTE_US} min"
    counts = ", ".join(f"{count} {reason}" for reason, count in left_out_counts(windows).items())
    return f"{line} are used" + (f" (left out: {counts})" if counts else "")


def _melting(windows: Windows, options: Options) -> Reasons:
    warm = windows["temperature_c"] > options.max_temperature + 1e-6
    return {f"melting, above {options.max_temperature:g} °C": warm}


def _left_out(windows: Windows, reasons: Reasons) -> Windows:
    first = np.select(list(reasons.values()), range(len(reasons)), -1)
    return windows.with_columns(left_out=np.array([*reasons, ""], object)[first])


def _usual(frames: Floats) -> Floats:
    """The frames that the observed windows nearby have.

    Judged against these, sparse recordings, bursts and dropped frames cost nothing.
    """
    observed = pd.Series(frames).where(frames > 0)
    nearby = observed.rolling(7, center=True, min_periods=1)
    return np.asarray(nearby.quantile(0.5, interpolation="lower"), float)
