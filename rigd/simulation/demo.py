"""What `rigd demo` shows: twelve minutes of snow that turns to graupel, all observed."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from rigd.classes import GRAUPEL, SNOWFLAKE
from rigd.records import Frame
from rigd.simulation.storm import Storm, render
from rigd.times import DAY_US, MINUTE_US, Span, format_time

# A tall, narrow view follows each particle with few pixels, and so is quick to render.
CAMERA = Storm(width=512, height=1600, fps=20, start_us=Storm().start_us + DAY_US)
FRAMES_A_MINUTE = round(60 * CAMERA.fps)

# By minute.
PARTICLES_PER_FRAME = (0.3, 0.5, 0.8, 1.1, 0.9, 0.7, 0.6, 0.6, 0.8, 0.6, 0.4, 0.2)
GRAUPEL_SHARES = (0, 0, 0, 0, 0, 0.1, 0.5, 0.9, 1, 1, 1, 1)
FRAMES = FRAMES_A_MINUTE * len(GRAUPEL_SHARES)
SPAN = Span(CAMERA.start_us, CAMERA.start_us + len(GRAUPEL_SHARES) * MINUTE_US)

# The radar follows Z = B R^β. The values are made up.
B, BETA = {SNOWFLAKE: 400, GRAUPEL: 100}, 1.5


@dataclass
class Demo:
    """The frames, and the truth about those rendered so far. Counters go by label."""

    particles: Counter[str] = field(default_factory=Counter)
    water_mm: dict[str, float] = field(default_factory=lambda: dict.fromkeys(B, 0.0))
    dbz: list[float] = field(default_factory=list)  # by minute

    def frames(self) -> Iterator[Frame]:
        weather = zip(PARTICLES_PER_FRAME, GRAUPEL_SHARES, strict=True)
        for minute, (particles, share) in enumerate(weather):
            start_us = CAMERA.start_us + minute * MINUTE_US
            storm = replace(CAMERA, spell=minute, start_us=start_us)
            yield from self._minute(
                replace(storm, particles_per_frame=particles, graupel_share=share)
            )

    def _minute(self, storm: Storm) -> Iterator[Frame]:
        labels, rates_mm_h = {}, dict.fromkeys(B, 0.0)
        for frame, truths in render(storm, FRAMES_A_MINUTE):
            for truth in truths:
                if truth.centre_in_frame:
                    labels[truth.particle] = truth.label
                    rates_mm_h[truth.label] += truth.rate_mm_h / FRAMES_A_MINUTE
            yield frame
        self.particles.update(labels.values())
        for label, rate_mm_h in rates_mm_h.items():
            self.water_mm[label] += rate_mm_h / 60
        b = np.average([B[label] for label in rates_mm_h], weights=list(rates_mm_h.values()))
        self.dbz.append(10 * np.log10(b * sum(rates_mm_h.values()) ** BETA))

    def write_radar(self, path: Path) -> None:
        """Stamped at each minute's end."""
        rows = (
            f"{format_time(CAMERA.start_us + minute * MINUTE_US)},{dbz:.2f}\n"
            for minute, dbz in enumerate(self.dbz, 1)
        )
        path.write_text("".join(["time,dbz\n", *rows]))
