"""Aravis needs sockets, threads and a list of ports, any of which the sandbox might deny."""

import ctypes
import re
import sys
from contextlib import closing
from pathlib import Path

from rigd.daemon.health.status import read_health
from tests.cameras import devices
from tests.cameras.namespace import CLONE_NEWNET, only_loopback
from tests.rig import until
from tests.systemd.test_under_systemd import OVERRIDE

ROOT = Path(__file__).parents[2]


def test_the_service_finds_and_streams_a_gige_camera(manager, install, home, require):
    require(devices.has_aravis() and devices.has_compiler(), "libaravis-0.8-0, iproute2 and cc")
    override = OVERRIDE.format(python=sys.executable, home=home, package=ROOT / "rigd")
    install("rigd.service", f"{override}Environment=PYTHONPATH={ROOT}\nWatchdogSec=30\n")
    (home / "rigd.toml").write_text(
        "camera = {kind = 'aravis', width = 64, height = 48}\nstore.path = 'rigd.db'"
    )
    manager.inside("ip", "link", "set", "lo", "up")
    with only_loopback(), Path(f"/proc/{manager.pid}/ns/net").open("rb") as network:
        assert ctypes.CDLL(None).setns(network.fileno(), CLONE_NEWNET) == 0
        with closing(devices.GigeDevice(home / "camera", [[[12] * 64] * 48])):
            manager.systemctl("start", "rigd.service")
            until(lambda: read_health(home / "rigd.db").state == "capturing")
            manager.systemctl("stop", "rigd.service")
    assert re.search("stopped after [1-9]", (home / "log").read_text())
