import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rigd.features.scale import rescaled
from rigd.records import CUTOUT_PAD_PX, Cutout


def cutout_of(mask):
    mask = np.pad(mask.astype(np.uint8), CUTOUT_PAD_PX)
    return Cutout(mask * np.uint8(200), mask)


@pytest.mark.parametrize("zoom", [0.25, 0.5, 0.8, 1.5, 4])
def test_area_grows_with_the_square_of_the_zoom(zoom):
    disc = cutout_of(np.hypot(*np.ogrid[-30:31, -30:31]) <= 30)
    light, mask = rescaled(disc, zoom)
    assert mask.sum() == pytest.approx(disc.mask.sum() * zoom**2, rel=0.04)
    assert light[mask > 0].min() >= 99


@given(
    arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9))).filter(np.any), st.floats(0.25, 4)
)
def test_any_particle_survives_as_a_proper_cutout(mask, zoom):
    light, mask = rescaled(cutout_of(mask), zoom)
    height, width = np.subtract(mask.shape, 2 * CUTOUT_PAD_PX)
    assert cv2.boundingRect(mask) == (CUTOUT_PAD_PX, CUTOUT_PAD_PX, width, height)
    assert light.shape == mask.shape
    assert light.flags.c_contiguous
    assert light.any()
