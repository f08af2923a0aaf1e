import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from skimage import measure

from rigd.features.shading import FLOORS, shading
from rigd.records import CUTOUT_PAD_PX, Cutout

pictures = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=40))


def measures(picture):
    light = np.pad(picture, CUTOUT_PAD_PX).astype(np.uint8)
    values = np.exp(shading(Cutout(light, (light > 50).astype(np.uint8))))
    return {name: value - FLOORS[name] for name, value in zip(FLOORS, values, strict=True)}


def test_moments_are_scikit_images():
    picture = np.random.default_rng(0).integers(0, 256, (30, 12))
    major, minor = np.add(measure.inertia_tensor_eigvals(picture.astype(float)), 1 / 12)
    found, inside = measures(picture), picture[picture > 50]
    assert found["light_elongation"] == pytest.approx(np.log(major / minor) / 2, abs=1e-4)
    assert found["light_spread"] ** 2 == pytest.approx((major + minor) * np.pi / inside.size, 1e-4)
    assert found["unevenness"] == pytest.approx(inside.std() / inside.mean(), abs=1e-4)
    assert found["halo"] == pytest.approx(1 - inside.sum() / picture.sum(), abs=1e-4)


def test_a_pair_of_points_is_symmetric_and_a_triangle_is_not():
    assert measures(np.array([[200, 200, 0, 0, 0, 200, 200]] * 2))["asymmetry"] < 1e-4
    assert measures(200 * np.tri(30))["asymmetry"] == pytest.approx(1 / 3, abs=0.03)


@given(pictures)
def test_any_picture_gives_finite_values_that_a_turn_leaves_alone(picture):
    found = measures(picture)
    assert np.isfinite(list(found.values())).all()
    if (picture > 50).any():
        assert measures(np.rot90(picture).copy()) == pytest.approx(found, abs=1e-3)
