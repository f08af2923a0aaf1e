"""One picture of an event or a day. Without pyplot, so any thread may draw one."""

from collections.abc import Iterator
from datetime import UTC, tzinfo
from functools import partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from rigd.classes import LABELS
from rigd.errors import RigdError
from rigd.plots import panels
from rigd.plots.style import Panel, label_times
from rigd.products.sample import Sample, read_sample
from rigd.products.timeline import Timeline, read_timeline
from rigd.settings import Settings
from rigd.store.coverage import recorded_span
from rigd.store.database import Database
from rigd.times import ALL_TIME, DAY_US, Span, to_datetime
from rigd.weather.shares import share_by_number

_BLANK_US = 7 * DAY_US  # the most unobserved time that is drawn at either end
_WIDTH_IN, _LEFT_IN, _TOP_IN = 11, 1.0, 0.75
_GAP_IN = 0.13  # between panels that share the time axis
_AXIS_IN = 0.55  # for the labels under an axis
_PLOT_IN = 2.0


def draw_report(
    database: Database, settings: Settings, span: Span = ALL_TIME, timezone: tzinfo = UTC
) -> Figure:
    span = _closed(database, span)
    timeline = read_timeline(database, settings, span)
    sample = read_sample(database, settings, span)
    strips = list(_over_time(timeline, settings))
    plots, sheets = list(_by_size(timeline, sample, settings)), list(_contact_sheets(sample))
    # Placed by hand, in inches from the top: automatic layout would draw everything twice.
    strips_end_in = _TOP_IN + sum(height + _GAP_IN for height, _ in strips) + _AXIS_IN
    lower_in = (_PLOT_IN + _AXIS_IN) * max(len(plots), (len(sheets) + 1) // 2)
    figure = Figure((_WIDTH_IN, strips_end_in + lower_in + 0.2), dpi=100)

    def place(left: float, top: float, width: float, height: float) -> Axes:
        box = Bbox.from_bounds(left, figure.get_figheight() - top - height, width, height)
        return figure.add_axes(box.transformed(figure.dpi_scale_trans - figure.transFigure).bounds)

    top_in = _TOP_IN
    for height_in, draw in strips:
        draw(axes := place(_LEFT_IN, top_in, _WIDTH_IN - _LEFT_IN - 1.1, height_in))
        top_in += height_in + _GAP_IN
    label_times(axes, timeline.edges_us, timezone)
    ticks = [tick for tick in axes.get_xticks() if axes.viewLim.containsx(tick)]
    for above in figure.axes[:-1]:
        above.set_xticks(ticks, [])
    for number, draw in enumerate(plots):
        draw(place(_LEFT_IN, strips_end_in + 0.2 + number * (_PLOT_IN + _AXIS_IN), 3.6, _PLOT_IN))
    left_in, each_in = (5.0 if plots else _LEFT_IN), lower_in / max(len(sheets), 1)
    for number, draw in enumerate(sheets):
        top_in = strips_end_in + 0.2 + number * each_in
        draw(place(left_in, top_in, _WIDTH_IN - left_in - 0.3, each_in - 0.28))

    since, until = (to_datetime(time_us, timezone) for time_us in span)
    title = f"{since:%Y-%m-%d %H:%M:%S} to {until:%Y-%m-%d %H:%M:%S} {until:%Z}"
    corner = _LEFT_IN / _WIDTH_IN, 1 - 0.3 / figure.get_figheight()
    figure.text(*corner, title, fontsize="large", fontweight="bold")
    return figure


def _over_time(timeline: Timeline, settings: Settings) -> Iterator[tuple[float, Panel]]:
    """The panels that share the time axis and have something to show, each with its height."""
    yield 1.3, partial(panels.draw_counts, timeline=timeline)
    if np.isfinite(share_by_number(timeline.particles)).any():
        yield 0.6, partial(panels.draw_share, timeline=timeline)
    if np.nansum(timeline.rate_mm_h) > 0:
        frequency_ghz = settings.radar.frequency_ghz
        yield 1.1, partial(panels.draw_rate, timeline=timeline)
        yield 0.9, partial(panels.draw_reflectivity, timeline=timeline, frequency_ghz=frequency_ghz)
        yield 1.4, partial(panels.draw_sizes_over_time, timeline=timeline)


def _by_size(timeline: Timeline, sample: Sample, settings: Settings) -> Iterator[Panel]:
    if np.nansum(timeline.mean_density_m3_mm) > 0:
        yield partial(panels.draw_mean_sizes, timeline=timeline)
    particles = sample.particles
    if (panels.has_speed(particles) & np.isin(particles["label"], LABELS)).any():
        yield partial(panels.draw_speeds, particles=particles, timeline=timeline, settings=settings)


def _contact_sheets(sample: Sample) -> Iterator[Panel]:
    """One for each class that has more than a stray crop, all to one scale."""
    pixel_mm = max((crop.pixel_mm for crops in sample.crops.values() for crop in crops), default=1)
    counts = [len(sample.crops.get(kind, [])) for kind in range(len(LABELS))]
    for kind, label in enumerate(LABELS):
        if counts[kind] > max(counts) / 20:
            crops = sample.crops[kind]
            yield partial(panels.draw_crops, label=label, crops=crops, pixel_mm=pixel_mm)


def write_report(
    database: Database,
    settings: Settings,
    target: Path | BinaryIO,
    span: Span = ALL_TIME,
    timezone: tzinfo = UTC,
) -> None:
    """In the format that a path's suffix names; to an open file, as PNG."""
    draw_report(database, settings, span, timezone).savefig(target)


def _closed(database: Database, span: Span) -> Span:
    """With the first or last frame in place of an end that is open, or far beyond them."""
    with database.read() as connection:
        recorded = recorded_span(connection, span)
    if recorded is None:
        raise RigdError(f"{database.path} has no frames in that time: choose another")
    return Span(
        span.since_us if recorded.since_us - span.since_us < _BLANK_US else recorded.since_us,
        span.until_us if span.until_us - recorded.until_us < _BLANK_US else recorded.until_us,
    )
