"""The plots of a report, each drawn on axes that it is given."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FormatStrFormatter, MaxNLocator, NullLocator

from rigd.classes import COUNTED_AS, GRAUPEL
from rigd.plots.contact_sheet import contact_sheet
from rigd.plots.style import COLOURS, UNOBSERVED, dates
from rigd.products.particles import Table
from rigd.products.timeline import Timeline
from rigd.records import Bools, Floats
from rigd.settings import Settings
from rigd.store.labelled import StoredCrop
from rigd.times import MINUTE_US, SECOND_US
from rigd.weather.laws import speed_m_s
from rigd.weather.shares import share_by_number
from rigd.weather.tallies import SIZE_EDGES_MM

_SCALE_BAR_PX = 50
_BAND_DEPTH = 0.1  # of a panel: the band that shows how much of a step was not observed


def draw_counts(axes: Axes, timeline: Timeline) -> None:
    """Stacked counts, under a band that is as deep as the share of each step not observed."""
    times, missed = _time_axis(axes, timeline), 1 - timeline.observed_share
    _shade(axes, times, _BAND_DEPTH * missed)
    highest = _stack(axes, times, timeline.particles)
    axes.set(ylim=(0, 1.15 * max(highest, 1)), ylabel=f"particles\nin {_step(timeline)}")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    keys: list[Artist] = [
        Patch(color=COLOURS[label], label=f"{label} {total:,.0f}")
        for label, total in zip(COUNTED_AS, timeline.particles.sum(axis=0), strict=True)
        if round(total)
    ]
    if not keys:
        axes.text(0.5, 0.5, "nothing fell", color="grey", ha="center", transform=axes.transAxes)
    if missed.max() > 0.01:
        text = f"not observed; {100 * timeline.observed_share.mean():.3g}% observed"
        keys.append(Patch(color=UNOBSERVED, label=text))
    if keys:
        axes.legend(handles=keys, loc=(0, 1.01), ncols=len(keys), frameon=False)


def draw_share(axes: Axes, timeline: Timeline) -> None:
    middles = _middles(_time_axis(axes, timeline))
    axes.plot(middles, 100 * share_by_number(timeline.particles), ".", color=COLOURS[GRAUPEL], ms=4)
    axes.set(ylim=(-12, 112), yticks=[0, 50, 100], ylabel="graupel\n(%)")


def draw_rate(axes: Axes, timeline: Timeline) -> None:
    """Stacked by class, and pale where the laws stand in for measured speeds."""
    times, rates = _time_axis(axes, timeline), np.nan_to_num(timeline.rate_mm_h)
    assumed = timeline.from_laws[:, None]
    highest = max(_stack(axes, times, rates * ~assumed), _stack(axes, times, rates * assumed, 0.4))
    axes.set(ylim=(0, 1.1 * highest), ylabel="rate R\n(mm h⁻¹)")
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], prune="upper"))
    if assumed.any():
        axes.text(0.995, 0.95, "pale: by the laws", ha="right", va="top", **_remark(axes))


def draw_reflectivity(axes: Axes, timeline: Timeline, frequency_ghz: float | None) -> None:
    middles = _middles(_time_axis(axes, timeline))
    axes.plot(middles, timeline.ze_dbz, color="0.75", linewidth=0.7)
    for chosen, colour in ((timeline.from_laws, "0.6"), (~timeline.from_laws, "black")):
        axes.plot(middles[chosen], timeline.ze_dbz[chosen], ".", color=colour, ms=3)
    axes.set_ylabel("Ze\n(dBZ)")
    axes.margins(y=0.15)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    scattering = f"at {frequency_ghz:g} GHz" if frequency_ghz else "Rayleigh"
    axes.text(0.995, 0.05, scattering, ha="right", va="bottom", **_remark(axes))


def draw_sizes_over_time(axes: Axes, timeline: Timeline) -> None:
    times = _time_axis(axes, timeline)
    density = np.ma.masked_less_equal(np.nan_to_num(timeline.density_m3_mm), 0)
    top = 10 ** np.ceil(np.log10(density.max()))
    bottom = np.clip(10 ** np.floor(np.log10(density.min())), top / 10_000, top / 10)
    axes.set(ylim=(0, _largest_mm(timeline)), ylabel="size D\n(mm)")
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    colours = {"norm": LogNorm(bottom, top), "cmap": colormaps["viridis"]}
    mesh = axes.pcolormesh(times, SIZE_EDGES_MM, density.T, rasterized=True, **colours)  # type: ignore[arg-type]
    key = axes.inset_axes((1.012, 0, 0.015, 1))
    axes.figure.colorbar(mesh, key, label="N(D) (m⁻³ mm⁻¹)", format=FormatStrFormatter("%g"))
    key.yaxis.set_minor_locator(NullLocator())


def draw_mean_sizes(axes: Axes, timeline: Timeline) -> None:
    """N(D) over the whole span. Its logarithm is drawn, as a log axis is slow to label."""
    for label, density in zip(COUNTED_AS, timeline.mean_density_m3_mm, strict=True):
        logarithm = np.log10(np.where(density > 0, density, np.nan))
        axes.stairs(logarithm, SIZE_EDGES_MM, baseline=None, color=COLOURS[label], linewidth=1.5)
    axes.set(xlim=(0, _largest_mm(timeline)), xlabel="size D (mm)", ylabel="mean N(D) (m⁻³ mm⁻¹)")
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    low, high = axes.get_ylim()
    powers = np.arange(max(np.floor(low), np.ceil(high) - 6), np.ceil(high) + 1)
    axes.set_yticks(powers, [f"{10**power:g}" for power in powers])
    axes.set_ylim(powers[0], powers[-1])


def has_speed(particles: Table) -> Bools:
    return np.asarray(np.isfinite(particles["fall_speed_m_s"] * particles["max_dimension_mm"]))


def draw_speeds(axes: Axes, particles: Table, timeline: Timeline, settings: Settings) -> None:
    """Single particles, with each class's fitted v(D), and dashed the law of its settings."""
    timed = has_speed(particles)
    dot, keys = 3 if timed.sum() > 1000 else 6, []
    for label, law in settings.laws.items():
        if not (own := timed & (particles["label"] == label)).any():
            continue
        size_mm, colour = particles["max_dimension_mm"][own], COLOURS[label]
        axes.plot(
            size_mm, particles["fall_speed_m_s"][own], ".", c=colour, ms=dot, alpha=0.3, mew=0
        )
        sizes_mm = np.linspace(*np.percentile(size_mm, [0.5, 99.5]))
        axes.plot(sizes_mm, speed_m_s(sizes_mm, law), "k--", linewidth=0.9, zorder=4)
        if label in timeline.speed_laws:
            c, d = timeline.speed_laws[label]
            text = f"{label}: ${c:.2f}\\,D^{{{d:.2f}}}$"
            keys += axes.plot(sizes_mm, c * sizes_mm**d, c=colour, lw=2, zorder=3, label=text)
    keys.append(Line2D([], [], color="black", ls="--", lw=0.9, label="assumed laws"))
    # A few wild values must not squeeze the rest; the room above is the legend's.
    top = np.percentile(particles["fall_speed_m_s"][timed], 99.5) * (1.1 + 0.14 * len(keys))
    right = 1.15 * np.percentile(particles["max_dimension_mm"][timed], 99.8)
    axes.set(xlim=(0, right), ylim=(0, max(top, 0.5)))
    axes.set(xlabel="size D (mm)", ylabel="fall speed v (m s⁻¹)")
    axes.locator_params(nbins=5, steps=[1, 2, 5, 10])
    axes.legend(handles=keys, loc="upper right", frameon=False, fontsize=9, labelspacing=0.2)


