"""The morning that `rigd demo` shows: snow that turns to graupel, a break, a short shower."""

import math
from collections.abc import Iterator
from dataclasses import replace

from rigd.records import Frame
from rigd.simulation.storm import Storm, Truth, render
from rigd.times import MINUTE_US

FRAMES_A_MINUTE = 12  # in one burst: whole minutes would take as long as the weather does

# By minute: particles a frame, and the share of graupel.
_WEATHER = {
    **{minute: (2 + 10 * math.sin(minute / 8), (minute / 27) ** 6) for minute in range(24)},
    **{90: (4.0, 0.9), 91: (9.0, 1.0), 92: (3.0, 1.0)},
}


def render_demo() -> Iterator[tuple[Frame, list[Truth]]]:
    calm = Storm(wind_m_s=0.3)
    for minute, (particles, graupel_share) in _WEATHER.items():
        storm = replace(
            calm,
            seed=minute,
            start_us=calm.start_us + minute * MINUTE_US,
            particles_per_frame=particles,
            graupel_share=graupel_share,
        )
        yield from render(storm, FRAMES_A_MINUTE)
