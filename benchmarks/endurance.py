"""A hundred kills, and a million frames, through the real Harvester."""

import random
import time
from collections.abc import Iterator

from benchmarks.figures import Figure, report
from benchmarks.material import SEED, memory_mb, scratch
from rigd.simulation.storm import Storm, render
from tests.cameras.devices import genicam_device
from tests.rig import Rig, is_gone, one, until

KILLS = 100
SOAK_FRAMES = 1_000_000


def pictures(particles: float, count: int) -> list:
    storm = Storm(seed=SEED, particles_per_frame=particles)
    return [frame.pixels for frame, _ in render(storm, count)]


def kills() -> Figure:
    moments, lost_s, held = random.Random(SEED), [], 0
    with scratch() as folder:
        device = genicam_device(folder / "driver", pictures(10, 13))
        rig = Rig(folder, device.settings)
        for _ in range(KILLS):
            with rig:
                until(lambda: rig.health.state == "capturing")
                capturing_s = time.time()
                time.sleep(2 * moments.random())
                children, killed_s = rig.children, time.time()
            until(lambda children=children: all(map(is_gone, children)))
            held += device.is_held
            stored_s = one(rig.db, "SELECT coalesce(max(last_us), 0) FROM minutes") / 1e6
            lost_s.append(killed_s - max(stored_s, capturing_s))
            rig.assert_whole()
    return Figure(
        f"kill -9 at {KILLS} random moments",
        f"always whole; at most {max(lost_s):.2f} s lost; camera left held {held} times",
        "whole, ≤ 1 s lost, camera free",
        max(lost_s) <= 1 and not held,
    )


def soak() -> Figure:
    memory = []
    with scratch() as folder:
        device = genicam_device(folder / "driver", pictures(1.5, 5), last_id=65_535)
        with Rig(folder, device.settings | {"fps": 1000}) as rig:
            while (rig.health.analysed or 0) < SOAK_FRAMES:
                time.sleep(2)
                memory.append(memory_mb(rig.process.pid))
            rig.stop()
        sightings = one(rig.db, "SELECT count(*) FROM particles")
    tenth = len(memory) // 10
    early, late = max(memory[tenth : 2 * tenth]), max(memory[-tenth:])
    return Figure(
        f"Soak: a million 1280×960 frames, {sightings / 1e6:.1f} million sightings",
        f"{early:.0f} MB in the second tenth, {late:.0f} MB in the last, {max(memory):.0f} at most",
        "flat, < 400 MB",
        max(memory) < 400 and late < 1.05 * early,
    )


def measure() -> Iterator[Figure]:
    yield kills()
    yield soak()


if __name__ == "__main__":
    report(measure())
