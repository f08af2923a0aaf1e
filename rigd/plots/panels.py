"""The plots of a report, each drawn on axes that it is given."""

from datetime import tzinfo

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.patches import Patch
from matplotlib.ticker import FormatStrFormatter, MaxNLocator, NullLocator

from rigd.classes import CLASSES, COUNTED_AS, GRAUPEL, UNCLASSIFIED
from rigd.plots.contact_sheet import contact_sheet
from rigd.products.particles import Table
from rigd.products.timeline import Timeline
from rigd.records import Floats
from rigd.settings import Settings
from rigd.store.labelled import StoredCrop
from rigd.times import MINUTE_US, SECOND_US
from rigd.weather.laws import speed_m_s
from rigd.weather.shares import graupel_share
from rigd.weather.tallies import SIZE_EDGES_MM

COLOURS = {row.label: row.colour for row in CLASSES} | {UNCLASSIFIED: "#999999"}
_UNOBSERVED = "#f3e6b3"
_SCALE_BAR_PX = 50


def draw_counts(axes: Axes, timeline: Timeline) -> None:
    """Stacked counts. A band hangs from the top, as deep as the share of a step not observed."""
    times = _time_axis(axes, timeline)
    _shade_unobserved(axes, times, 1 - timeline.observed_share)
    below = np.zeros(len(timeline.particles))
    for label, counts in zip(COUNTED_AS, timeline.particles.T, strict=True):
        _fill_steps(axes, times, below, below + counts, color=COLOURS[label])
        below = below + counts
    axes.set(ylim=(0, 1.05 * max(below.max(), 1)), ylabel=f"particles in {_step(timeline)}")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    keys = [
        Patch(color=COLOURS[label], label=f"{label} {total:,.0f}")
        for label, total in zip(COUNTED_AS, timeline.particles.sum(axis=0), strict=True)
    ]
    keys.append(Patch(color=_UNOBSERVED, label="not observed"))
    axes.legend(handles=keys, ncols=4, loc="lower left", bbox_to_anchor=(0, 0.98), frameon=False)


def draw_share(axes: Axes, timeline: Timeline) -> None:
    times = _time_axis(axes, timeline)
    _shade_unobserved(axes, times, timeline.observed_share == 0)
    middles = (times[:-1] + times[1:]) / 2
    axes.plot(middles, 100 * graupel_share(timeline.particles), ".", color=COLOURS[GRAUPEL], ms=4)
    axes.set(ylim=(-8, 108), yticks=[0, 50, 100], ylabel="graupel, %")


def draw_sizes_over_time(axes: Axes, timeline: Timeline) -> ScalarMappable:
    times = _time_axis(axes, timeline)
    _shade_unobserved(axes, times, timeline.observed_share == 0)
    density = np.ma.masked_less_equal(np.nan_to_num(timeline.density_m3_mm), 0)
    top = 10 ** np.ceil(np.log10(density.filled(0).max(initial=1)))
    norm = LogNorm(top / 10_000, top)
    axes.set(ylim=(0, _largest_mm(timeline)), ylabel="size D, mm")
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return axes.pcolormesh(
        times, SIZE_EDGES_MM, density.T, norm=norm, cmap=colormaps["viridis"], rasterized=True
    )


def draw_mean_sizes(axes: Axes, timeline: Timeline) -> None:
    """N(D) over the whole span. Its logarithm is drawn, as a log axis is slow to label."""
    for label, density in zip(COUNTED_AS, timeline.mean_density_m3_mm, strict=True):
        logarithm = np.log10(np.where(density > 0, density, np.nan))
        axes.stairs(logarithm, SIZE_EDGES_MM, baseline=None, color=COLOURS[label], linewidth=1.5)
    axes.set(xlim=(0, _largest_mm(timeline)), xlabel="size D, mm", ylabel="mean N(D), m⁻³ mm⁻¹")
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    low, high = axes.get_ylim()
    powers = np.arange(np.floor(low), np.ceil(high) + 1)
    axes.set_yticks(powers, [f"{10**power:g}" for power in powers])


