import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rigd.classifier.metric import learn_metric


def shares(points, is_graupel):
    """How much of a squared distance each input value makes up."""
    weights = np.square(learn_metric(points, is_graupel, seed=0)).sum(axis=1)
    return weights / weights.sum()


@pytest.mark.parametrize("count", [30, 1500])
def test_the_one_value_that_tells_outweighs_all_the_noise(count):
    points = np.random.default_rng(0).normal(size=(count, 14))
    assert shares(points, points[:, 5] > 0.5)[5] > 0.8


def test_many_examples_reveal_values_that_tell_only_together():
    points = np.random.default_rng(0).normal(size=(3000, 8))
    found = shares(points, points[:, 2] * points[:, 6] > 0)
    assert found[[2, 6]].min() > 0.3
    assert found[[2, 6]].sum() > 0.85


@given(arrays(np.float64, (8, 3), elements=st.sampled_from([-1.0, 0.0, 2.0])), st.integers(1, 7))
def test_repeats_and_constants_give_a_finite_metric(points, graupel):
    matrix = learn_metric(points, np.arange(8) < graupel, seed=0)
    assert len(matrix) == 3
    assert matrix.size
    assert np.isfinite(matrix).all()
