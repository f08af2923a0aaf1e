"""The units and the install script, judged by systemd's own tools."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from rigd.settings import load_settings

SYSTEMD = Path(__file__).parents[2] / "systemd"
UNITS = ["rigd.service", "rigd-web.service"]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def install(root):
    run(SYSTEMD / "install.sh", env=os.environ | {"DESTDIR": str(root)}, check=True)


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
