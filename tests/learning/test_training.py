from dataclasses import replace

import cv2
import numpy as np
import pytest

from rigd.classes import LABELS
from rigd.classifier.model import load_model
from rigd.classifier.recipe import Recipe
from rigd.errors import RigdError
from rigd.features.scale import at_scale
from rigd.features.table import DESCRIPTORS
from rigd.learning.examples import read_examples
from rigd.learning.history import install
from rigd.learning.training import train
from rigd.learning.validation import cross_validate
from rigd.simulation.drops import DISC, photograph_drop
from rigd.simulation.folders import write_crops
from rigd.simulation.optics import Light
from rigd.simulation.specimens import hard_specimens
from rigd.vision.isolate import isolate


@pytest.fixture(scope="module")
def trained(examples):
    return train(examples, Recipe())


@pytest.mark.parametrize(
    "recipe",
    [
        Recipe(tuple(DESCRIPTORS), pca_share=0.99),
        Recipe(("lbp", "gtdm_m"), standardise=False, learn_metric=False, k=5),
        Recipe(("hos",), classifier="network"),
    ],
)
def test_any_recipe_gives_a_file_that_labels_cutouts(examples, tmp_path, recipe):
    install(train(examples, recipe).model, tmp_path / "m.npz")
    model = load_model(tmp_path / "m.npz")
    labels, confidences, _ = zip(
        *model.classify([e.cutout for e in examples.items], 0.1), strict=True
    )
    assert np.mean(np.equal(labels, [e.label for e in examples.items])) > 0.9
    assert 0.5 <= min(confidences) <= max(confidences) <= 1
    assert model.card["trained_on"].items() >= {"snowflake": 30, "graupel": 15}.items()
    assert model.card["cross_validated"]["balanced_accuracy"] > 0.9


def test_remembering_a_block_earns_nothing(examples):
    """Each block has one label and one vector, both drawn by lot."""
    rng = np.random.default_rng(0)
    lots = rng.permutation(np.arange(20) % 2).repeat(20)
    items = [
        examples.items[0]._replace(
            label=("snowflake", "graupel")[lot], time_us=row // 20 * 10**9 + row, digest=str(row)
        )
        for row, lot in enumerate(lots)
    ]
    bursts, vectors = replace(examples, items=items), rng.normal(size=(20, 6)).repeat(20, axis=0)
    chances = cross_validate(bursts, vectors, Recipe(("fof_f",), k=3))
    assert (chances.argmax(axis=1) == bursts.truth).mean() < 0.75


def test_another_pixel_size_is_corrected(examples, trained, own_crops):
    model = trained.model
    for path in own_crops.rglob("*.png"):
        cv2.imwrite(path, cv2.resize(cv2.imread(path), None, fx=3, fy=3))
    finer = read_examples(own_crops, 0.1 / 3)
    corrected = at_scale([item.cutout for item in finer.items], finer.pixel_mm, model.pixel_mm)
    areas = [np.count_nonzero(item.cutout.mask) for item in examples.items]
    assert [np.count_nonzero(cutout.mask) for cutout in corrected] == pytest.approx(areas, rel=0.1)
    labels = [label for label, *_ in model.classify([e.cutout for e in finer.items], 0.1 / 3)]
    assert labels == [e.label for e in examples.items]


def test_a_model_of_snow_alone_still_knows_rain_and_needs_no_pictures(trained):
    drop = photograph_drop(2, 0.5, 0.5, 0.1, Light(smear_px=6), DISC).grey.astype(np.uint8)
    assert trained.model.classes == ("snowflake", "graupel")
    assert trained.model.classify([isolate(drop).cutout], 0.1)[0].label == "raindrop"
    assert trained.model.uses_stored(0.1)


def test_snow_that_passes_for_rain_is_learned_without_labels_of_rain(own_crops):
    rng = np.random.default_rng(0)
    for path in own_crops.glob("graupel/*"):
        outline = ((50, 50), rng.uniform(20, 36) * np.array([1, 0.9]), rng.uniform(0, 180))
        ball = cv2.ellipse(np.zeros((100, 100)), outline, 200, cv2.FILLED)
        noisy = cv2.GaussianBlur(ball, (0, 0), 0.8) + rng.normal(10, 1.5, ball.shape)
        cv2.imwrite(path, noisy.astype(np.uint8))
    smooth = read_examples(own_crops, 0.1)
    assert (smooth.chances_by(load_model()).argmax(axis=1) == LABELS.index("raindrop")).sum() > 12
    trained = train(smooth, Recipe())
    assert (trained.score["n"], trained.model.card["trained_on"]["raindrop"]) == (45, 0)
    assert trained.score["balanced_accuracy"] > 0.9
    drops = [isolate(image) for _, image in hard_specimens(20, 9, ["raindrop"])]
    answers = trained.model.classify([drop.cutout for drop in drops if drop], 0.1)
    assert np.mean([answer.label == "raindrop" for answer in answers]) > 0.8


@pytest.mark.parametrize("recipe", [Recipe(), Recipe(("outline", "shading"), classifier="network")])
def test_all_three_classes_can_be_learned(tmp_path, recipe):
    write_crops(tmp_path / "crops", hard_specimens(60, seed=1))
    (tmp_path / "crops" / "raindrop").rename(tmp_path / "crops" / "Rain")
    trained = train(read_examples(tmp_path / "crops", 0.1), recipe)
    install(trained.model, tmp_path / "m.npz")
    assert load_model(tmp_path / "m.npz").classes == LABELS
    assert trained.score["pod_raindrop"] > 0.7
    assert trained.score["balanced_accuracy"] > 0.7


def test_a_class_with_too_few_labels_is_named_and_left_out(examples, caplog):
    items = [examples.items[0]._replace(label="raindrop"), *examples.items[1:]]
    assert replace(examples, items=items).learnable().items == items[1:]
    assert "raindrop" in caplog.text


def test_only_a_model_is_ever_replaced(trained, db):
    before = db.read_bytes()
    for path in (db, db.parent):
        with pytest.raises(RigdError, match=r"move it away|name a file"):
            install(trained.model, path)
    assert db.read_bytes() == before
