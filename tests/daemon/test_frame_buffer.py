import os
from contextlib import closing

import numpy as np
import pytest

from rigd.daemon.capture.frame_buffer import USUAL_BYTES, FrameBuffer


def frame(number):
    return np.full((960, 1280), number, np.uint8)


@pytest.mark.parametrize(("fps", "held"), [(30, 34), (140, 105), (1000, 109)])
def test_a_fast_camera_is_lent_memory_until_its_frames_are_taken(fps, held):
    with closing(FrameBuffer()) as buffer:
        slots = [buffer.put(frame(number), fps) for number in range(held + 1)]
        assert slots.pop() is None
        assert [buffer.take(slot)[-1, -1] for slot in slots] == list(range(held))
        assert np.array_equal(buffer.take(buffer.put(frame(7), fps)), frame(7))
        assert os.fstat(buffer.descriptor).st_blocks * 512 < 1.1 * USUAL_BYTES
