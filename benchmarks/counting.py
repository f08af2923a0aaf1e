"""Sizes, distinct counts and fall speeds on simulated storms, against their truth."""

from collections.abc import Iterator

import numpy as np

from benchmarks.figures import Figure, report
from benchmarks.material import SEED
from benchmarks.scoring import count_errors, sightings_with_truth, size_error, speed_errors
from rigd.classes import SNOW_LABELS
from rigd.simulation.storm import Sizes, Storm

STORMS = {
    "10 a frame": {},
    "10 a frame, 1.5 m/s side wind": {"wind_m_s": 1.5},
    "10 a frame, 90% graupel": {"graupel_share": 0.9},
    "20 a frame": {"particles_per_frame": 20},
    "30 a frame": {"particles_per_frame": 30},
    "50 a frame": {"particles_per_frame": 50},
    "100 a frame": {"particles_per_frame": 100},
}


def measure() -> Iterator[Figure]:
    from_1_mm = {"snowflake_sizes": Sizes(1, 12), "graupel_sizes": Sizes(1, 5, 1)}
    for light, gain in (("dim", 0.25), ("usual", 1), ("saturating", 2.5)):
        pairs, _ = sightings_with_truth(Storm(seed=SEED, gain=gain, **from_1_mm), 150)
        by_class = ", ".join(f"{label} {size_error(pairs, label):+.1%}" for label in SNOW_LABELS)
        error = size_error(pairs)
        work = f"Median size error, {light} light"
        yield Figure(work, f"{error:+.1%} ({by_class})", "within 5%", abs(error) < 0.05)
    for name, weather in STORMS.items():
        storm = Storm(seed=SEED, **weather)
        pairs, truths = sightings_with_truth(storm, round(12_000 / storm.particles_per_frame))
        errors, speeds = count_errors(pairs, truths), np.abs(speed_errors(pairs))
        counts = ", ".join(f"{label} {error:+.1%}" for label, error in errors.items())
        measured = f"{counts}; {np.mean(speeds < 0.05):.0%} of speeds within 5%"
        if storm.particles_per_frame > 10:
            yield Figure(f"Distinct counts, {name}", measured)
        else:
            met = max(*map(abs, errors.values()), np.median(speeds)) < 0.05
            yield Figure(f"Distinct counts, {name}", measured, "within 5%", met)


if __name__ == "__main__":
    report(measure())
