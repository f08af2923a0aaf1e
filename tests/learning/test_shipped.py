import cv2
import numpy as np
import pytest

from benchmarks import accuracy
from rigd.classes import GRAUPEL, SNOWFLAKE
from rigd.classifier.model import SHIPPED_MODEL, load_model
from rigd.features.table import describe
from rigd.learning.shipped import build
from rigd.simulation.specimens import specimens
from rigd.vision.isolate import isolate
from tests.drawing import expose, star


def label_of(cover):
    cutout = isolate(expose(180 * cover)).cutout
    return load_model().classify([cutout], 0.1)[0][0]


def test_the_file_is_what_the_code_now_builds(sim_frames):
    """If this fails, run `python -m rigd.learning.shipped models/default.npz`."""
    model = load_model()
    assert SHIPPED_MODEL.read_bytes() == (sim_frames.parent / "models/default.npz").read_bytes()
    particles = [isolate(image) for _, image in specimens(60, seed=0)]
    vectors = describe([particle.cutout for particle in particles if particle], model.descriptors)
    points = (vectors - model.centre) @ model.projection
    # Another processor rounds differently, which may change how a few particles grow.
    assert np.median(np.abs(points - model.classifier.points[: len(points)]).max(axis=1)) < 0.01


def test_a_seed_gives_one_model():
    one, again, other = (build(200, seed).classifier.points for seed in (1, 1, 2))
    assert np.array_equal(one, again)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize("radius", [5, 10, 20, 45])
@pytest.mark.parametrize("stretch", [1, 1.2, 1.4])
def test_a_disc_or_ellipse_is_graupel(radius, stretch):
    ellipse = (160, 120), (2 * radius * stretch, 2 * radius), 25
    assert label_of(cv2.ellipse(np.zeros((240, 320)), ellipse, 1, cv2.FILLED)) == GRAUPEL


@pytest.mark.parametrize("radius", [12, 25, 60])
def test_a_star_is_a_snowflake(radius):
    assert label_of(star(160, 120, radius)) == SNOWFLAKE


def test_a_large_star_of_thin_arms_is_not_taken_for_its_hub():
    cover = np.zeros((240, 320))
    for x, y in 115 * np.array([(1, 0), (0.5, 0.87), (-0.5, 0.87)]):
        cv2.line(cover, (round(160 - x), round(120 - y)), (round(160 + x), round(120 + y)), 1)
    assert label_of(cover) == SNOWFLAKE


def test_simulated_storms():
    assert accuracy.storm_accuracy(range(3), frames=20) >= 0.97


def test_real_crops_and_the_frames_that_they_came_from(real_data):
    crops = accuracy.shipped_score(real_data / "particles")
    assert crops["accuracy"] >= 0.90
    assert crops["balanced_accuracy"] >= 0.88
    frames = accuracy.replayed_score(real_data)
    assert frames["accuracy"] >= crops["accuracy"] - 0.02
    assert frames["balanced_accuracy"] >= 0.88


def test_real_crops_from_another_camera(real_data):
    assert accuracy.shipped_score(real_data / "masc")["balanced_accuracy"] >= 0.85


def test_training_on_real_crops(real_data):
    found = accuracy.trained_score(real_data / "particles")
    assert found["accuracy"] >= 0.92
    assert found["balanced_accuracy"] >= 0.91


def test_real_labels_hold_under_gain_turns_and_flips(real_data):
    assert max(accuracy.changed_shares(real_data / "particles").values()) < 0.03


def test_confidence_in_real_labels_is_calibrated(real_data):
    counts, confidence, right = np.transpose(accuracy.reliability(real_data / "particles"))
    assert np.average(np.abs(confidence - right), weights=counts) < 0.05
