import cv2
import numpy as np
import pytest

from benchmarks import accuracy
from rigd.classes import GRAUPEL, LABELS, RAINDROP, SNOWFLAKE
from rigd.classifier.model import SHIPPED_MODEL, load_model
from rigd.learning.shipped import build, rendered
from rigd.vision.isolate import isolate
from tests.drawing import expose, star


def label_of(cover):
    cutout = isolate(expose(180 * cover)).cutout
    return load_model().classify([cutout], 0.1)[0][0]


def test_the_file_is_what_the_code_now_builds(sim_frames):
    """If this fails, run `python -m rigd.learning.shipped models/default.npz`."""
    model = load_model()
    assert SHIPPED_MODEL.read_bytes() == (sim_frames.parent / "models/default.npz").read_bytes()
    points = (rendered(30, seed=0)[0] - model.centre) @ model.projection
    gaps = np.abs(points[:, None] - model.card["first_examples"]).max(axis=2).min(axis=0)
    # Another processor rounds differently, which may change how a few particles grow.
    assert np.median(gaps) < 0.01


def test_a_seed_gives_one_model():
    one, again, other = (build(60, seed).classifier.points for seed in (1, 1, 2))
    assert np.array_equal(one, again)
    assert not np.array_equal(one, other)


@pytest.mark.parametrize("radius", [8, 12, 20])
@pytest.mark.parametrize("stretch", [1, 1.2])
def test_a_smooth_disc_or_ellipse_is_a_raindrop(radius, stretch):
    ellipse = (160, 120), (2 * radius * stretch, 2 * radius), 90
    assert label_of(cv2.ellipse(np.zeros((240, 320)), ellipse, 1, cv2.FILLED)) == RAINDROP


@pytest.mark.parametrize("radius", [10, 20, 35])
def test_a_lumpy_ball_is_graupel(radius):
    cover = cv2.circle(np.zeros((240, 320)), (160, 120), radius, 1, cv2.FILLED)
    for angle in np.random.default_rng(radius).uniform(0, 2 * np.pi, 9):
        at = np.rint((160, 120) + 0.85 * radius * np.array([np.cos(angle), np.sin(angle)]))
        cv2.circle(cover, at.astype(int).tolist(), radius // 3, 1, cv2.FILLED)
    assert label_of(cover) == GRAUPEL


def test_likelihoods_of_new_rendered_particles_give_their_mix_at_every_size():
    vectors, truth, sizes_px = rendered(450, seed=5)
    chances = np.exp(load_model().log_likelihoods(lambda *_: vectors))
    for sized in (sizes_px < 20, sizes_px >= 20):
        for own in range(len(LABELS)):
            assert accuracy.likeliest_mix(chances[sized & (truth == own)])[own] > 0.93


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


@pytest.mark.parametrize(("blur_px", "within"), [(None, 0.03), ((1.5, 3), 0.04)])
def test_likelihoods_of_real_crops_give_their_mix(real_data, blur_px, within):
    _, graupel, rain = accuracy.estimated_mixes(real_data / "particles", blur_px).T
    assert graupel == pytest.approx(accuracy.TRUE_SHARES, abs=within)
    assert graupel[0] < 0.02
    assert rain.max() < 0.01