def draw_speeds(axes: Axes, particles: Table, settings: Settings) -> None:
    """Only particles that were seen twice have a speed, which leaves out the fastest."""
    dot = 3 if len(particles["label"]) > 1000 else 7
    for label, law in settings.laws.items():
        chosen = particles["label"] == label
        size_mm, speed = particles["max_dimension_mm"][chosen], particles["fall_speed_m_s"][chosen]
        axes.plot(size_mm, speed, ".", color=COLOURS[label], ms=dot, alpha=0.5, mew=0)
        fitted_mm = np.linspace(*law.fitted_mm)
        axes.plot(fitted_mm, speed_m_s(fitted_mm, law), "k--", linewidth=1, scalex=False)
    axes.set(xlim=(0, None), ylim=(0, None), xlabel="size D, mm", ylabel="fall speed, m/s")
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    axes.legend(axes.lines[-1:], ["assumed laws"], loc="upper right", frameon=False)


def draw_crops(axes: Axes, label: str, crops: list[StoredCrop], pixel_mm: float) -> None:
    box = axes.get_window_extent()
    height, width = round(box.height), round(box.width)
    axes.set_axis_off()
    axes.text(0, 1.02, label, color=COLOURS[label], va="bottom", transform=axes.transAxes)
    if not crops:
        axes.text(0.5, 0.5, "no crops", color="grey", ha="center", transform=axes.transAxes)
        return
    sheet = contact_sheet(crops, (height, width), pixel_mm)
    axes.imshow(sheet, "gray", vmin=0, vmax=max(int(sheet.max()), 1), interpolation="none")
    axes.hlines(-8, width - _SCALE_BAR_PX - 0.5, width - 0.5, "k", linewidth=3, clip_on=False)
    axes.text(
        width - _SCALE_BAR_PX - 6, -8, f"{_SCALE_BAR_PX * pixel_mm:.3g} mm", ha="right", va="center"
    )
    axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))


def label_colours(axes: Axes, mesh: ScalarMappable) -> None:
    axes.figure.colorbar(mesh, axes, label="N(D), m⁻³ mm⁻¹", format=FormatStrFormatter("%g"))
    axes.yaxis.set_minor_locator(NullLocator())


def label_times(axes: Axes, timezone: tzinfo) -> None:
    locator = AutoDateLocator(timezone, minticks=3, maxticks=9)  # type: ignore[no-untyped-call]
    formatter = ConciseDateFormatter(locator, timezone, show_offset=False)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=locator, major_formatter=formatter)


def _time_axis(axes: Axes, timeline: Timeline) -> Floats:
    times: Floats = date2num(timeline.edges_us.astype("datetime64[us]"))  # type: ignore[no-untyped-call]
    axes.set(xlim=(times[0], times[-1]), xticks=[])
    return times


def _fill_steps(axes: Axes, times: Floats, low: Floats, high: Floats, **style: object) -> None:
    edges = times.repeat(2)[1:-1]
    axes.fill_between(edges, low.repeat(2), high.repeat(2), linewidth=0, **style)  # type: ignore[arg-type]


def _shade_unobserved(axes: Axes, times: Floats, share: Floats) -> None:
    full = np.ones(len(share))
    _fill_steps(
        axes, times, full - share, full, color=_UNOBSERVED, transform=axes.get_xaxis_transform()
    )


def _largest_mm(timeline: Timeline) -> float:
    seen = np.nan_to_num(timeline.mean_density_m3_mm).any(axis=0)
    return float(SIZE_EDGES_MM[1:][seen].max(initial=5))


def _step(timeline: Timeline) -> str:
    if timeline.step_us < MINUTE_US:
        return f"{timeline.step_us / SECOND_US:g} s"
    minutes = timeline.step_us // MINUTE_US
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h"
