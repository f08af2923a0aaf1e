"""Each compiled pixel loop gives what its library gives, only sooner."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from skimage.measure import block_reduce, label, regionprops
from skimage.segmentation import find_boundaries

from rigd.records import CUTOUT_PAD_PX
from rigd.vision import artefacts, background, binarize, crop, measure, noise
from rigd.vision.regions import regions


@st.composite
def images(draw, count=1):
    """Blotchy images of one shape."""
    rng = np.random.default_rng(draw(st.integers(0, 9999)))
    shape = draw(st.integers(9, 50)), draw(st.integers(9, 50))
    blotches = (cv2.GaussianBlur(rng.normal(40, 500, shape), (0, 0), 1.5) for _ in range(count))
    return [np.clip(blotch, 0, 255).astype(np.uint8) for blotch in blotches]


@given(images(2), st.integers(-20, 60))
def test_lit_tiles_are_a_block_reduced_threshold(pair, margin):
    pixels, threshold = pair
    lit = (pixels.astype(int) - threshold >= margin) & (threshold < 255)
    expected = block_reduce(lit, binarize.TILE_PX) >= binarize.LIT_PIXELS_IN_A_TILE
    assert np.array_equal(binarize.lit_tiles(pixels, threshold, margin), expected)


@given(images(2), st.integers(2, 30))
def test_gaps_are_bridged_by_dilation(pair, faint):
    light, excess = pair
    near = cv2.dilate(light, np.ones((2 * binarize.GLOW_REACH_PX + 1,) * 2))
    lit = (excess >= faint) & (light.astype(int) * binarize.GLOW_SHARE >= near)
    dim = lit & (near.astype(int) < binarize.DIM_IN_FAINT_LEVELS * faint)
    expected = cv2.dilate(np.uint8(lit), np.ones((3, 3))) | cv2.dilate(
        np.uint8(dim), np.ones((5, 5))
    )
    assert np.array_equal(binarize.dilate_lit(light, excess, faint), expected)


@given(images(3), st.integers(-40, 40), st.tuples(*[st.integers(0, 8)] * 2))
def test_a_window_is_opencvs_difference_up_to_the_frames_border(three, offset, corner):
    (x, y), (pixels, *grounds) = corner, three
    found = binarize.binarize_box(*three, (x, y, 24, 20), offset, 8)
    for above, ground in zip(found, grounds, strict=False):
        expected = cv2.addWeighted(pixels, 1, ground, -1, -offset)
        assert np.array_equal(above, expected[y : y + 20, x : x + 24])


@given(images(), st.integers(0, 80))
def test_the_swing_is_opencvs_weighted_sum(one, black):
    levels, swing = one[0], background.SWING
    expected = np.maximum(levels, cv2.addWeighted(levels, 1, levels, swing, -swing * black))
    background._allow_for_swing(levels.ravel(), black)
    assert np.array_equal(levels, expected)


@given(images(2), st.integers(-1, 255), st.floats(0.3, 1))
def test_regions_are_label_and_regionprops(pair, level, kept):
    speckle = np.random.default_rng(1).random(pair[0].shape) < kept
    binary = np.uint8((pair[0].astype(int) > level) & speckle)
    labels, found = regions(binary, pair[1])
    assert np.array_equal(labels, label(binary, connectivity=2))
    assert found == [
        (r.label, (r.bbox[1], r.bbox[0], r.bbox[3], r.bbox[2]), r.coords[0, 1], r.intensity_max)
        for r in regionprops(labels, pair[1])
    ]


@given(images(), st.integers(1, 200))
def test_dimensions_are_regionprops(one, edge):
    one[0][4, 4] = 255
    light = np.pad(one[0], CUTOUT_PAD_PX)
    mask = np.uint8(light >= edge)
    (region,) = regionprops(mask)
    count, centre_x, centre_y, max_dimension, slope = measure._dimensions(light, mask)
    assert (count, centre_y, centre_x) == pytest.approx((region.area, *region.centroid))
    assert max_dimension == pytest.approx(pdist(region.coords).max(initial=0) + 0.5)
    slopes = np.hypot(*np.gradient(light.astype(float)))
    assert slope == pytest.approx(slopes[find_boundaries(mask, mode="inner")].mean(), rel=1e-5)


@given(images(), st.floats(0.05, 0.95))
def test_a_histograms_quantile_is_numpys(one, share):
    found = noise.quantile(np.bincount(one[0].ravel(), minlength=256), 0, 256, share)
    low, high = np.quantile(one[0], [share - 0.02, share + 0.02], method="nearest")
    assert low - 0.5 <= found <= high + 0.5


@given(images(2), st.integers(8, 60))
def test_the_running_median_steps_as_numpy_does(pair, far):
    level, pixels = (image.astype(int) for image in pair)
    step, gap = level // 32 + 1, pixels - level
    expected = level + np.where(gap < -far, -(-gap // 2), np.clip(gap, -step, step))
    background._step_towards(pair[0].ravel(), pair[1].ravel(), far)
    assert np.array_equal(pair[0], expected)


@given(images(2), st.integers(8, 250), st.floats(0, 20_000))
def test_what_has_moved_is_what_numpy_finds(pair, faint, allowed):
    pixels, other = pair
    mask, gain = np.pad(pixels[1:-1, 1:-1] > 60, 1), other.astype(int) - pixels
    rim = np.pad(np.zeros_like(mask[1:-1, 1:-1]), 1, constant_values=True)
    lost = -gain[mask & (gain < -faint)].sum()
    expected = 2 if lost > allowed else np.mean(gain[rim] > faint)
    corner = CUTOUT_PAD_PX, CUTOUT_PAD_PX
    assert artefacts._cover(
        pixels, other, np.uint8(mask), *corner, faint, allowed
    ) == pytest.approx(expected)


@given(images(), st.integers(1, 200))
def test_thinness_counts_the_edges_that_numpy_does(one, edge):
    one[0][4, 4] = 255
    own = np.pad(one[0], CUTOUT_PAD_PX)
    inside = (own >= edge).astype(int)
    edges, area = sum(np.sum(np.diff(inside, axis=axis) > 0) for axis in (0, 1)), inside.sum()
    expected = (edges - 4 * np.sqrt(area / np.pi)) / (0.3 * area + 1)
    assert crop._thinness(own, edge) == pytest.approx(np.clip(expected, 0, 1))


@given(images())
def test_a_component_alone_is_regionprops_intensity_image(one):
    _, labels = cv2.connectedComponents(np.uint8(one[0] > 100))
    for region in regionprops(labels, one[0]):
        top, left, bottom, right = region.bbox
        alone = crop._alone(one[0], labels, region.label, (left, top, right, bottom))
        assert np.array_equal(alone, np.pad(region.image_intensity, CUTOUT_PAD_PX))
