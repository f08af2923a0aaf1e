import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from rigd.classes import LABELS
from rigd.learning.scores import CONFUSIONS, SKILLS, full_score, score

SURE_OF = np.eye(len(LABELS))


@given(st.lists(st.integers(1, 30), min_size=len(CONFUSIONS), max_size=len(CONFUSIONS)))
def test_skills_match_scikit_learn(counts):
    truth, said = np.divmod(np.arange(len(counts)).repeat(counts), len(LABELS))
    found = score(truth, SURE_OF[said], np.arange(len(truth)) % 7)
    precision, recall, *_ = metrics.precision_recall_fscore_support(truth, said, average=None)
    expected = [
        metrics.accuracy_score(truth, said),
        metrics.balanced_accuracy_score(truth, said),
        *recall,
        *(1 - precision),
        metrics.cohen_kappa_score(truth, said),
    ]
    assert [found[name] for name in SKILLS] == pytest.approx(expected)
    assert [found[name] for name in CONFUSIONS] == counts
    assert all(found[f"{name}_low"] <= found[name] <= found[f"{name}_high"] for name in SKILLS)


def test_independent_examples_get_jeffreys_interval_and_spells_a_wider_one():
    truth, said = np.ones(100, int), SURE_OF[1 * (np.arange(100) >= 20)]
    apart = score(truth, said, np.arange(100))
    interval = apart["pod_graupel_low"], apart["pod_graupel_high"]
    assert interval == pytest.approx(stats.beta(80.5, 20.5).interval(0.95), abs=0.01)
    assert score(truth, said, np.arange(100) // 10)["pod_graupel_low"] < interval[0] - 0.1


def test_no_mistake_is_not_certainty_and_an_absent_class_has_no_score():
    found = score(np.ones(10, int), SURE_OF[[1] * 10], np.arange(10))
    assert found["accuracy"] == 1
    assert found["accuracy_low"] < 0.85
    assert found["balanced_accuracy"] is found["pod_snowflake"] is found["heidke_low"] is None


def test_size_classes_share_out_the_examples(examples):
    large = np.array([item.size_mm >= 4 for item in examples.items])
    parts = full_score(examples, SURE_OF[examples.truth ^ large])["by_size"]
    assert sum(part["n"] for part in parts) == 45
    assert [(part["size_mm"], part["accuracy"]) for part in parts] == [("2-4", 1), ("4-8", 0)]
