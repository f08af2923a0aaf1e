import numpy as np
import pytest
from scipy.stats import binomtest

from rigd.settings import Settings
from rigd.weather import laws, shares

NONE = np.zeros(3)


@pytest.mark.parametrize(("snowflakes", "graupel"), [(0, 1), (7, 0), (40, 3), (5000, 7000)])
def test_the_interval_by_number_is_wilsons(snowflakes, graupel):
    expected = binomtest(graupel, snowflakes + graupel).proportion_ci(method="wilson")
    assert shares.by_number(np.array([snowflakes, graupel, 9]))[1:] == pytest.approx(expected)


def test_there_is_no_share_of_nothing():
    assert np.isnan(shares.by_number(np.array([0, 0, 5]))).all()
    assert np.isnan(shares.by_mass(NONE, NONE)).all()


@pytest.mark.parametrize("counts", [[30.0, 10, 0], [30.0, 0, 0]])
def test_equal_particles_give_the_same_interval_by_mass_as_by_number(counts):
    counts = np.array(counts)
    assert shares.by_mass(7 * counts, 49 * counts) == pytest.approx(shares.by_number(counts))


def test_the_interval_by_mass_covers_the_truth():
    random = np.random.default_rng(1)
    snow = laws.rate_mm_h(random.gamma(2, 1.5, (1000, 700)), Settings().laws["snowflake"])
    graupel = laws.rate_mm_h(random.gamma(5, 0.35, (1000, 300)), Settings().laws["graupel"])
    sums = [np.column_stack([(snow**n).sum(axis=1), (graupel**n).sum(axis=1)]) for n in (1, 2)]
    _, low, high = shares.by_mass(*sums)
    truth = graupel.sum() / (graupel.sum() + snow.sum())
    assert np.mean((low <= truth) & (truth <= high)) > 0.92


@pytest.mark.parametrize(("truth", "right"), [(0.02, 0.9), (0.3, 0.9), (0.9, 0.8), (0.5, 0.99)])
def test_the_corrected_interval_covers_the_truth(truth, right):
    random, covered = np.random.default_rng(2), []
    for _ in range(300):
        seen = random.binomial(2000, truth * right + (1 - truth) * (1 - right))
        snow, graupel = random.binomial([80, 40], right)
        confusion = np.array([[snow, 80 - snow], [40 - graupel, graupel]])
        _, low, high = shares.corrected(np.array([2000 - seen, seen, 0]), NONE, confusion)
        covered.append(low <= truth <= high)
    assert np.mean(covered) > 0.92


@pytest.mark.parametrize("confusion", [[[100, 5], [2, 27]], [[55, 45], [45, 55]]])
def test_no_correction_from_few_reviews_or_a_model_that_guesses(confusion):
    assert np.isnan(shares.corrected(np.array([90, 10, 0]), NONE, np.array(confusion))).all()
