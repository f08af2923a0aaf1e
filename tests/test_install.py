"""The demo, from the files that a user would install and with no checkout in reach."""

import os
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

CHECKOUT = Path(__file__).parents[1]


@pytest.mark.timeout(400)
def test_the_demo_runs_from_a_wheel(tmp_path):
    def run(*command, **options):
        return subprocess.check_output(command, cwd=tmp_path, text=True, **options)

    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True)
    (wheel,) = tmp_path.glob("*.whl")
    run(
        sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", "site", wheel
    )
    installed = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    location = run(sys.executable, "-c", "import rigd; print(rigd.__file__)", env=installed)
    assert location.startswith(str(tmp_path))

    _, first, second = run("site/bin/rigd", "demo", env=installed).splitlines()[:3]
    assert " snowflake " in first
    assert " graupel " in second
    assert "short" in second
    assert cv2.imread(str(tmp_path / "rigd-demo" / "demo.png")).std() > 10
