"""Where the windows begin and end."""

import math
from collections.abc import Mapping

import numpy as np

from rigd.errors import RigdError
from rigd.instruments.gauge import resolution_mm
from rigd.instruments.readings import Readings
from rigd.records import Integers
from rigd.times import HOUR_US, MINUTE_US, SECOND_US, Span, format_time

MIN_COVER = 0.8  # of a window, by an instrument's readings
SHORTEST_MIN, LONGEST_MIN = 5, 180  # of a window that nobody chose
MIN_GAUGE_STEPS = 3
MAX_WINDOWS = 5_000_000  # nearly fifty years of five minutes


def covered_span(readings: Readings) -> Span:
    return Span(int(readings.start_us[0]), int(readings.end_us[-1]))


def shared_span(spans: Mapping[str, Span]) -> Span:
    """The time that all of these instruments have, or a refusal that shows each one's."""
    shared = Span(max(s.since_us for s in spans.values()), min(s.until_us for s in spans.values()))
    if shared.since_us >= shared.until_us:
        ranges = "; ".join(
            f"{name} {' to '.join(format_time(t // SECOND_US * SECOND_US) for t in span)}"
            for name, span in spans.items()
        )
        raise RigdError(f"the series do not overlap ({ranges}): check the files and --timezone")
    return shared


def window_edges(
    radar: Readings, gauge: Readings | None, span: Span, window_min: int | None
) -> Integers:
    """The edges of equal windows that cover the span, in microseconds.

    Unless `window_min` says otherwise, they are no shorter than either instrument's step, and
    long enough for a coarse gauge to resolve.
    """
    coarsest = gauge if gauge and gauge.step_us >= radar.step_us else radar
    step_min = max(1, round(coarsest.step_us / MINUTE_US))
    if step_min > (longest_min := window_min or LONGEST_MIN):
        raise RigdError(
            f"the {'radar' if coarsest is radar else 'gauge'} has one value in {step_min} min,"
            f" too coarse for windows of {longest_min} min:"
            f" give a finer series, or --window {step_min}"
        )
    # Windows begin on whole minutes, and where the coarsest readings' own intervals end.
    phases_min = np.round(coarsest.end_us / MINUTE_US).astype(np.int64) % step_min
    phase_us = int(np.bincount(phases_min).argmax()) * MINUTE_US

    def edges(length_min: int) -> Integers:
        length_us = int(length_min) * MINUTE_US
        first_us = span.since_us - (span.since_us - phase_us) % length_us
        if (span.until_us - first_us) // length_us > MAX_WINDOWS:
            raise RigdError(f"that is over {MAX_WINDOWS:,} windows: give --since and --until")
        return np.arange(first_us, span.until_us + length_us, length_us)

    if window_min:
        return edges(window_min)
    needed_mm = MIN_GAUGE_STEPS * resolution_mm(gauge) if gauge else 0
    for wanted_min in (SHORTEST_MIN, 10, 15, 20, 30, 60):
        edges_us = edges(math.ceil(wanted_min / step_min) * step_min)
        if not gauge or _usual_wet_mm(gauge, edges_us) >= needed_mm - 1e-6:
            break
    return edges_us


def _usual_wet_mm(gauge: Readings, edges_us: Integers) -> float:
    amounts_mm = gauge.means(edges_us, MIN_COVER) * np.diff(edges_us) / HOUR_US
    wet_mm = amounts_mm[amounts_mm > 1e-6]
    return float(np.median(wet_mm)) if len(wet_mm) else np.inf
