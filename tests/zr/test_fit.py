import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.zr import TRIALS, TRUTH, coverage, planted_pairs
from rigd.zr.fit import Method, Pairs, Relation, TooLittleData, estimate, fit
from rigd.zr.skill import error_of_totals, held_out_rates


def exact(relation, rates):
    return Pairs(relation.reflectivity(rates), rates, np.zeros(len(rates), int))


@given(st.floats(10, 3000), st.floats(0.8, 3), st.floats(0.2, 5))
def test_an_exact_relation_comes_back(b, beta, error_ratio):
    found = fit(exact(Relation(b, beta), np.geomspace(0.2, 6, 30)), Method(None, error_ratio))
    assert found.relation == pytest.approx((b, beta))
    assert found.beta_interval == pytest.approx((beta, beta))


def test_errors_in_the_gauge_do_not_flatten_the_slope():
    pairs = planted_pairs(0, 20_000, scatter=0.18)
    assert np.polyfit(np.log(pairs.rate_mm_h), np.log(pairs.z), 1)[0] < 1.4
    assert estimate(pairs, Method()).beta == pytest.approx(TRUTH.beta, abs=0.03)


def test_a_high_error_ratio_gives_ordinary_regression():
    pairs = planted_pairs(1, 500)
    slope = np.polyfit(np.log(pairs.rate_mm_h), np.log(pairs.z), 1)[0]
    assert estimate(pairs, Method(error_ratio=100)).beta == pytest.approx(slope, rel=1e-3)


@pytest.mark.parametrize("trial", TRIALS)
def test_intervals_cover_the_truth(trial):
    assert min(coverage(TRIALS[trial], seeds=range(200))) >= 0.9


def test_intervals_are_not_needlessly_wide():
    fits = [fit(planted_pairs(seed, 144), Method()) for seed in range(100)]
    spread = 2 * 1.96 * np.std([found.relation.beta for found in fits])
    assert np.median([np.ptp(found.beta_interval) for found in fits]) < 1.5 * spread


@given(st.integers(0, 1000), st.floats(1, 2.5))
def test_a_fixed_beta_reproduces_the_gauge_total(seed, beta):
    pairs = planted_pairs(seed, 20)
    found = fit(pairs, Method(beta))
    assert found.relation.rate_mm_h(pairs.z).sum() == pytest.approx(pairs.rate_mm_h.sum())
    assert found.beta_interval == (beta, beta)


@pytest.mark.parametrize(
    ("pairs", "reason"),
    [
        (exact(TRUTH, np.geomspace(0.2, 6, 9)), "too few windows: 9 of the 10"),
        (exact(TRUTH, np.linspace(1, 2, 50)), "narrow a range"),
        (exact(Relation(200, 0), np.geomspace(0.2, 6, 50)), "hardly follows"),
        (exact(Relation(200, -1), np.geomspace(0.2, 6, 50)), "hardly follows"),
    ],
)
def test_a_free_beta_is_refused_where_a_fixed_one_serves(pairs, reason):
    with pytest.raises(TooLittleData, match=reason):
        fit(pairs, Method())
    assert fit(pairs, Method(1.67)).relation.b > 0


def held_out_errors(pairs, labels):
    hour = np.arange(len(pairs)) // 12
    rates = held_out_rates(pairs, labels, hour, Method())
    return [error_of_totals(estimated, pairs.rate_mm_h, hour) for estimated in rates]


def test_splitting_helps_where_the_types_differ():
    pairs, labels = planted_pairs(0, 360), np.repeat(["a", "b"] * 10, 18)
    single, split = held_out_errors(
        Pairs(pairs.z * np.where(labels == "a", 4, 1), pairs.rate_mm_h, pairs.event), labels
    )
    scatter_alone, _ = held_out_errors(pairs, labels)
    assert split == pytest.approx(scatter_alone, rel=0.15)
    assert single > 1.5 * split


def test_splitting_gains_nothing_from_labels_that_mean_nothing():
    labels = np.repeat(["a", "b", "c"] * 2, 24)
    single, split = np.mean([held_out_errors(planted_pairs(s, 144), labels) for s in range(30)], 0)
    assert split > single