def draw_crops(axes: Axes, label: str, crops: list[StoredCrop], pixel_mm: float) -> None:
    box = axes.get_window_extent()
    height, width = round(box.height), round(box.width)
    axes.set_axis_off()
    sheet = contact_sheet(crops, (height, width), pixel_mm)
    axes.imshow(sheet, "gray", vmin=0, vmax=max(int(sheet.max()), 1), interpolation="none")
    axes.text(0, -8, label, color=COLOURS[label], va="center")
    axes.hlines(-8, width - _SCALE_BAR_PX - 0.5, width - 0.5, "k", linewidth=3, clip_on=False)
    axes.text(
        width - _SCALE_BAR_PX - 6, -8, f"{_SCALE_BAR_PX * pixel_mm:.3g} mm", ha="right", va="center"
    )
    filled = np.flatnonzero(sheet.any(axis=1)).max(initial=0) + 1  # few crops leave no black slab
    axes.set(xlim=(-0.5, width - 0.5), ylim=(filled - 0.5, -0.5), anchor="N")


def _time_axis(axes: Axes, timeline: Timeline) -> Floats:
    """Set the limits and shade the steps that were not observed at all. Gives the steps' edges."""
    times = dates(timeline.edges_us)
    axes.set_xlim(times[0], times[-1])
    _shade(axes, times, 1.0 * (timeline.observed_share == 0))
    return times


def _middles(times: Floats) -> Floats:
    return (times[:-1] + times[1:]) / 2


def _stack(axes: Axes, times: Floats, amounts: Floats, opacity: float = 1) -> float:
    """Fill [step, class] in the classes' colours. Gives the greatest height."""
    below = np.zeros(len(amounts))
    for label, amount in zip(COUNTED_AS, amounts.T, strict=True):
        if amount.any():
            _fill_steps(axes, times, below, below + amount, color=COLOURS[label], alpha=opacity)
            below = below + amount
    return float(below.max())


def _shade(axes: Axes, times: Floats, depth: Floats) -> None:
    """Hang a band from the top, `depth` being a share of the panel's height."""
    if depth.any():
        full, transform = np.ones(len(depth)), axes.get_xaxis_transform()
        _fill_steps(axes, times, full - depth, full, color=UNOBSERVED, transform=transform)


def _fill_steps(axes: Axes, times: Floats, low: Floats, high: Floats, **style: Any) -> None:
    axes.fill_between(times.repeat(2)[1:-1], low.repeat(2), high.repeat(2), linewidth=0, **style)


def _remark(axes: Axes) -> dict[str, Any]:
    backing = {"color": "white", "alpha": 0.7, "pad": 1, "linewidth": 0}
    return {"transform": axes.transAxes, "fontsize": 8, "color": "0.35", "bbox": backing}


def _largest_mm(timeline: Timeline) -> float:
    seen = np.nan_to_num(timeline.mean_density_m3_mm).any(axis=0)
    return float(SIZE_EDGES_MM[1:][seen].max(initial=5))


def _step(timeline: Timeline) -> str:
    if timeline.step_us < MINUTE_US:
        return f"{timeline.step_us / SECOND_US:g} s"
    minutes = timeline.step_us // MINUTE_US
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h"
