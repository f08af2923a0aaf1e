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

    printed = run("site/bin/rigd", "demo", env=installed)
    events, results = (table.splitlines()[1:] for table in printed.split("\n\n"))
    assert "100  open start" in events[0]  # observed throughout
    assert len(results) == 6
    for result in results:
        found, truth = map(float, result.split()[-2:])
        assert found == pytest.approx(truth, rel=0.1), result
    assert cv2.imread(str(tmp_path / "rigd-demo" / "demo.png")).std() > 10
