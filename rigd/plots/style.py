"""What rigd's figures have in common."""

from collections.abc import Callable
from datetime import tzinfo

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from rigd.classes import CLASSES, UNCLASSIFIED
from rigd.records import Floats, Integers
from rigd.times import to_datetime
from rigd.weather.precipitation import MIXED

COLOURS = {row.label: row.colour for row in CLASSES} | {UNCLASSIFIED: "#999999", MIXED: "#cc79a7"}
UNOBSERVED = "#f3e6b3"

Panel = Callable[[Axes], None]  # draws one plot on the axes that it is given


def dates(times_us: Integers) -> Floats:
    """Times as Matplotlib's date numbers."""
    return np.asarray(date2num(times_us.astype("datetime64[us]")))  # type: ignore[no-untyped-call]


def label_times(axes: Axes, edges_us: Integers, timezone: tzinfo) -> None:
    """Ticks that say the day where it changes, over a label with the first date and the zone."""
    locator = AutoDateLocator(timezone, minticks=4, maxticks=10)  # type: ignore[no-untyped-call]
    formatter = ConciseDateFormatter(  # type: ignore[no-untyped-call]
        locator,
        timezone,
        formats=["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"],
        zero_formats=["%Y", "%b %Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"],
        show_offset=False,
    )
    axes.xaxis.set(major_locator=locator, major_formatter=formatter)
    if edges_us[-1] - edges_us[0] < 5_000_000:  # ticks within a second would all read the same
        formatter.formats[-1] = formatter.zero_formats[-1] = "%H:%M:%S.%f"
    first = to_datetime(int(edges_us[0]), timezone)
    axes.set_xlabel(f"time ({first:%Z}), from {first.day} {first:%b %Y}")


def label_logarithms(axis: Axis) -> None:
    """Plain numbers on a logarithmic axis: as many in a decade as there is room for."""
    low, high = axis.get_view_interval()
    marks = (1, 1.5, 2, 3, 5, 7) if high < 8 * low else (1, 2, 5) if high < 300 * low else (1,)
    axis.set(
        major_locator=LogLocator(subs=marks),
        major_formatter=StrMethodFormatter("{x:g}"),
        minor_formatter=NullFormatter(),
    )
