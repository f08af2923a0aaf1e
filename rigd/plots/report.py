"""One picture of an event or a day. Without pyplot, so any thread may draw one."""

from datetime import UTC, tzinfo
from pathlib import Path
from typing import BinaryIO

from matplotlib.figure import Figure

from rigd.classes import LABELS
from rigd.errors import RigdError
from rigd.plots import panels
from rigd.products.sample import read_sample
from rigd.products.timeline import read_timeline
from rigd.settings import Settings
from rigd.store.coverage import recorded_span
from rigd.store.database import Database
from rigd.times import ALL_TIME, MINUTE_US, Span, to_datetime

SUFFIXES = (".png", ".pdf", ".svg")
_BLANK_US = 7 * 1440 * MINUTE_US  # the most unobserved time that is drawn at either end


def draw_report(
    database: Database, settings: Settings, span: Span = ALL_TIME, timezone: tzinfo = UTC
) -> Figure:
    span = _closed(database, span)
    timeline, sample = read_timeline(database, span), read_sample(database, settings, span)
    # Placed by hand: automatic layout would draw everything twice.
    figure = Figure((11, 10), dpi=100)
    since, until = (to_datetime(time_us, timezone) for time_us in span)
    title = f"{since:%Y-%m-%d %H:%M:%S} to {until:%Y-%m-%d %H:%M:%S} {until:%Z}"
    figure.text(0.08, 0.97, title, fontsize="large", fontweight="bold")
    counts = figure.add_axes((0.08, 0.775, 0.82, 0.15))
    share = figure.add_axes((0.08, 0.695, 0.82, 0.065))
    sizes = figure.add_axes((0.08, 0.53, 0.82, 0.15))
    panels.draw_counts(counts, timeline)
    panels.draw_share(share, timeline)
    mesh = panels.draw_sizes_over_time(sizes, timeline)
    panels.label_colours(figure.add_axes((0.91, 0.53, 0.012, 0.15)), mesh)
    panels.label_times(sizes, timezone)
    panels.draw_mean_sizes(figure.add_axes((0.08, 0.3, 0.3, 0.18)), timeline)
    panels.draw_speeds(figure.add_axes((0.08, 0.055, 0.3, 0.18)), sample.particles, settings)
    pixel_mm = max((crop.pixel_mm for crops in sample.crops.values() for crop in crops), default=1)
    for kind, place in enumerate([(0.42, 0.22, 0.55, 0.25), (0.42, 0.02, 0.55, 0.165)]):
        panels.draw_crops(
            figure.add_axes(place), LABELS[kind], sample.crops.get(kind, []), pixel_mm
        )
    return figure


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
