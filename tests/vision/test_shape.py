import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.measure import regionprops

from rigd.vision.shape import shape


@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=30), elements=st.integers(0, 1))
)
def test_shape_is_scikit_images(pixels):
    mask = np.pad(pixels, 2)
    mask[1, 1:3] = 1
    (region,) = regionprops(mask)
    aspect_ratio, orientation_deg, complexity = shape(mask)
    assert aspect_ratio == pytest.approx(
        region.axis_minor_length / region.axis_major_length, abs=1e-6
    )
    assert complexity == pytest.approx(
        region.perimeter_crofton / (math.pi * region.equivalent_diameter_area)
    )
    if aspect_ratio < 0.99:  # scikit-image measures from the vertical
        assert math.cos(math.radians(orientation_deg) - region.orientation) == pytest.approx(
            0, abs=1e-6
        )


@pytest.mark.parametrize("degrees", [0, 30, -60])
def test_an_ellipse_that_rises_to_the_right_has_a_positive_angle(degrees):
    mask = cv2.ellipse(np.zeros((200, 200), np.uint8), ((100, 100), (160, 80), -degrees), 1, -1)
    assert shape(mask) == pytest.approx((0.5, degrees, 1.09), abs=0.02, rel=0.01)


def test_one_pixel_is_round():
    assert shape(np.pad(np.ones((1, 1), np.uint8), 4))[:2] == (1, 0)
