from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from rigd.classifier.recipe import Recipe
from rigd.learning.compare import compare
from rigd.learning.scores import CONFUSIONS, score
from rigd.learning.validation import cross_validate

NAMES = ("fof_m", "gtdm_f", "com_f")


@pytest.fixture(scope="module")
def muddled(examples):
    """With some wrong labels, so that different methods make different mistakes."""
    labels = np.random.default_rng(0).permutation([item.label for item in examples.items])
    items = [e._replace(label=str(label)) for e, label in zip(examples.items, labels, strict=True)]
    return replace(examples, items=items)


@pytest.mark.parametrize(("k", "standardise"), [(5, True), (5, False), (None, True)])
def test_every_row_is_what_training_would_score(muddled, k, standardise):
    recipe = Recipe(NAMES, standardise, learn_metric=False, k=k)
    default, *rows = compare(muddled, recipe)
    assert default["table"] == "default"
    assert Counter(row["table"] for row in rows) == {"single": 3, "pair": 3, "pca": 9}
    for row in rows:
        alone = replace(recipe, descriptors=tuple(row["features"].split("+")), pca_share=row["pca"])
        chances = cross_validate(muddled, muddled.described(alone.descriptors, 0.1), alone)
        expected = score(muddled.truth, chances, muddled.blocks)
        assert [row[cell] for cell in CONFUSIONS] == [expected[cell] for cell in CONFUSIONS], row


def test_the_network_can_be_compared(examples):
    _, single, *reduced = compare(examples, Recipe(("hos",), classifier="network"))
    assert single["accuracy"] > 0.9
    assert [row["pca"] for row in reduced] == [0.99, 0.95, 0.9]
    assert single["length"] == 16 > reduced[0]["length"] >= reduced[2]["length"]
