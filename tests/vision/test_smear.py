import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

from benchmarks.falling import real_crops, smeared
from rigd.vision.isolate import isolate
from rigd.vision.smear import smear
from tests.drawing import disc, expose


def measured(light, length_px, blur=0.7):
    light = smeared(np.pad(light, 12), 0, length_px)
    particle = isolate(expose(light, blur=blur, shape=light.shape))
    return particle.smear_px, particle.smear_error_px


@pytest.mark.parametrize("length_px", [2, 3.5, 5, 8])
def test_a_drops_smear_is_its_speed(length_px):
    assert measured(180 * disc(20, 20, 8, (40, 40)), length_px)[0] == pytest.approx(
        length_px, abs=0.3
    )


def test_a_tall_particle_at_rest_is_not_smeared():
    oval = cv2.ellipse(np.zeros((60, 60)), ((30, 30), (24, 36), 0), 180, cv2.FILLED)
    assert measured(oval, 0)[0] < 1.5


def test_blur_hides_the_smear_and_the_error_says_so():
    (_, sharp), (_, blurred) = (
        measured(180 * disc(20, 20, 8, (40, 40)), 3, blur) for blur in (0.7, 2.5)
    )
    assert blurred > 2 * sharp


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=70)))
def test_any_picture_gives_a_length_and_an_error(light):
    length_px, error_px = smear(np.pad(light, 4))
    assert 0 <= length_px < 11
    assert 0 < error_px < 6


@pytest.mark.parametrize("source", ["particles", "masc"])
def test_real_graupel_gives_its_speed(real_data, source):
    crops = real_crops(source, "graupel")
    lengths, errors = np.transpose([measured(crop.light, 4, blur=0.3) for crop in crops])
    assert lengths.mean() == pytest.approx(4, abs=0.5)
    assert np.mean(abs(lengths - 4) < 2 * errors) > 0.85
