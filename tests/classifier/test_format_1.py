"""Release 0.1.0 wrote the files in format1/: two models, and their answers for rendered cutouts."""

from pathlib import Path

import numpy as np
import pytest

from rigd.classifier.model import load_model
from rigd.features.stored import stored_descriptors
from rigd.records import Cutout

FOLDER = Path(__file__).with_name("format1")
with np.load(FOLDER / "answers.npz") as file:
    RELEASED = dict(file)
CUTOUTS = [Cutout(RELEASED[f"light{i}"], RELEASED[f"mask{i}"]) for i in range(24)]


@pytest.mark.parametrize("kind", ["knn", "network"])
def test_a_released_model_gives_the_answers_that_it_gave(kind):
    answers = load_model(FOLDER / f"{kind}.npz").classify(CUTOUTS, 0.1)
    labels, confidences, _ = zip(*answers, strict=True)
    assert list(labels) == RELEASED[f"{kind}_labels"].tolist()
    assert confidences == pytest.approx(RELEASED[f"{kind}_confidences"], abs=1e-5)


@pytest.mark.parametrize("pixel_mm", [0.1, 0.07])
def test_stored_descriptors_serve_without_the_pictures_if_the_model_needs_no_more(pixel_mm):
    knn, stored = load_model(FOLDER / "knn.npz"), stored_descriptors(CUTOUTS, pixel_mm)
    assert knn.uses_stored(pixel_mm)
    assert not load_model(FOLDER / "network.npz").uses_stored(pixel_mm)
    answers = knn.classify_stored(stored, [], pixel_mm)
    assert [a.label for a in answers] == [a.label for a in knn.classify(CUTOUTS, pixel_mm)]
    for answer in answers:
        logs = np.frombuffer(answer.likelihoods, "<f2").astype(float)
        assert np.nanmax(logs) == 0
        assert 1 / np.nansum(np.exp(logs)) == pytest.approx(answer.confidence, abs=1e-3)
