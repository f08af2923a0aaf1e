"""The operators against sums done by hand, and against other libraries' versions."""

import itertools

import mahotas.features.texture
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from skimage import feature, measure
from skimage.filters import rank

from rigd.features.binary_patterns import lbp, patterns
from rigd.features.cooccurrence import com_f, com_m, cooccurrence, haralick
from rigd.features.first_order import fof_f, fof_m
from rigd.features.high_order import POINTS, THRESHOLDS, high_order_statistics
from rigd.features.local_statistics import mh, mmh, mvh
from rigd.features.run_length import rlm_f, rlm_m, runs
from rigd.features.shades import shaded
from rigd.features.table import DESCRIPTORS, HISTOGRAMS, length
from rigd.features.tone_difference import gtdm_f, gtdm_m
from rigd.records import CUTOUT_PAD_PX, Cutout

LENGTHS = {
    **{"rlm_m": 640, "lbp": 416, "gtdm_m": 256, "mvh": 256, "com_m": 256, "fof_m": 64, "mh": 64},
    **{"mmh": 64, "com_f": 28, "rlm_f": 12, "fof_f": 6, "gtdm_f": 5, "hos": 16},
}


def bare(pixels):
    light = np.ascontiguousarray(pixels, np.uint8)
    return Cutout(light, (light > 0).astype(np.uint8))


def padded(pixels):
    return bare(np.pad(pixels, CUTOUT_PAD_PX))


def variance_bin(variance):
    return (16 * np.log1p(variance) / np.log1p(128**2)).astype(int)


def shares(bins, count):
    return np.bincount(bins.ravel(), minlength=count) / bins.size


sides = st.tuples(st.integers(1, 14), st.integers(1, 14))
cutouts = arrays(np.uint8, sides).filter(np.any).map(padded)
ROUGH = padded(np.random.default_rng(1).integers(0, 256, (23, 31)))


def test_lengths_are_the_papers():
    assert {name: length(name) for name in LENGTHS} == LENGTHS
    assert {name for name in LENGTHS if LENGTHS[name] >= 64} == HISTOGRAMS


@given(cutouts)
def test_every_operator_is_finite_and_leaves_its_input_alone(cutout):
    before = cutout.light.copy()
    for name in LENGTHS:
        vector = DESCRIPTORS[name](cutout)
        assert vector.shape == (LENGTHS[name],)
        assert np.isfinite(vector).all()
    assert (cutout.light == before).all()


@given(cutouts)
def test_turning_or_flipping_changes_no_operator_of_2012(cutout):
    for name in LENGTHS.keys() - {"hos"}:
        for moved in (np.rot90(cutout.light), np.fliplr(cutout.light)):
            # Rounding may move one pixel of lbp to the next bin.
            slack = 1.01 / moved.size if name == "lbp" else 1e-6
            operator = DESCRIPTORS[name]
            assert operator(bare(moved)) == pytest.approx(operator(cutout), rel=1e-6, abs=slack)


def test_histograms_of_one_bright_pixel_by_hand():
    dot = padded([[245]])  # 9 × 9, and 49 windows hold the dot: mean 5, range 245, variance 1200
    assert {i: v * 81 for i, v in enumerate(fof_m(dot)) if v} == pytest.approx({0: 80, 61: 1})
    assert {i: v * 81 for i, v in enumerate(mh(dot)) if v} == pytest.approx({0: 32, 1: 49})
    assert {i: v * 81 for i, v in enumerate(mmh(dot)) if v} == pytest.approx({0: 32, 61: 49})
    assert {i: v * 81 for i, v in enumerate(mvh(dot)) if v} == pytest.approx({0: 32, 11: 49})
    assert lbp(dot).reshape(26, 16).sum(axis=1)[[0, 24]] * 81 == pytest.approx([1, 80])


def test_cooccurrence_of_stripes_by_hand():
    stripes = bare([[0, 9, 0, 9, 0]] * 5)  # alike only down the columns, 3 in 5 of them ground
    assert com_m(stripes).reshape(16, 16)[:2, :2].ravel() == pytest.approx(
        [0.15, 0.375, 0.375, 0.1]
    )
    contrast, correlation = com_f(stripes).reshape(2, 14).T[1:3]
    assert contrast == pytest.approx([0.75, np.sqrt(3) / 4])
    assert correlation == pytest.approx([-0.5, np.sqrt(3) / 2])


def test_tone_difference_features_by_hand():
    # Two inner pixels: grey 3 is 2 from its neighbours' mean, and grey 1 is 0.25 from it.
    features = gtdm_f(bare([[1, 1, 1, 1], [1, 3, 1, 1], [1, 1, 1, 1]]))
    assert features == pytest.approx([1 / 1.125, 1.125, 1.125 / 2, 2.25, 8 / 2.25], rel=1e-5)


def test_run_length_features_by_hand():
    corner = bare([[0, 0], [0, 9]])  # ground: 1.5 runs of one, 0.75 of two; particle: 1 of one
    assert rlm_m(corner)[[0, 1, 40]].tolist() == [1.5, 0.75, 1]
    sums = [2.6875, 5.5, 2.25**2 + 1, 2.5**2 + 0.75**2, 3.25**2 / 4, 2.5, 6.25]
    sums += [1.9375, 5.6875, 4.75, 8.5]
    bits = stats.entropy([1.5, 0.75, 1], base=2)
    assert rlm_f(corner) == pytest.approx([*np.divide(sums, 3.25), bits])


