"""The units and the install script, judged by systemd's own tools."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rigd.cameras.gige import SOCKET_BUFFER_BYTES
from rigd.settings import load_settings
from tests.cameras.namespace import NoNamespace, only_loopback

SYSTEMD = Path(__file__).parents[2] / "systemd"
UNITS = ["rigd.service", "rigd-web.service"]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def install(root, check=True, **variables):
    environment = os.environ | {"DESTDIR": str(root)} | variables
    return run(SYSTEMD / "install.sh", env=environment, check=check)


@pytest.fixture(autouse=True)
def _needs_systemd(require):
    require(shutil.which("systemd-analyze"), "systemd")


@pytest.mark.parametrize("name", UNITS)
def test_systemd_knows_every_key(tmp_path, name):
    def verify(text):
        (tmp_path / name).write_text(text.replace("/opt/rigd/bin/rigd", sys.executable))
        return run("systemd-analyze", "verify", "--recursive-errors=no", tmp_path / name)

    text = (SYSTEMD / name).read_text()
    assert (result := verify(text)).returncode == 0, result.stderr
    assert verify(text.replace("RestartSec", "RestartSecs")).returncode != 0


@pytest.mark.parametrize("name", UNITS)
def test_exposure_is_2_5_or_better(name):
    result = run("systemd-analyze", "security", "--offline=true", "--threshold=25", SYSTEMD / name)
    assert result.returncode == 0, result.stdout


def test_the_install_makes_the_user_and_keeps_changed_settings(tmp_path):
    install(tmp_path)
    settings = tmp_path / "etc/rigd/rigd.toml"
    assert load_settings(settings).store.path == Path("/var/lib/rigd/rigd.db")
    settings.write_text("# mine")
    install(tmp_path)
    assert settings.read_text() == "# mine"
    assert {file.name for file in (tmp_path / "etc/systemd/system").iterdir()} == set(UNITS)
    plan = run("systemd-sysusers", "--dry-run", "--root", tmp_path, check=True)
    assert "Creating user 'rigd'" in plan.stderr


@pytest.fixture
def loopback(require):
    require(shutil.which("ip"), "iproute2")
    try:
        with only_loopback():
            yield
    except NoNamespace as error:
        pytest.skip(str(error))


def test_the_install_lays_out_what_a_gige_camera_needs(tmp_path, loopback):
    install(tmp_path, CAMERA_PORT="lo")
    limits = (tmp_path / "etc/sysctl.d/60-rigd.conf").read_text()
    assert f"net.core.rmem_max = {SOCKET_BUFFER_BYTES}" in limits
    assert "interface-name:lo" in (tmp_path / "etc/NetworkManager/conf.d/rigd.conf").read_text()
    unit = tmp_path / "etc/systemd/system/rigd-port@.service"
    assert run("systemd-analyze", "verify", "--recursive-errors=no", unit).returncode == 0
    for line in unit.read_text().replace("%I", "lo").splitlines():
        if line.startswith("ExecStart="):
            run(*line.removeprefix("ExecStart=").split(), check=True)
    assert "169.254.0.1/16 brd 169.254.255.255" in run("ip", "address").stdout


def test_the_install_refuses_a_port_that_is_absent_or_in_use(tmp_path, loopback):
    assert "no network port eth9" in install(tmp_path, False, CAMERA_PORT="eth9").stderr
    run("ip", "route", "add", "default", "dev", "lo", check=True)
    assert "a port of its own" in install(tmp_path, False, CAMERA_PORT="lo").stderr
    assert not any(tmp_path.iterdir())
