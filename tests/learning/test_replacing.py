from dataclasses import replace

import numpy as np
import pytest

from benchmarks import replacing
from rigd.classifier.model import load_model, save_model
from rigd.classifier.recipe import Recipe
from rigd.errors import RigdError
from rigd.learning.contest import contest
from rigd.learning.examples import read_examples
from rigd.learning.history import earlier_models, install, put_back
from rigd.learning.refining import fit_weights
from rigd.learning.scores import score
from rigd.learning.training import train
from rigd.simulation.folders import write_crops
from rigd.simulation.specimens import specimens

OTHER = {"snowflake": "graupel", "graupel": "snowflake"}


@pytest.fixture(scope="module")
def snow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered")
    write_crops(folder, specimens(300, seed=3))
    return read_examples(folder, 0.1)


@pytest.fixture(scope="module")
def right(snow):
    return snow.chosen(np.random.default_rng(0).permutation(len(snow.items)) < 144)


@pytest.fixture(scope="module")
def good(right):
    return train(right, Recipe()).model


def miscalled(examples, every):
    items = list(examples.items)
    items[::every] = [item._replace(label=OTHER[item.label]) for item in items[::every]]
    return replace(examples, items=items)


def challenge(examples, current):
    return contest(examples, train(examples, Recipe()).chances, current)


def test_labels_that_turn_wrong_replace_nothing_and_each_score_is_its_models(right, good):
    result = challenge(spoilt := miscalled(right, every=4), good)
    assert not result.new_wins
    assert "trained on 144" in result.labels
    assert result.current == score(spoilt.truth, spoilt.chances_by(good), spoilt.blocks)


def test_careless_labels_leave_the_shipped_model_its_say_and_contrary_ones_do_not():
    truth = np.arange(160) % 2
    sure, vague = (np.array([[p, 1 - p, 0], [1 - p, p, 0]])[truth] for p in (0.999, 0.55))
    careless = np.where(np.arange(160) < 40, 1 - truth, truth)
    assert fit_weights(vague, sure, careless).base > 0.5
    contrary = fit_weights(sure[:, [1, 0, 2]], sure, 1 - truth)
    assert contrary.own > contrary.base + 0.2


def test_hard_cases_alone_replace_nothing_and_would_do_no_harm(snow):
    hard = replacing.queued(snow, 37, 0, np.random.default_rng(0))
    assert not challenge(hard, load_model()).new_wins
    forced = train(hard, Recipe()).model
    assert min(replacing.skill(snow, forced) - replacing.skill(snow, load_model())) > -0.02


def test_the_current_model_is_scored_on_random_labels_that_are_new_to_it(snow, good):
    seen = snow.seen_by(good)
    items = [item._replace(is_random=row % 2 == 0) for row, item in enumerate(snow.items)]
    result = challenge(replace(snow, items=items), good)
    assert result.labels == f"{(~seen[::2]).sum()} held-out random-queue labels"


def test_labels_that_contradict_the_shipped_model_overrule_it_and_can_be_undone(snow, right):
    contrary = miscalled(right, every=1)
    assert challenge(contrary, load_model()).new_wins
    model = train(contrary, Recipe()).model
    assert max(replacing.skill(snow, model)) < 0.2
    assert challenge(right, model).new_wins


def test_a_model_for_a_far_scale_is_no_rival(right, good):
    assert challenge(right, replace(good, pixel_mm=0.01)) is None


def test_a_refined_model_comes_back_from_its_file(snow, good, tmp_path):
    save_model(good, tmp_path / "m.npz")
    assert np.array_equal(snow.chances_by(load_model(tmp_path / "m.npz")), snow.chances_by(good))


def test_every_earlier_model_is_kept_and_can_be_put_back(good, tmp_path):
    path, contents = tmp_path / "rigd.model.npz", {}
    assert [(model.id, model.in_service) for model in earlier_models(path)] == [("shipped", True)]
    for calibration in (1, 2, 3):
        install(replace(good, calibration=calibration), path)
        contents[load_model(path).name[-8:]] = path.read_bytes()
    for model_id, content in contents.items():
        put_back(path, model_id)
        assert path.read_bytes() == content
    put_back(path, "shipped")
    listed = {model.id: (model.labels, model.in_service) for model in earlier_models(path)}
    assert listed == dict.fromkeys(contents, (144, False)) | {"shipped": (0, True)}
    with pytest.raises(RigdError, match="no earlier model"):
        put_back(path, "../rigd.model")


def test_on_real_crops_training_never_costs_two_points(real_data):
    examples = read_examples(real_data / "particles", 0.1)
    for count, random_share in ((40, 1), (100, 0.5), (200, 1)):
        assert min(replacing.trial(examples, count, random_share, seed=0).in_service) > -0.02
