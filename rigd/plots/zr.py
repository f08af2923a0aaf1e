"""The figure of a Z–R fit and of the checks on it, or of what saved relations give."""

from collections.abc import Iterator
from datetime import tzinfo
from functools import partial
from itertools import cycle
from string import ascii_lowercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rigd.plots.style import COLOURS, UNOBSERVED, Panel, dates, label_logarithms, label_times
from rigd.records import Floats
from rigd.times import HOUR_US, MINUTE_US, to_datetime
from rigd.weather.scattering import decibels
from rigd.zr.agreement import agreement
from rigd.zr.analysis import Result
from rigd.zr.fit import Fit
from rigd.zr.relation import PUBLISHED
from rigd.zr.relations import Relations
from rigd.zr.windows import ALL, ROW_LABELS, Windows

_COLOURS = COLOURS | {ALL: "black"}
_MARKERS = dict(zip(ROW_LABELS[:-1], cycle("o^sDv"), strict=False))
_MOST_VECTOR_POINTS = 3000  # any more make a PDF slow to open


def draw_result(result: Result) -> Figure:
    """Lettered panels, of which only those with something to show are drawn."""
    windows, relations = result.windows, result.relations
    totals = partial(_draw_accumulations, windows=windows, timezone=result.timezone)
    rows: list[tuple[float, list[Panel]]]  # each with its height in inches
    if relations is None:
        rows = [(3, [partial(_draw_rates, windows=windows, timezone=result.timezone)])]
    else:
        rows = [(4.8, [partial(_draw_fits, relations=relations)]), (3.2, [*_checks(relations)])]
    rows = [row for row in rows if row[1]] + [(2.8, [totals])]
    heights, letters = [height for height, _ in rows], iter(ascii_lowercase)
    figure = Figure((10, sum(heights)), dpi=150, layout="constrained")
    strips = figure.subfigures(len(rows), squeeze=False, height_ratios=heights)[:, 0]
    for strip, (_, panels) in zip(strips, rows, strict=True):
        for number, draw in enumerate(panels, 1):
            axes = strip.add_subplot(1, len(panels), number)
            draw(axes)
            axes.set_title(f"({next(letters)}) {axes.get_title('left')}", loc="left", fontsize=10)
            axes.grid(alpha=0.25)
    used = windows.used
    first, last = (
        to_datetime(time_us, result.timezone)
        for time_us in (used.start_us[0], used.start_us[-1] + used.length_us)
    )
    figure.suptitle(
        f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M %Z},"
        f" in windows of {windows.length_us // MINUTE_US} min"
    )
    return figure


def _checks(relations: Relations) -> Iterator[Panel]:
    windows, agreed = relations.windows, agreement(relations.windows)
    if agreed.camera_gauge_ratio > 0:
        yield partial(_draw_camera_and_gauge, windows=windows)
    if np.isfinite(agreed.radar_camera_db):
        yield partial(_draw_camera_and_radar, windows=windows)
    if np.isfinite(relations.single_mm_h).any():
        yield partial(_draw_held_out, relations=relations)


