"""The shipped unit under a real systemd, with its sandbox, as far as a user manager applies it."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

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


def own_cgroup():
    """A new one below this process's, or None where that is not allowed."""
    mounts = [p.mountpoint for p in psutil.disk_partitions(all=True) if p.fstype == "cgroup2"]
    path = Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip()
    if not mounts or not os.access(Path(mounts[0], path), os.W_OK):
        return None
    return Path(tempfile.mkdtemp(prefix="rigd-test-", dir=Path(mounts[0], path)))


def remove_cgroup(cgroup):
    until(lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
    for folder, _, _ in os.walk(cgroup, topdown=False):
        Path(folder).rmdir()


@pytest.fixture
def home(tmp_path):
    yield tmp_path
    if (tmp_path / "log").exists():
        print((tmp_path / "log").read_text())  # shown if the test fails


@pytest.fixture
def manager(home, require):
    require(Path("/lib/systemd/systemd").exists() and devices.has_compiler(), "systemd and cc")
    unshare = "unshare --pid --fork --kill-child --mount-proc --net --cgroup"
    may_unshare = subprocess.run([*unshare.split(), "true"], capture_output=True).returncode == 0
    if not (cgroup := may_unshare and own_cgroup()):
        pytest.skip("needs root, with the right to make namespaces and a cgroup")
    (units := home / "units/rigd.service.d").mkdir(parents=True)
    (home / "units/default.target").write_text("[Unit]\n")
    (home / "units/rigd.service").write_text((HERE.parents[1] / "systemd/rigd.service").read_text())
    places = {"python": sys.executable, "home": home, "package": HERE.parents[1] / "rigd"}
    (units / "test.conf").write_text(OVERRIDE.format(**places))
    script = f'echo $$ > "$0/cgroup.procs" && exec {unshare} sh "$1" "$2"'
    command = ["sh", "-c", script, cgroup, HERE / "user_manager.sh", home]
    with ExitStack() as stack:
        stack.callback(remove_cgroup, cgroup)
        process = stack.enter_context(subprocess.Popen(command, env={"PATH": os.environ["PATH"]}))
        stack.callback(process.kill)
        until((home / "listening").exists, 20)
        yield psutil.Process(process.pid)


def test_readiness_status_watchdog_and_stop(manager, home):
    def systemctl(*arguments):
        inside = ["nsenter", "--target", str(manager.children()[0].pid), "--pid", "--mount"]
        command = [*inside, "systemctl", "--user", *arguments, "rigd.service"]
        environment = os.environ | {"XDG_RUNTIME_DIR": "/run/user/0"}
        return subprocess.check_output(command, env=environment, text=True).strip()

    def shown(name):
        return systemctl("show", "--value", "--property", name)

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
