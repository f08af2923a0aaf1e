"""How well the camera agrees with the gauge and with the radar: a check on all three."""

from typing import NamedTuple

import numpy as np

from rigd.zr.slope import correlation
from rigd.zr.windows import Windows


class Agreement(NamedTuple):
    """Over the windows of a fit. The names are those of the columns; NaN is not known."""

    camera_mm: float
    camera_gauge_ratio: float  # of their totals
    camera_gauge_correlation: float  # of the logarithms of their rates
    radar_camera_db: float  # the radar's Z less the camera's Ze, in the median
    radar_camera_correlation: float
    from_laws_share: float  # of the windows, whose camera values rest on the laws


def agreement(windows: Windows) -> Agreement:
    if not len(windows):
        return Agreement(0, *[np.nan] * 5)
    camera_mm, gauge_mm = (np.sum(windows.amounts_mm(name)) for name in ("camera", "gauge"))
    return Agreement(
        float(camera_mm),
        float(camera_mm / gauge_mm),
        correlation(windows["camera_mm_h"], windows["gauge_mm_h"]),
        float((windows.table["radar_dbz"] - windows.table["camera_dbz"]).median()),
        correlation(10 ** (windows["camera_dbz"] / 10), windows["z_mm6_m3"]),
        float(windows["from_laws"].mean()),
    )


def agreement_notes(windows: Windows) -> list[str]:
    """The same in words."""
    found, notes = agreement(windows), []
    by_laws = ", mostly by the laws for want of speeds" * (found.from_laws_share > 0.5)
    if np.isfinite(found.camera_gauge_ratio):
        notes.append(
            f"camera and gauge: {found.camera_mm:.3g} and {windows.amounts_mm('gauge').sum():.3g}"
            f" mm (ratio {found.camera_gauge_ratio:.2f},"
            f" correlation {found.camera_gauge_correlation:.2f}){by_laws}"
        )
    if np.isfinite(found.radar_camera_db):
        notes.append(
            f"camera and radar: Z is {abs(found.radar_camera_db):.1f} dB"
            f" {'above' if found.radar_camera_db > 0 else 'below'} the camera's Ze"
            f" (correlation {found.radar_camera_correlation:.2f}){by_laws}"
        )
    return notes