def _draw_fits(axes: Axes, relations: Relations) -> None:
    windows = relations.windows
    _scatter(axes, windows, windows.rate_mm_h, windows["radar_dbz"])
    for label in ROW_LABELS:
        if not (count := len(windows.of_class(label))):
            continue
        colour, found = _COLOURS[label], relations.fitted.get(label)
        if found:
            rates, low_z, high_z = found.band
            axes.plot(rates, decibels(found.relation.reflectivity(rates)), color=colour)
            axes.fill_between(
                rates, decibels(low_z), decibels(high_z), color=colour, alpha=0.14, linewidth=0
            )
        text = f"{label}, n = {count}\n{_formula(found) if found else 'not fitted'}"
        style = "-" if found else ""
        axes.plot([], [], color=colour, ls=style, marker=_MARKERS.get(label, ""), label=text)
    # The limits suit the points: a wide band, or a published line, may run off the panel.
    lowest_dbz, highest_dbz = windows["radar_dbz"].min(), windows["radar_dbz"].max()
    ends = np.array([windows.rate_mm_h.min() / 1.15, windows.rate_mm_h.max() * 1.15])
    for (name, relation), dashes in zip(PUBLISHED.items(), cycle(("--", ":")), strict=False):
        text = f"{name}\n$Z = {relation.b:g}\\,R^{{{relation.beta:g}}}$"
        axes.plot(ends, decibels(relation.reflectivity(ends)), dashes, c="0.45", lw=1, label=text)
    axes.set(
        xscale="log",
        xlim=ends,
        ylim=(lowest_dbz - 2, highest_dbz + 2),
        xlabel=f"{windows.reference} R (mm h⁻¹)",
        ylabel="radar Z (dBZ)",
    )
    axes.set_title("Relations, with 95% intervals", loc="left")
    label_logarithms(axes.xaxis)
    axes.legend(
        loc="upper left", bbox_to_anchor=(1, 1), fontsize=9, frameon=False, labelspacing=0.8
    )


def _formula(found: Fit) -> str:
    (b, beta), (b_low, b_high), (low, high) = found.relation, found.b_interval, found.beta_interval
    b_text, low_text, high_text = (
        f"{v:.0f}" if v >= 10 else f"{v:.2g}" for v in (b, b_low, b_high)
    )
    return (
        f"$Z = {b_text}\\,R^{{{beta:.2f}}}$"
        + ", in doubt" * bool(found.doubt)
        + f"\nB {low_text}–{high_text}, β "
        + (f"{low:.2f}–{high:.2f}" if found.basis != "fixed" else "fixed")
    )


def _draw_camera_and_gauge(axes: Axes, windows: Windows) -> None:
    agreed, weighed = agreement(windows), windows.where(windows["camera_mm_h"] > 0)
    rates = weighed["gauge_mm_h"], weighed["camera_mm_h"]
    _scatter(axes, weighed, *rates)
    axes.set(xscale="log", yscale="log", xlabel="gauge R (mm h⁻¹)")
    axes.set_ylabel(f"camera R{_by_laws(windows)} (mm h⁻¹)")
    _one_to_one(axes, np.min(rates) / 1.3, np.max(rates) * 1.3)
    label_logarithms(axes.xaxis)
    label_logarithms(axes.yaxis)
    title = f"Ratio {agreed.camera_gauge_ratio:.2f}, r = {agreed.camera_gauge_correlation:.2f}"
    axes.set_title(title, loc="left")


def _draw_camera_and_radar(axes: Axes, windows: Windows) -> None:
    agreed, both_dbz = agreement(windows), (windows["radar_dbz"], windows["camera_dbz"])
    _scatter(axes, windows, *both_dbz)
    axes.set(xlabel="radar Z (dBZ)", ylabel=f"camera Ze{_by_laws(windows)} (dBZ)")
    _one_to_one(axes, np.nanmin(both_dbz) - 2, np.nanmax(both_dbz) + 2)
    title = f"Z − Ze = {agreed.radar_camera_db:+.1f} dB, r = {agreed.radar_camera_correlation:.2f}"
    axes.set_title(title.replace("-", "−"), loc="left")


