"""How fast models are compared, trained and applied, at the size of the 2012 paper's data."""

import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure, report
from rigd.classifier.fitting import fit
from rigd.classifier.model import SHIPPED_MODEL, load_model
from rigd.classifier.recipe import Recipe
from rigd.features.table import DESCRIPTORS
from rigd.learning.examples import read_examples
from rigd.simulation.folders import write_crops, write_recording
from rigd.simulation.specimens import specimens
from rigd.simulation.storm import Storm, render

CROPS = 8480
STORED_CROPS = 50_000


def timed(*arguments) -> tuple[float, str]:
    """The seconds that a command takes from start to exit, and what it prints."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "rigd", *map(str, arguments)]
    printed = subprocess.run(command, check=True, capture_output=True, text=True, timeout=900)
    return time.perf_counter() - started, printed.stdout


def write_examples(folder: Path, count: int) -> None:
    """Growing is slow, so each particle serves in all eight turns and flips."""
    write_crops(
        folder,
        (
            (label, np.rot90(side, turns).copy())
            for label, image in specimens(count // 8, seed=21)
            for side in (image, image.T)
            for turns in range(4)
        ),
    )


def write_database(folder: Path) -> Path:
    """A replayed storm, repeated until it holds enough crops."""
    path = folder / "rigd.db"
    write_recording(folder / "frames", render(Storm(seed=22, particles_per_frame=20), 50))
    timed("replay", folder / "frames", "--db", path)
    with closing(sqlite3.connect(path)) as connection, connection:
        (count,) = connection.execute("SELECT max(id) FROM particles").fetchone()
        connection.execute("CREATE TEMP TABLE again AS SELECT * FROM particles")
        for copy in range(1, STORED_CROPS // count + 1):
            connection.execute("UPDATE again SET id = id + ?1, track = track + ?1", [count])
            connection.execute("INSERT INTO particles SELECT * FROM again")
            connection.execute(
                "INSERT INTO crops SELECT particle_id + ?, x, y, png FROM crops"
                " WHERE particle_id <= ?",
                (copy * count, count),
            )
    return path


def frame_costs(folder: Path) -> Iterator[Figure]:
    examples = read_examples(folder, 0.1)
    cutouts = [item.cutout for item in examples.items[:: len(examples.items) // 500]][:500]

    def milliseconds(model) -> float:
        started = time.process_time()
        for start in range(0, 500, 10):
            model.classify(cutouts[start : start + 10], 0.1)
        return (time.process_time() - started) / 50 * 1e3

    yield Figure(
        "Shipped model: describe and label ten crops", f"{milliseconds(load_model()):.2f} ms"
    )
    costs = {}
    for name in DESCRIPTORS:
        recipe = Recipe((name,), learn_metric=False, k=25)
        model = fit(examples.described([name], 0.1), examples.truth, recipe, 0.1)
        costs[name] = milliseconds(model)
    slowest = max(costs, key=costs.__getitem__)
    yield Figure(
        f"The same with the slowest descriptor and {CROPS:,} examples",
        f"{costs[slowest]:.1f} ms (`{slowest}`)",
        "< 33 ms, a frame",
        costs[slowest] < 33,
    )


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        few, many = folder / "few", folder / "many"
        write_examples(few, CROPS // 10)
        write_examples(many, CROPS)
        yield from frame_costs(many)
        for command, limit_s in (("compare", 120), ("train", 20), ("evaluate", 0), ("classify", 0)):
            small_s, large_s = (
                timed(command, source, *["--out", f"{source}.npz"] * (command == "train"))[0]
                for source in (few, many)
            )
            work = f"`rigd {command}`, {CROPS // 10} and {CROPS:,} crops"
            target = (f"< {limit_s} s", large_s < limit_s) if limit_s else ()
            yield Figure(work, f"{small_s:.1f} s and {large_s:.1f} s", *target)
        database, renamed = write_database(folder), folder / "renamed.npz"
        renamed.write_bytes(SHIPPED_MODEL.read_bytes())
        seconds, printed = timed(
            "reclassify", "--db", database, "--model", renamed, "--format", "json"
        )
        crops = json.loads(printed)["relabelled"]
        yield Figure(
            f"`rigd reclassify`, {crops:,} crops, start-up included",
            f"{crops / seconds:,.0f} crops/s",
            "≥ 3,000",
            crops / seconds >= 3000,
        )


if __name__ == "__main__":
    report(measure())
