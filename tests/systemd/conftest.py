"""A real systemd, in namespaces of its own that hold no network but loopback."""

import os
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from tests.rig import until

HERE = Path(__file__).parent


class Manager(psutil.Process):
    def inside(self, *command):
        enter = ["nsenter", "--target", str(self.children()[0].pid), "--pid", "--mount", "--net"]
        environment = os.environ | {"XDG_RUNTIME_DIR": "/run/user/0"}
        return subprocess.check_output([*enter, *command], env=environment, text=True).strip()

    def systemctl(self, *arguments):
        return self.inside("systemctl", "--user", *arguments)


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
def install(home):
    """Add a shipped unit, with a drop-in."""

    def install(name, override):
        (home / f"units/{name}.d").mkdir(parents=True)
        (home / f"units/{name}").write_text((HERE.parents[1] / "systemd" / name).read_text())
        (home / f"units/{name}.d/test.conf").write_text(override)

    return install


@pytest.fixture
def manager(home, require):
    require(Path("/lib/systemd/systemd").exists(), "systemd")
    unshare = "unshare --pid --fork --kill-child --mount-proc --net --cgroup"
    may_unshare = subprocess.run([*unshare.split(), "true"], capture_output=True).returncode == 0
    if not (cgroup := may_unshare and own_cgroup()):
        pytest.skip("needs root, with the right to make namespaces and a cgroup")
    (home / "units").mkdir()
    (home / "units/default.target").write_text("[Unit]\n")
    script = f'echo $$ > "$0/cgroup.procs" && exec {unshare} sh "$1" "$2"'
    command = ["sh", "-c", script, cgroup, HERE / "user_manager.sh", home]
    with ExitStack() as stack:
        stack.callback(remove_cgroup, cgroup)
        process = stack.enter_context(subprocess.Popen(command, env={"PATH": os.environ["PATH"]}))
        stack.callback(process.kill)
        until((home / "listening").exists, 20)
        yield Manager(process.pid)
