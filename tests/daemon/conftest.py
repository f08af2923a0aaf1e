import cv2
import pytest

from tests.cameras.devices import genicam_device, has_compiler


@pytest.fixture
def looped(sim_frames):
    return {"kind": "replay", "path": sim_frames, "loop": True}


@pytest.fixture
def device(require, sim_frames, tmp_path):
    """A GenICam camera that shows sim_frames/ to the real Harvester, and can be made to fail."""
    require(has_compiler(), "a C compiler")
    pictures = [cv2.imread(str(file), 0) for file in sorted(sim_frames.glob("*.png"))]
    return genicam_device(tmp_path / "driver", pictures)
