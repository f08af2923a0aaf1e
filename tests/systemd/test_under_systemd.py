"""The shipped unit under a real systemd, with its sandbox, as far as a user manager applies it."""

import signal
import sys
import time
from pathlib import Path

from rigd.daemon.health.status import read_health
from tests.cameras import devices
from tests.cameras.devices import State
from tests.rig import until

HERE = Path(__file__).parent
OVERRIDE = """
[Unit]
DefaultDependencies=no
[Service]
ExecStart=
ExecStart={python} -m rigd run --config {home}/rigd.toml
User=
SupplementaryGroups=
StateDirectory=
CacheDirectory=
Environment=
WorkingDirectory={home}
PrivateTmp=no
ReadWritePaths={home} {package}
# For a Python that lives in another user's home.
CapabilityBoundingSet=CAP_DAC_OVERRIDE
OOMScoreAdjust=0
StandardOutput=append:{home}/log
WatchdogSec=3
TimeoutAbortSec=0.1
RestartSec=0.1
"""


def test_readiness_status_watchdog_and_stop(manager, install, home, require):
    def systemctl(*arguments):
        return manager.systemctl(*arguments, "rigd.service")

    def shown(name):
        return systemctl("show", "--value", "--property", name)

    require(devices.has_compiler(), "cc")
    places = {"python": sys.executable, "home": home, "package": HERE.parents[1] / "rigd"}
    install("rigd.service", OVERRIDE.format(**places))
    camera = devices.genicam_device(home / "camera", [[[12] * 64] * 48], state=State.ABSENT)
    (home / "rigd.toml").write_text(
        f"camera = {{producer = '{camera.library}', width = 64, height = 48}}\n"
        "store.path = 'rigd.db'"
    )
    systemctl("start")  # returns once the daemon says that it is ready
    until(lambda: "no GenICam camera" in shown("StatusText"))
    camera.set(state=State.WORKING)
    until(lambda: read_health(home / "rigd.db").state == "capturing")
    time.sleep(3)
    assert shown("NRestarts") == "0"

    (daemon,) = (child for child in manager.children(recursive=True) if "run" in child.cmdline())
    daemon.send_signal(signal.SIGSTOP)
    until(lambda: shown("NRestarts") == "1" and shown("ActiveState") == "active")
    until(lambda: read_health(home / "rigd.db").state == "capturing")

    systemctl("stop")
    assert (shown("Result"), shown("ExecMainStatus")) == ("success", "0")
    assert "stopped after" in (home / "log").read_text()
    assert not camera.is_held
