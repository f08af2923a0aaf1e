"""The picture of a Z–R fit, and of what splitting by type is worth."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from rigd.classes import GRAUPEL, SNOWFLAKE
from rigd.instruments.readings import HOUR_US
from rigd.plots.panels import COLOURS
from rigd.times import MINUTE_US, to_datetime
from rigd.weather.precipitation import MIXED
from rigd.weather.scattering import decibels
from rigd.zr.fit import PUBLISHED
from rigd.zr.relations import ALL, Relations

_STYLES = {
    SNOWFLAKE: (COLOURS[SNOWFLAKE], "o"),
    GRAUPEL: (COLOURS[GRAUPEL], "^"),
    MIXED: ("#009e73", "s"),
    ALL: ("black", ""),
}


def draw_relations(relations: Relations) -> Figure:
    windows = relations.windows
    figure = Figure(figsize=(11, 5.5), dpi=130, layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(3, 2))
    _draw_fits(left, relations)
    _draw_totals(right, relations)
    first, last = map(to_datetime, (windows.start_us[0], windows.start_us[-1] + windows.length_us))
    figure.suptitle(
        f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC,"
        f" in windows of {windows.length_us // MINUTE_US} min"
    )
    return figure


def _draw_fits(axes: Axes, relations: Relations) -> None:
    windows = relations.windows
    for label, (colour, marker) in _STYLES.items():
        pairs = windows.pairs.where((windows.labels == label) | (label == ALL))
        if not len(pairs):
            continue
        if marker:
            opacity = float(np.clip(12 / np.sqrt(len(windows.pairs)), 0.1, 0.7))
            axes.scatter(
                pairs.rate_mm_h,
                decibels(pairs.z),
                14,
                colour,
                marker=marker,
                alpha=opacity,
                linewidths=0,
            )
        legend = "not fitted"
        if found := relations.fitted.get(label):
            ends = np.array([pairs.rate_mm_h.min(), pairs.rate_mm_h.max()])
            axes.plot(ends, decibels(found.relation.reflectivity(ends)), color=colour)
            low, high = found.beta_interval
            legend = f"$Z = {found.relation.b:.0f}\\,R^{{{found.relation.beta:.2f}}}$"
            legend += f", β {low:.2f}–{high:.2f}" if low < high else ""
        axes.plot([], [], color=colour, marker=marker, label=f"{label}: {legend}, n = {len(pairs)}")
    ends = np.array([windows.pairs.rate_mm_h.min(), windows.pairs.rate_mm_h.max()])
    for (name, relation), dashes in zip(PUBLISHED.items(), ("--", ":"), strict=True):
        axes.plot(
            ends, decibels(relation.reflectivity(ends)), dashes, color="0.5", lw=1, label=name
        )
    axes.set(xscale="log", xlabel="Gauge R (mm/h)", ylabel="Radar Z (dBZ)", title="Relations")
    axes.xaxis.set(
        major_locator=LogLocator(subs=(1, 2, 5)),
        major_formatter=StrMethodFormatter("{x:g}"),
        minor_formatter=NullFormatter(),
    )
    axes.grid(alpha=0.25)
    axes.legend(loc="upper left", fontsize=9)


def _draw_totals(axes: Axes, relations: Relations) -> None:
    axes.set(xlabel="Gauge (mm)", ylabel="From radar (mm)", title="Hourly totals, held out")
    tested = np.isfinite(relations.single_mm_h)
    if not tested.any():
        axes.text(0.5, 0.5, "Too little data to hold any out", ha="center")
        return
    windows = relations.windows.where(tested)
    _, hour = np.unique(windows.hour, return_inverse=True)
    measured, single, split = (
        np.bincount(hour, rate) * windows.length_us / HOUR_US
        for rate in (
            windows.pairs.rate_mm_h,
            relations.single_mm_h[tested],
            relations.split_mm_h[tested],
        )
    )
    single_error, split_error = relations.errors()
    axes.plot(measured, single, "x", color="0.45", label=f"one relation: {single_error:.0%} off")
    axes.plot(
        measured, split, ".", color="#882255", label=f"one for each type: {split_error:.0%} off"
    )
    top = 1.15 * np.max([measured, single, split])
    axes.axline((0, 0), slope=1, color="black", lw=0.8)
    axes.set(xlim=(0, top), ylim=(0, top))
    axes.grid(alpha=0.25)
    axes.legend(loc="upper left", fontsize=9)
