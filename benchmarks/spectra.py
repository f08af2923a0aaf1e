"""N(D) and concentration through the real pipeline, against the simulator's truth."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.figures import Figure, report
from rigd.api import Rig
from rigd.classifier.model import load_model
from rigd.pipeline.claim import new_run
from rigd.pipeline.steps import Pipeline
from rigd.settings import Settings
from rigd.simulation.storm import Sizes, Storm, render
from rigd.store.database import Database
from rigd.store.writer import Writer

TOLERANCE = 0.05
USUAL_MM, LARGE_MM = (0, 2, 3, 4, 6, 13), (0, 11, 15, 26)
GIANTS = Storm(seed=203, graupel_share=0, snowflake_sizes=Sizes(8, 24, 12))
# Each storm with its frames, the share of them that is dropped, and the sizes to compare.
CASES = {
    "Ten particles a frame": (Storm(seed=201), 3000, 0, USUAL_MM),
    "The same with 30% of frames dropped": (Storm(seed=202), 3000, 0.3, USUAL_MM),
    "One snowflake of 8-24 mm a frame": (replace(GIANTS, particles_per_frame=1), 9000, 0, LARGE_MM),
    # Crowded enough for outlines to merge.
    "Three of them a frame": (replace(GIANTS, particles_per_frame=3), 3000, 0, LARGE_MM),
    "Thirty particles a frame": (Storm(seed=204, particles_per_frame=30), 1000, 0, USUAL_MM),
}


class Comparison(NamedTuple):
    """Concentrations in each range of size."""

    measured_m3: np.ndarray
    true_m3: np.ndarray

    @property
    def errors(self) -> np.ndarray:
        return self.measured_m3 / self.true_m3 - 1

    @property
    def total_error(self) -> float:
        return float(self.measured_m3.sum() / self.true_m3.sum() - 1)


def compare(
    storm: Storm, frames: int, dropped_share: float, edges_mm: tuple[float, ...], db: Path
) -> Comparison:
    settings, model = Settings(), load_model(None)
    pipeline = Pipeline(settings, model, 0)
    writer = Writer(Database(db, create=True), new_run("storm", settings, model, storm.start_us))
    # In bursts, as a busy machine loses them.
    is_dropped = (np.random.default_rng(storm.seed).random(frames) < dropped_share).repeat(3)
    sizes_mm, analysed, lost = [], 0, 0
    for (frame, truths), drop in zip(render(storm, frames), is_dropped, strict=False):
        if drop:
            lost += 1
            continue
        pipeline.feed(replace(frame, dropped_before=lost))
        sizes_mm += [truth.max_dimension_mm for truth in truths if truth.centre_in_frame]
        analysed, lost = analysed + 1, 0
        if analysed % 100 == 0:
            writer.commit([pipeline.take_batch()])
    pipeline.flush()
    writer.commit([pipeline.take_batch()], finished=True)

    series = Rig(db).series()
    by_bin = series.number_density_m3_mm.weighted(series.frames).mean("time") * series.size_width
    edges = (*edges_mm[:-1], np.inf)  # so that nothing escapes by being measured too large
    return Comparison(
        np.histogram(series["size"], edges, weights=by_bin)[0],
        np.histogram(sizes_mm, edges)[0] / analysed / storm.volume_m3(),
    )


def measure() -> Iterator[Figure]:
    for name, (storm, frames, dropped_share, edges_mm) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            found = compare(storm, frames, dropped_share, edges_mm, Path(folder, "rigd.db"))
        target = f"within {TOLERANCE:.0%}"
        error = found.total_error
        yield Figure(f"{name}: concentration", f"{error:+.1%}", target, abs(error) <= TOLERANCE)
        ranges = zip(pairwise(edges_mm), found.errors, strict=True)
        by_size = ", ".join(f"{low}-{high} mm {error:+.1%}" for (low, high), error in ranges)
        yield Figure(f"{name}: N(D)", by_size, target, abs(found.errors).max() <= TOLERANCE)


if __name__ == "__main__":
    report(measure())
