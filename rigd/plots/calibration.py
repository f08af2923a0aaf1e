"""The picture of a calibration: the error in size by diameter, and by focus."""

import numpy as np
from matplotlib.figure import Figure

from rigd.calibration.scale import Calibration


def draw_calibration(calibration: Calibration) -> Figure:
    figure = Figure(figsize=(12, 4.2), dpi=130, layout="constrained")
    by_size, by_focus, focus = figure.subplots(1, 3)
    by_focus.sharey(by_size)
    focus.sharex(by_focus)
    bins = np.histogram_bin_edges(calibration.blur_px, 25).tolist()
    for index, size in enumerate(calibration.by_size()):
        chosen, colour = calibration.bead_mm == size.bead_mm, f"C{index}"
        blur_px, errors = calibration.blur_px[chosen], calibration.error_percent[chosen]
        by_size.errorbar(
            size.bead_mm, size.error_percent, size.scatter_percent, fmt="o", color=colour, capsize=4
        )
        by_focus.scatter(blur_px, errors, 10, colour, alpha=0.6, linewidths=0)
        focus.hist(blur_px, bins, histtype="step", color=colour, label=f"{size.bead_mm:g} mm")
    for axes in (by_size, by_focus):
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.set_ylabel("Error in maximum dimension (%)")
    by_size.set(
        title="Size error: mean and standard deviation",
        xlabel="Bead diameter (mm)",
        xlim=(0, 1.2 * calibration.bead_mm.max()),
    )
    by_focus.set(title="Size error by focus", xlabel="Blur σ (pixels)")
    focus.set(title="Spread of focus", xlabel="Blur σ (pixels)", ylabel="Sightings")
    focus.legend()
    figure.suptitle(
        f"A pixel is {calibration.pixel_mm:.4g} mm ± {calibration.standard_error_percent:.2f}%,"
        f" from {len(calibration.bead_mm)} sightings of beads"
    )
    return figure
