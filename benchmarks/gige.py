"""The daemon on Aravis's simulated GigE camera: three minutes at full size, and its return."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2
import psutil

from benchmarks.figures import Figure, report
from tests.cameras.devices import GigeDevice, State
from tests.cameras.namespace import only_loopback
from tests.rig import Rig, until

RUN_S, FPS = 180, 30
ABSENCES_S = (2, 13, 20)  # the longer ones meet the daemon at its slowest rate of retries
SNOW = Path(__file__).parents[1] / "sim_frames"


def measure() -> Iterator[Figure]:
    pictures = [cv2.imread(file, cv2.IMREAD_GRAYSCALE) for file in sorted(SNOW.glob("*.png"))]
    pictures = [cv2.resize(picture, (1280, 960)) for picture in pictures]
    with (
        only_loopback(),
        tempfile.TemporaryDirectory() as folder,
        closing(GigeDevice(Path(folder, "camera"), pictures)) as device,
        Rig(Path(folder), device.settings | {"fps": FPS}) as rig,
    ):
        yield from _full_rate(rig, device)
        yield _returns(rig.start(), device)


def _full_rate(rig: Rig, device: GigeDevice) -> Iterator[Figure]:
    rig.stores_more()
    (capture,) = rig.children
    before_s = _cpu_s(capture)
    time.sleep(RUN_S)
    share, load = (_cpu_s(capture) - before_s) / RUN_S, os.getloadavg()[1]
    device.set(state=State.SILENT)  # so that none is on its way at the stop
    time.sleep(0.5)
    rig.stop()
    device.set(state=State.WORKING)
    sent = device.switches.sent
    analysed, dropped, unusable = map(rig.total, ("frames", "dropped", "unusable"))
    yield Figure(
        f"GigE through Aravis, 1280×960 at {FPS} fps for {RUN_S} s, at a load of {load:.1f}",
        f"{sent} sent: {analysed} analysed, {dropped} dropped, {unusable} unusable",
        "all accounted for",
        sent == analysed + dropped + unusable,
    )
    yield Figure("Its capture process, with packets of 1,500 bytes", f"{share:.0%} of a core")


def _returns(rig: Rig, device: GigeDevice) -> Figure:
    delays_s = []
    for absence_s in ABSENCES_S:
        rig.stores_more(FPS)
        device.set(state=State.ABSENT)
        time.sleep(absence_s)
        stored, returned_s = rig.total(), time.monotonic()
        device.set(state=State.WORKING)
        until(lambda stored=stored: rig.total() > stored)
        delays_s.append(time.monotonic() - returned_s)
    return Figure(
        f"From its return to a stored frame, at a load of {os.getloadavg()[0]:.1f}",
        ", ".join(f"{delay_s:.1f}" for delay_s in delays_s) + " s",
        "10 s",
        max(delays_s) < 10,
    )


def _cpu_s(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


if __name__ == "__main__":
    report(measure())