@given(cutouts)
def test_first_order_features_match_scipy_and_scikit_image(cutout):
    grey = cutout.light.ravel().astype(float)
    expected = [grey.mean(), grey.var(), stats.skew(grey), stats.kurtosis(grey)]
    assert fof_f(cutout)[:4] == pytest.approx(expected)
    assert fof_f(cutout)[5] == pytest.approx(measure.shannon_entropy(grey))
    assert fof_m(cutout) == pytest.approx(np.histogram(grey, 64, (0, 256))[0] / grey.size)


@given(cutouts)
def test_cooccurrence_matches_scikit_image(cutout):
    angles = np.arange(4) * np.pi / 4
    theirs = feature.graycomatrix(shaded(*cutout), [1], angles, 16, symmetric=True, normed=True)
    np.testing.assert_allclose(com_m(cutout), theirs.mean(axis=(2, 3)).ravel())


@given(cutouts)
def test_haralick_features_match_mahotas(cutout):
    shades = shaded(*cutout)
    theirs = mahotas.features.texture.haralick(shades, use_x_minus_y_variance=True)
    np.testing.assert_allclose(haralick(cooccurrence(shades))[:, :13], theirs, atol=1e-7)


def test_maximal_correlation_follows_haralicks_definition():
    matrices = cooccurrence(shaded(*ROUGH))
    for p, ours in zip(matrices, haralick(matrices)[:, 13], strict=True):
        q = np.einsum("ik,jk,i,k->ij", p, p, 1 / p.sum(axis=1), 1 / p.sum(axis=0))
        assert ours == pytest.approx(np.sqrt(np.sort(np.linalg.eigvals(q).real)[-2]))


def test_binary_patterns_match_scikit_image():
    rows, columns = np.mgrid[:40, :50]
    waves = 120 + 60 * np.sin(rows / 3) + 60 * np.cos(columns / 4 + rows / 9)
    for light in (ROUGH.light, waves.astype(np.uint8)):
        codes, variance = patterns(light)
        theirs = feature.local_binary_pattern(light, 24, 3, "uniform")
        their_variance = np.nan_to_num(feature.local_binary_pattern(light, 24, 3, "var"))
        assert (codes == theirs).mean() > 0.995  # it lets rounding decide exact ties
        np.testing.assert_allclose(variance, their_variance, rtol=1e-3, atol=0.05)
        joint = shares(16 * theirs.astype(int) + variance_bin(their_variance), 416)
        assert np.abs(lbp(bare(light)) - joint).sum() < 0.01


@given(cutouts)
def test_local_statistics_match_scikit_image(cutout):
    light, window = np.pad(cutout.light, 3), np.ones((7, 7), bool)
    mean, span = rank.mean(light, window)[3:-3, 3:-3], rank.gradient(light, window)[3:-3, 3:-3]
    variance = np.lib.stride_tricks.sliding_window_view(light, (7, 7)).var(axis=(2, 3))
    assert mh(cutout) == pytest.approx(shares(mean // 4, 64))
    assert mmh(cutout) == pytest.approx(shares(span // 4, 64))
    assert mvh(cutout) == pytest.approx(shares(mean // 16 * 16 + variance_bin(variance), 256))


@given(cutouts)
def test_tone_differences_follow_the_equations(cutout):
    windows = np.lib.stride_tricks.sliding_window_view(cutout.light.astype(int), (3, 3))
    grey = windows[..., 1, 1]
    differences = np.abs(grey - (windows.sum(axis=(2, 3)) - grey) / 8)
    assert gtdm_m(cutout) == pytest.approx(np.bincount(grey.ravel(), differences.ravel(), 256))


@given(arrays(np.uint8, sides, elements=st.integers(0, 2)), st.integers(1, 14))
def test_runs_are_those_of_rows_columns_and_diagonals(shades, longest):
    offsets = range(-len(shades), shades.shape[1])
    diagonals = [image.diagonal(i) for image in (shades, np.fliplr(shades)) for i in offsets]
    expected = np.zeros((16, longest))
    for line in (*shades, *shades.T, *diagonals):
        for shade, run in itertools.groupby(line):
            expected[shade, min(len(list(run)), longest) - 1] += 0.25
    assert (runs(shades, longest) == expected).all()


@pytest.mark.parametrize("stride", [1, 5, 16])
def test_high_order_statistics_are_those_of_the_windows_numbers(stride):
    image = np.random.default_rng(2).integers(0, 256, (50, 70), np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(image, (16, 16))[::stride, ::stride]
    read = windows[:, :, *np.transpose(POINTS)].reshape(-1, 10)
    for threshold, ours in zip(
        THRESHOLDS, high_order_statistics(image, stride).reshape(4, 4), strict=True
    ):
        numbers = (read >= threshold) @ 2 ** np.arange(9, -1, -1)
        bits = measure.shannon_entropy(numbers)
        assert ours == pytest.approx(
            [numbers.mean(), numbers.var(), stats.moment(numbers, 3), bits]
        )
