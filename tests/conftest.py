import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


class Rigd:
    """The `rigd` command, run as a user runs it."""

    def __call__(self, *arguments, check=True, **options):
        command = [sys.executable, "-m", "rigd", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
        assert not check or result.returncode == 0, result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self(*arguments, "--format", "json").stdout)

    def refusal(self, *arguments):
        """The one line with which a mistake is turned down."""
        result = self(*arguments, check=False)
        assert result.returncode != 0
        assert len(result.stderr.splitlines()) == 1, result.stderr
        return result.stderr


@pytest.fixture(scope="session")
def rigd():
    return Rigd()


@pytest.fixture(scope="session")
def sim_frames():
    return Path(__file__).parents[1] / "sim_frames"


@pytest.fixture(scope="session")
def real_data():
    if "RIGD_REAL_DATA" not in os.environ:
        pytest.skip("RIGD_REAL_DATA does not name the folder of real images and series")
    return Path(os.environ["RIGD_REAL_DATA"])


@pytest.fixture(scope="session")
def require():
    """Skip for want of a system package, except in CI, which must install it."""

    def require(found, what):
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")

    return require


@pytest.fixture(scope="session")
def pictures():
    """All different, so that a frame's pixels tell which one it is."""
    return np.random.default_rng(1).integers(0, 256, (100, 48, 64), np.uint8)


@pytest.fixture(scope="session")
def numbers(pictures):
    """Which of the pictures each frame shows, to the last bit."""
    known = {picture.tobytes(): number for number, picture in enumerate(pictures)}
    return lambda frames: [known[frame.pixels.tobytes()] for frame in frames]


@pytest.fixture(scope="session")
def grab():
    def grab(camera, count):
        frames, deadline_s = [], time.monotonic() + 20
        while len(frames) < count:
            assert time.monotonic() < deadline_s, f"only {len(frames)} frames came"
            frames += filter(None, [camera.read(0.2)])
        return frames

    return grab
