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
from rigd.classifier.neighbours import Neighbours, vote_scores
from rigd.classifier.recipe import Recipe
from rigd.errors import RigdError

PLAIN = {"descriptors": ("fof_f",), "learn_metric": False}


def clouds(count, graupel_share, seed, apart=0.8):
    rng = np.random.default_rng(seed)
    truth = 1 * (rng.permutation(count) < count * graupel_share)
    return rng.normal(size=(count, 6)) + apart * truth[:, None], truth


def test_equal_classes_vote_as_scikit_learns_do():
    (vectors, truth), (queries, _) = clouds(400, 0.5, 1), clouds(300, 0.5, 2)
    model = fit(vectors, truth, Recipe(**PLAIN, standardise=False, k=25), 0.1)
    theirs = KNeighborsClassifier(25).fit(vectors, truth).predict(queries)
    assert (model.chances(queries).argmax(axis=1) == theirs).all()


@pytest.mark.parametrize("classifier", ["knn", "network"])
def test_a_rare_class_is_found_as_often_and_confidence_is_honest(classifier):
    model = fit(*clouds(2000, 0.1, 3), Recipe(**PLAIN, classifier=classifier), 0.1)
    queries, truth = clouds(4000, 0.5, 4)
    chances = model.chances(queries)
    right = chances.argmax(axis=1) == truth
    assert right.mean() > 0.8  # the best possible is 0.836
    assert right[truth == 1].mean() == pytest.approx(right[truth == 0].mean(), abs=0.1)
    assert chances.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.04)


def test_the_network_learns_what_no_line_separates():
    vectors = np.random.default_rng(5).normal(size=(900, 6)) * [1, 1, 0, 0, 0, 0]
    truth = 1 * (vectors[:, 0] * vectors[:, 1] > 0)
    model = fit(vectors[:600], truth[:600], Recipe(**PLAIN, classifier="network"), 0.1)
    assert (model.chances(vectors[600:]).argmax(axis=1) == truth[600:]).mean() > 0.9


@given(st.integers(0, 1000), st.integers(1, 19))
def test_copies_that_tie_for_the_last_place_all_vote(seed, k):
    rng = np.random.default_rng(seed)
    points, classes = rng.normal(size=(6, 2))[rng.integers(6, size=20)], np.arange(20) // 7
    queries = rng.normal(size=(5, 2))
    distances = np.linalg.norm(queries[:, None] - points, axis=2)
    votes = (distances <= np.sort(distances)[:, [k - 1]]) @ np.eye(3)[classes]
    found = Neighbours(points.astype(np.float32), classes, k).scores(queries)
    assert found == pytest.approx(vote_scores(votes, classes))


@pytest.mark.parametrize("share", [0.5, 0.9, 0.99])
def test_pca_keeps_the_fewest_axes_that_hold_the_share(share):
    vectors = clouds(200, 0.5, 6)[0] * [9, 5, 3, 1, 0.3, 0.1]
    assert principal_axes(vectors, [share])[0].shape == (6, PCA(share).fit(vectors).n_components_)


@pytest.mark.parametrize("classifier", ["knn", "network"])
def test_examples_that_are_all_alike_give_no_opinion(classifier):
    recipe = Recipe(("fof_f",), pca_share=0.9, classifier=classifier)
    model = fit(np.ones((20, 6)), np.arange(20) // 10, recipe, 0.1)
    assert model.chances(np.ones((1, 6)))[0, :2] == pytest.approx(0.5, abs=0.1)


def test_more_neighbours_than_examples_are_refused():
    with pytest.raises(RigdError, match="smaller --k"):
        fit(*clouds(20, 0.5, 7), Recipe(**PLAIN, k=25), 0.1)


def test_a_far_scale_is_refused_before_any_particle_comes():
    with pytest.raises(RigdError, match=r"0\.1 mm pixels, too far from 0\.01 mm"):
        load_model().check_scale(0.01)


def test_loading_a_model_needs_no_analysis_library():
    script = """
import sys
from rigd.classifier.model import load_model
assert load_model().classify([], 0.1) == []
assert not {"sklearn", "pandas", "skimage"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
