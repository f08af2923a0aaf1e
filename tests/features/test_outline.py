import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage
from skimage.measure import find_contours

from rigd.features.contour import about_centre, area_and_centre, hull_area, inscribed_circle, trace
from rigd.features.outline import FLOORS, outline
from rigd.features.silhouette import body_of
from rigd.records import CUTOUT_PAD_PX, Cutout
from rigd.simulation.specimens import specimens
from rigd.vision.isolate import isolate

ROWS, COLUMNS = np.indices((80, 90), np.float32)
pictures = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=24))


def ellipse(across, down):
    """Light that falls through 0 on an ellipse about (44.3, 40.6)."""
    return 1 - np.hypot((COLUMNS - 44.3) / across, (ROWS - 40.6) / down)


def measures(light):
    values = np.exp(outline(isolate((200 * light).astype(np.uint8)).cutout))
    return {name: value - FLOORS[name] for name, value in zip(FLOORS, values, strict=True)}


@pytest.fixture(scope="module")
def cutouts():
    return [isolate(image).cutout for _, image in specimens(40, seed=7)]


def test_an_ellipse_has_its_textbook_measures():
    light = ellipse(30, 15)
    segments = trace(light, 0.0)
    assert area_and_centre(segments) == pytest.approx((np.pi * 450, 44.3, 40.6), rel=0.002)
    assert hull_area(segments) == pytest.approx(np.pi * 450, rel=0.01)
    assert inscribed_circle(light, 0.0, segments)[0] == pytest.approx(15, abs=0.1)
    _, reach, elongation, unlike_ellipse, three_lobes, _ = about_centre(segments)
    expected = 2**0.5 - 1, np.log(2), 0, 0
    assert (reach, elongation, unlike_ellipse, three_lobes) == pytest.approx(expected, abs=0.005)


def test_a_hole_is_taken_off_the_area_and_bounds_the_inscribed_circle():
    ring = np.minimum(ellipse(30, 30), -ellipse(10, 10) / 3)
    segments = trace(ring, 0.0)
    assert area_and_centre(segments)[0] == pytest.approx(np.pi * 800, rel=0.002)
    assert inscribed_circle(ring, 0.0, segments)[0] == pytest.approx(10, abs=0.1)


@given(pictures)
def test_an_outline_is_closed_and_passes_through_scikit_images_points(picture):
    light = np.pad(picture, 1).astype(np.float32)
    starts, ends = (sorted(map(tuple, half.T)) for half in np.split(trace(light, 99.5), 2))
    theirs = [point[::-1] for line in find_contours(light, 99.5) for point in line[:-1]]
    assert len(starts) == len(theirs)
    for points in (ends, theirs) if starts else ():
        gaps = np.abs(np.array(starts)[:, None] - np.array(points)).sum(axis=2)
        assert gaps.min(axis=1).max() < 1e-4


def test_the_body_is_scipys_gaussian_blur_of_the_solid_part(cutouts):
    for light, _ in cutouts:
        solid = np.pad(((light / 150 - 0.4) / 0.5).clip(0, 1), 1)
        expected = ndimage.gaussian_filter(solid, 1, mode="constant", truncate=3)
        assert body_of(light, 150.0, 1.0) == pytest.approx(expected, abs=2e-3)


def test_a_disc_is_near_zero_and_a_square_has_its_corners_beyond_the_circle():
    disc = measures(cv2.GaussianBlur((ellipse(20, 20) > 0) * 1.0, (0, 0), 0.7))
    assert disc.pop("radius_px") == pytest.approx(20, rel=0.02)
    assert disc.pop("edge_slope") > 0.1
    assert max(disc.values()) < 0.1
    square = measures(np.pad(np.ones((40, 40)), 10))
    assert square["beyond_inscribed_circle"] == pytest.approx(1 - np.pi**0.5 / 2, abs=0.02)


@pytest.mark.parametrize("change", [np.fliplr, np.rot90, np.transpose])
def test_turns_and_flips_change_nothing(cutouts, change):
    changed = [Cutout(*(np.ascontiguousarray(change(plane)) for plane in c)) for c in cutouts]
    differences = np.abs([outline(a) - outline(b) for a, b in zip(cutouts, changed, strict=True)])
    assert differences.max() < 0.01


def test_gain_changes_nothing(cutouts):
    for light, mask in cutouts:
        dim = light // 2
        assert outline(Cutout(dim, mask)) == pytest.approx(outline(Cutout(2 * dim, mask)), abs=1e-3)


@given(pictures, st.integers(0, 255))
def test_any_picture_gives_finite_values(picture, level):
    light = np.pad(picture, CUTOUT_PAD_PX)
    values = outline(Cutout(light, (light > level).astype(np.uint8)))
    assert values.shape == (len(FLOORS),)
    assert np.abs(values).max() < 20