def _draw_held_out(axes: Axes, relations: Relations) -> None:
    tested = np.isfinite(relations.single_mm_h)
    windows = relations.windows.where(tested)
    _, hour = np.unique(windows.start_us // HOUR_US, return_inverse=True)
    measured, single, split = (
        np.bincount(hour, rate) * windows.length_us / HOUR_US
        for rate in (windows.rate_mm_h, relations.single_mm_h[tested], relations.split_mm_h[tested])
    )
    single_error, split_error = relations.errors()
    axes.plot(measured, single, "x", ms=4, c="0.45", label=f"one relation: {single_error:.0%} off")
    axes.plot(measured, split, ".", color="#882255", label=f"by type: {split_error:.0%} off")
    axes.set(xlabel=f"{windows.reference} (mm)", ylabel="radar (mm)")
    _one_to_one(axes, 0, 1.2 * np.max([measured, single, split]))
    axes.set_title("Hourly totals, held out", loc="left")
    axes.legend(loc="upper left", fontsize=8, handletextpad=0.1)


def _draw_accumulations(axes: Axes, windows: Windows, timezone: tzinfo) -> None:
    """Like with like: over the windows that every drawn instrument has.

    So an instrument that misses much of the snow is not drawn, as it would cut the others short.
    """
    lines = {
        "radar": ("radar", "#882255", "-"),
        "radar_single": ("radar, by one relation", "0.45", ":"),
        "gauge": ("gauge", "black", "-"),
        "camera": (f"camera{_by_laws(windows.used)}", "#009e73", "--"),
    }
    amounts_mm = {name: windows.amounts_mm(name) for name in lines}
    if np.array_equal(amounts_mm["radar"], amounts_mm["radar_single"], equal_nan=True):
        del lines["radar_single"]
    snowy = windows.used.where(windows.used["z_mm6_m3"] > 0)
    drawn = [
        name
        for name in lines
        if np.isfinite(snowy.amounts_mm(name)).sum() >= 0.9 * len(snowy)
        and np.isfinite(amounts_mm[name]).any()
    ]
    shared = np.all([np.isfinite(amounts_mm[name]) for name in drawn], axis=0)
    edges_us = np.append(windows.start_us, windows.start_us[-1] + windows.length_us)
    for name in drawn:
        text, colour, style = lines[name]
        total_mm = np.r_[0, np.cumsum(np.where(shared, amounts_mm[name], 0))]
        axes.plot(
            dates(edges_us), total_mm, style, c=colour, label=f"{text}: {total_mm[-1]:.1f} mm"
        )
    axes.set(xlim=dates(edges_us[[0, -1]]), ylim=(0, None), ylabel="water (mm)")
    axes.set_title("Accumulation of dry snow, over the time that all have", loc="left")
    axes.legend(loc="upper left", fontsize=9)
    label_times(axes, edges_us, timezone)


def _draw_rates(axes: Axes, windows: Windows, timezone: tzinfo) -> None:
    edges_us = np.append(windows.start_us, windows.start_us[-1] + windows.length_us)
    times, style = dates(edges_us).repeat(2)[1:-1], {"linewidth": 0, "rasterized": True}
    for label in ROW_LABELS:
        if (own := (windows.table["relation"] == label).to_numpy()).any():
            rate = np.where(own, windows["radar_mm_h"], 0).repeat(2)
            text, colour = ("untyped", "0.4") if label == ALL else (label, _COLOURS[label])
            axes.fill_between(times, rate, color=colour, label=text, **style)  # type: ignore[arg-type]
    if (unknown := np.isnan(windows["radar_mm_h"])).any():
        whole_height = axes.get_xaxis_transform()
        axes.fill_between(
            times,
            unknown.repeat(2),
            color=UNOBSERVED,
            label="left out",
            transform=whole_height,
            lw=0,
        )
    axes.set(xlim=times[[0, -1]], ylim=(0, None), ylabel="radar R (mm h⁻¹)")
    axes.set_title("Rate, by the relation used", loc="left")
    if axes.collections:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=6, fontsize=9, frameon=False)
    label_times(axes, edges_us, timezone)


def _scatter(axes: Axes, windows: Windows, x: Floats, y: Floats) -> None:
    opacity = float(np.clip(12 / np.sqrt(len(windows)), 0.1, 0.7))
    for label, marker in _MARKERS.items():
        own = windows.labels == label
        points = axes.scatter(x[own], y[own], 14, _COLOURS[label], marker=marker, linewidths=0)
        points.set(alpha=opacity, rasterized=len(windows) > _MOST_VECTOR_POINTS)


def _one_to_one(axes: Axes, low: float, high: float) -> None:
    axes.plot([low, high], [low, high], color="black", lw=0.8)
    axes.set(xlim=(low, high), ylim=(low, high))


def _by_laws(windows: Windows) -> str:
    return ", by the laws" * bool(windows["from_laws"].mean() > 0.5)
