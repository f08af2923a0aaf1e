import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier

from rigd.classifier.fitting import fit, principal_axes
from rigd.classifier.model import load_model
from rigd.classifier.neighbours import Neighbours
from rigd.classifier.recipe import Recipe
from rigd.errors import RigdError

PLAIN = {"descriptors": ("fof_f",), "learn_metric": False}


def clouds(count, graupel_share, seed, apart=0.8):
    rng = np.random.default_rng(seed)
    is_graupel = rng.permutation(count) < count * graupel_share
    return rng.normal(size=(count, 6)) + apart * is_graupel[:, None], is_graupel


def test_equal_classes_vote_as_scikit_learns_do():
    (vectors, truth), (queries, _) = clouds(400, 0.5, 1), clouds(300, 0.5, 2)
    model = fit(vectors, truth, Recipe(**PLAIN, standardise=False, k=25), 0.1)
    theirs = KNeighborsClassifier(25).fit(vectors, truth).predict(queries)
    assert ((model.graupel_probability(queries) > 0.5) == theirs).all()


@pytest.mark.parametrize("classifier", ["knn", "network"])
def test_a_rare_class_is_found_as_often_and_confidence_is_honest(classifier):
    model = fit(*clouds(2000, 0.1, 3), Recipe(**PLAIN, classifier=classifier), 0.1)
    queries, truth = clouds(4000, 0.5, 4)
    chances = model.graupel_probability(queries)
    right = (chances > 0.5) == truth
    assert right.mean() > 0.8  # the best possible is 0.836
    assert right[truth].mean() == pytest.approx(right[~truth].mean(), abs=0.1)
    assert np.maximum(chances, 1 - chances).mean() == pytest.approx(right.mean(), abs=0.04)


def test_the_network_learns_what_no_line_separates():
    vectors = np.random.default_rng(5).normal(size=(900, 6)) * [1, 1, 0, 0, 0, 0]
    truth = vectors[:, 0] * vectors[:, 1] > 0
    model = fit(vectors[:600], truth[:600], Recipe(**PLAIN, classifier="network"), 0.1)
    assert ((model.graupel_probability(vectors[600:]) > 0.5) == truth[600:]).mean() > 0.9


@given(st.integers(0, 1000), st.integers(1, 19))
def test_the_order_of_tied_examples_does_not_matter(seed, k):
    rng = np.random.default_rng(seed)
    points, truth = rng.integers(0, 3, (20, 2)).astype(np.float32), np.arange(20) < 7
    order, queries = rng.permutation(20), points.astype(float)
    shuffled = Neighbours(points[order], truth[order], k)
    assert shuffled.log_odds(queries) == pytest.approx(
        Neighbours(points, truth, k).log_odds(queries)
    )


@pytest.mark.parametrize("share", [0.5, 0.9, 0.99])
def test_pca_keeps_the_fewest_axes_that_hold_the_share(share):
    vectors = clouds(200, 0.5, 6)[0] * [9, 5, 3, 1, 0.3, 0.1]
    assert principal_axes(vectors, [share])[0].shape == (6, PCA(share).fit(vectors).n_components_)


@pytest.mark.parametrize("classifier", ["knn", "network"])
def test_examples_that_are_all_alike_give_no_opinion(classifier):
    recipe = Recipe(("fof_f",), pca_share=0.9, classifier=classifier)
    model = fit(np.ones((20, 6)), np.arange(20) < 10, recipe, 0.1)
    assert model.graupel_probability(np.ones((1, 6))) == pytest.approx(0.5, abs=0.1)


def test_more_neighbours_than_examples_are_refused():
    with pytest.raises(RigdError, match="smaller --k"):
        fit(*clouds(20, 0.5, 7), Recipe(**PLAIN, k=25), 0.1)


def test_a_far_scale_is_refused_before_any_particle_comes():
    with pytest.raises(RigdError, match=r"0\.1 mm pixels, too far from 0\.01 mm"):
        load_model().check_scale(0.01)


def test_loading_and_labelling_need_no_analysis_library():
    script = """
import sys, numpy
from rigd.classifier.model import load_model
from rigd.records import Cutout
mask = numpy.pad(numpy.ones((9, 9), "u1"), 4)
assert load_model().classify([], 0.1) == []
assert len(load_model().classify([Cutout(mask * 99, mask)], 0.2)) == 1
assert not {"sklearn", "pandas", "skimage"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
