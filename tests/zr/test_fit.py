from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.zr import TRIALS, TRUTH, Trial, planted_pairs, score
from rigd.zr.fit import Basis, Method, TooLittleData, estimate, fit
from rigd.zr.relation import Pairs, Relation
from rigd.zr.skill import error_of_totals, held_out_rates


def exact(relation, rates):
    return Pairs(relation.reflectivity(rates), rates, np.zeros(len(rates), int))


@given(st.floats(10, 3000), st.floats(0.8, 3), st.none() | st.floats(0.2, 5))
def test_an_exact_relation_comes_back(b, beta, error_ratio):
    found = fit(exact(Relation(b, beta), np.geomspace(0.2, 6, 30)), Method(None, error_ratio))
    assert found.relation == pytest.approx((b, beta))
    assert found.beta_interval == pytest.approx((beta, beta))


@pytest.mark.parametrize(("radar_db", "gauge_db"), [(3, 0.5), (0.8, 2), (3, 2)])
def test_the_camera_finds_beta_and_each_instruments_scatter(radar_db, gauge_db):
    pairs = planted_pairs(0, Trial(30_000, 50, radar_db, gauge_db, median_mm_h=3))
    found = fit(pairs, Method())
    assert found.basis is Basis.CAMERA
    assert found.relation.b == pytest.approx(TRUTH.b, rel=0.06)
    assert found.relation.beta == pytest.approx(TRUTH.beta, abs=0.05)
    assert found.scatter == pytest.approx((radar_db, gauge_db, 1.5), abs=0.2)
    assert abs(estimate(pairs, Method(error_ratio=1)).beta - TRUTH.beta) > 0.08


def test_the_threshold_of_a_noisy_gauge_does_not_steepen_beta():
    pairs = planted_pairs(0, Trial(300_000, 50, 1, 2, median_mm_h=0.3))
    assert estimate(pairs, Method()).beta > 1.6
    assert estimate(pairs, Method(min_rate_mm_h=0.1)).beta == pytest.approx(1.5, abs=0.05)


def test_a_camera_that_tells_nothing_is_not_used():
    for seed in range(40):
        pairs = planted_pairs(seed, Trial(144, camera_follows=False))
        assert estimate(pairs, Method()) == estimate(pairs, Method(error_ratio=1))
    assert fit(pairs, Method()).basis is Basis.ASSUMED


@given(st.integers(0, 1000), st.floats(0.01, 100), st.floats(0.5, 2))
def test_the_cameras_calibration_does_not_matter(seed, factor, power):
    pairs, method = planted_pairs(seed, Trial(200)), Method(min_rate_mm_h=0.1)
    skewed = replace(pairs, camera_mm_h=factor * pairs.camera_mm_h**power)
    assert estimate(skewed, method) == pytest.approx(estimate(pairs, method))


@given(st.integers(0, 1000), st.sampled_from([None, 1.5]))
def test_the_band_holds_the_line(seed, beta):
    found = fit(planted_pairs(seed, Trial(200)), Method(beta))
    line = found.relation.reflectivity(found.band.rate_mm_h)
    assert np.all((found.band.low_z <= line * 1.000001) & (line <= found.band.high_z * 1.000001))


def test_a_high_error_ratio_gives_ordinary_regression():
    pairs = planted_pairs(1, Trial(500))
    slope = np.polyfit(np.log(pairs.rate_mm_h), np.log(pairs.z), 1)[0]
    assert estimate(pairs, Method(error_ratio=100)).beta == pytest.approx(slope, rel=1e-3)


@pytest.mark.parametrize("name", ["12 hours", "5 events, each with its own bias", "both"])
def test_intervals_cover_the_truth(name):
    found = score(TRIALS[name], seeds=range(120))
    assert found.beta == pytest.approx(TRUTH.beta, abs=0.08)
    assert min(found.covered) >= 0.9


def test_intervals_allow_for_any_scatter_where_it_is_only_assumed():
    found = score(Trial(300, 10, radar_db=3, camera_follows=False), seeds=range(40))
    assert found.beta > 1.7
    assert min(found.covered[:2]) >= 0.9


def test_intervals_are_not_needlessly_wide():
    fits = [fit(planted_pairs(seed, Trial(144)), Method()) for seed in range(60)]
    spread = 2 * 1.96 * np.std([found.relation.beta for found in fits])
    assert np.median([np.ptp(found.beta_interval) for found in fits]) < 1.5 * spread


@given(st.integers(0, 1000), st.floats(1, 2.5))
def test_a_fixed_beta_reproduces_the_gauge_total(seed, beta):
    pairs = planted_pairs(seed, Trial(20))
    found = fit(pairs, Method(beta))
    assert found.relation.rate_mm_h(pairs.z).sum() == pytest.approx(pairs.rate_mm_h.sum())
    assert found.beta_interval == (beta, beta)


@pytest.mark.parametrize(
    ("pairs", "reason"),
    [
        (exact(TRUTH, np.geomspace(0.2, 6, 9)), "too few windows: 9 of the 10"),
        (exact(TRUTH, np.linspace(1, 2, 50)), "narrow a range"),
        (exact(Relation(200, -1), np.geomspace(0.2, 6, 50)), "hardly follows"),
    ],
)
def test_a_free_beta_is_refused_where_a_fixed_one_serves(pairs, reason):
    with pytest.raises(TooLittleData, match=reason):
        fit(pairs, Method())
    assert fit(pairs, Method(1.67)).relation.b > 0


def test_a_fixed_beta_says_where_z_does_not_follow_r():
    for seed in range(30):
        pairs = planted_pairs(seed, Trial(24))
        noise = 100 * np.random.default_rng(seed).lognormal(0, 0.4, len(pairs))
        assert "does not follow" in fit(replace(pairs, z=noise), Method(1.5)).doubt
    assert fit(planted_pairs(0, Trial(144)), Method(1.5)).doubt is None


def test_a_z_that_stands_still_gives_no_relation():
    with pytest.raises(TooLittleData, match="stands still"):
        fit(exact(Relation(0.1, 0), np.geomspace(0.2, 6, 50)), Method(1.5))


def held_out_errors(pairs, labels):
    hour = np.arange(len(pairs)) // 12
    rates = held_out_rates(pairs, labels, hour, Method())
    return [error_of_totals(estimated, pairs.rate_mm_h, hour) for estimated in rates]


def test_splitting_helps_where_the_types_differ():
    pairs, labels = planted_pairs(0, Trial(360, median_mm_h=9)), np.repeat(["a", "b"] * 10, 18)
    single, split = held_out_errors(
        Pairs(pairs.z * np.where(labels == "a", 4, 1), pairs.rate_mm_h, pairs.event), labels
    )
    scatter_alone, _ = held_out_errors(pairs, labels)
    assert split == pytest.approx(scatter_alone, rel=0.15)
    assert single > 1.5 * split


def test_splitting_gains_nothing_from_labels_that_mean_nothing():
    labels = np.repeat(["a", "b", "c"] * 2, 24)
    single, split = np.mean(
        [held_out_errors(planted_pairs(s, Trial(144, median_mm_h=9)), labels) for s in range(30)], 0
    )
    assert split > single
