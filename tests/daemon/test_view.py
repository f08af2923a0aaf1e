"""What the running daemon says of its view."""

import cv2
import pytest

from rigd.daemon.health.status import read_preview
from tests.drawing import expose
from tests.rig import Rig, until


def looped(folder, frames):
    (folder / "frames").mkdir()
    for number, pixels in enumerate(frames):
        cv2.imwrite(folder / f"frames/{number:03}.png", pixels)
    return {"kind": "replay", "path": folder / "frames", "loop": True}


def test_a_frozen_camera_is_critical(rigd, tmp_path):
    with Rig(tmp_path, looped(tmp_path, [expose()] * 5)) as rig:
        until(lambda: any("frozen" in fault for fault in rig.health.faults))
        assert rigd("status", "--config", rig.config, check=False).returncode == 2


def test_frost_is_a_warning_and_shows_in_the_preview(tmp_path):
    frames = [expose(0, seed) for seed in range(20)]
    for frame in frames:
        frame[:, :64] += 100
    with Rig(tmp_path, looped(tmp_path, frames)) as rig:
        until(lambda: any("clean the window" in warning for warning in rig.health.warnings))
        assert rig.health.clear_share == pytest.approx(1 - 72 / 320)
        assert read_preview(rig.db).unclear == [[0, y, 72, 8] for y in range(0, 240, 8)]
