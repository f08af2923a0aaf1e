"""How well the shipped model and `rigd train`'s defaults label snow, real and simulated."""

import csv
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.figures import Figure, report
from benchmarks.scoring import overlap, sightings_with_truth
from rigd.classes import LABELS
from rigd.classifier.model import load_model
from rigd.classifier.recipe import Recipe
from rigd.learning.examples import read_examples
from rigd.learning.scores import full_score, score
from rigd.learning.training import train
from rigd.pipeline.replay import replay
from rigd.recordings.images import read_image
from rigd.records import Box
from rigd.settings import Settings, StoreSettings
from rigd.simulation.storm import Storm
from rigd.vision.isolate import isolate

PIXEL_MM = 0.1
CONFIDENCE_BANDS = (0.5, 0.8, 0.95, 1.0)
TRUE_SHARES = (0, 0.1, 0.3, 1)


def with_gain(gain):
    return lambda image: cv2.convertScaleAbs(image, alpha=gain)


def turned_obliquely(image):
    padded = np.pad(image, max(image.shape) // 2)
    height, width = padded.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 37, 1)
    return cv2.warpAffine(padded, turn, (width, height))


CHANGES = {
    "gain −30%": with_gain(0.7),
    "gain +30%": with_gain(1.3),
    "flipped": np.fliplr,
    "turned 90°": np.rot90,
    "turned 37°": turned_obliquely,
}


def shipped_score(folder):
    examples = read_examples(folder, PIXEL_MM)
    return full_score(examples, examples.chances_by(load_model()))


def trained_score(folder):
    return train(read_examples(folder, PIXEL_MM), Recipe()).score


def replayed_score(real_data):
    """Of the stored row that best overlaps each published box. With no such row, it is wrong."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "real.db")
        replay(real_data / "frames", Settings(store=StoreSettings(path=path)), load_model())
        with closing(sqlite3.connect(path)) as connection:
            query = "SELECT frame, label, x, y, width, height FROM particles"
            rows = connection.execute(query).fetchall()
    names = sorted(file.name for file in (real_data / "frames").glob("*.png"))
    with (real_data / "frames-truth.csv").open() as file:
        truths = list(csv.DictReader(file))
    classes = np.array([LABELS.index(truth["label"]) for truth in truths])
    said = 1 - classes
    for index, truth in enumerate(truths):
        box = Box(*(int(truth[name]) for name in Box._fields))
        near = [
            (overlap(box, Box(*at)), label) for n, label, *at in rows if names[n] == truth["file"]
        ]
        shared, label = max(near, default=(0, None))
        if shared:
            said[index] = LABELS.index(label)
    return score(classes, np.eye(len(LABELS))[said], np.arange(len(truths)) // 14)


def changed_shares(folder):
    """For each of CHANGES, the share of the shipped model's labels that it alters."""
    model, images = load_model(), [read_image(path) for path in sorted(folder.glob("*/*"))]

    def labels(change):
        cutouts = [isolate(np.ascontiguousarray(change(image))).cutout for image in images]
        return np.array([label for label, *_ in model.classify(cutouts, PIXEL_MM)])

    before = labels(lambda image: image)
    return {name: np.mean(labels(change) != before) for name, change in CHANGES.items()}


def reliability(folder):
    """For each band of confidence: its crops, their mean confidence, and the share right."""
    examples = read_examples(folder, PIXEL_MM)
    chances = examples.chances_by(load_model())
    confidence, right = chances.max(axis=1), chances.argmax(axis=1) == examples.truth
    band = np.digitize(confidence, CONFIDENCE_BANDS[1:-1])
    return [
        (rows.sum(), confidence[rows].mean(), right[rows].mean())
        for rows in (band == b for b in np.unique(band))
    ]


def likeliest_mix(likelihoods, weights=None):
    """The classes' shares, by 200 steps of expectation–maximisation from equal ones."""
    mix = np.ones(likelihoods.shape[1])
    for _ in range(200):
        mix = np.average(likelihoods * mix / (likelihoods @ mix)[:, None], 0, weights)
    return mix


def estimated_mixes(folder, blur_px=None, below_mm=np.inf):
    """The likeliest mix for each of TRUE_SHARES of graupel, from the pictures alone."""
    rng, found = np.random.default_rng(0), []
    for path in sorted(folder.glob("*/*")):
        image = read_image(path)
        if isolate(image).max_dimension_px * PIXEL_MM < below_mm:
            if blur_px:
                image = cv2.GaussianBlur(np.pad(image, 12), (0, 0), rng.uniform(*blur_px))
            found.append((isolate(image).cutout, LABELS.index(path.parent.name)))
    cutouts, truth = zip(*found, strict=True)
    logs = [np.frombuffer(a.likelihoods, "<f2") for a in load_model().classify(cutouts, PIXEL_MM)]
    likelihoods, evened = np.exp(logs, dtype=float), 1 / np.bincount(truth)
    weights = [(np.array([1 - share, share]) * evened).take(truth) for share in TRUE_SHARES]
    return np.array([likeliest_mix(likelihoods, each) for each in weights])


def storm_accuracy(seeds, frames):
    """Of whole sightings, through the pipeline. At 3 fps nearly all are of new particles."""
    right = []
    for seed in seeds:
        storm = Storm(seed=seed, fps=3, graupel_share=0.5, gain=(1, 0.4, 1.6)[seed % 3])
        pairs, _ = sightings_with_truth(storm, frames)
        right += [row.label == truth.label for row, truth in pairs if truth and not truth.cut]
    return np.mean(right)


def measure() -> Iterator[Figure]:
    right = storm_accuracy(range(100, 112), 30)
    yield Figure("Shipped model, simulated storms", f"{right:.1%}", "≥ 97%", right >= 0.97)
    if "RIGD_REAL_DATA" not in os.environ:
        yield Figure("Real snow", "skipped: RIGD_REAL_DATA is not set")
        return
    real_data = Path(os.environ["RIGD_REAL_DATA"])
    particles = real_data / "particles"
    crops, frames = shipped_score(particles), replayed_score(real_data)
    yield _figure("Shipped model, real crops", crops, 0.90, 0.88)
    yield _figure("Shipped model, real frames replayed", frames, crops["accuracy"] - 0.02, 0.88)
    yield _figure("Shipped model, another camera", shipped_score(real_data / "masc"), 0, 0.85)
    yield _figure("`rigd train`, real crops, by time", trained_score(particles), 0.92, 0.91)
    for part in crops["by_size"]:
        yield Figure(
            f"Real crops of {part['size_mm']} mm", f"{part['accuracy']:.1%} of {part['n']}"
        )
    for name, mixes in {
        "real crops": estimated_mixes(particles),
        "blurred by 1.5–3 px": estimated_mixes(particles, blur_px=(1.5, 3)),
        "under 3.2 mm": estimated_mixes(particles, below_mm=3.2),
        "another camera": estimated_mixes(real_data / "masc"),
    }.items():
        shares = ", ".join(f"{share:.1%}" for share in mixes[:, 1])
        yield Figure(
            f"Graupel for {TRUE_SHARES}: {name}", f"{shares}; rain {mixes[:, 2].max():.1%}"
        )
    for name, share in changed_shares(particles).items():
        yield Figure(f"Real labels that change: {name}", f"{share:.1%}", "< 3%", share < 0.03)
    for count, confidence, right in reliability(particles):
        yield Figure(
            f"Real crops, mean confidence {confidence:.1%}", f"{right:.1%} of {count} right"
        )


def _figure(work, found, accuracy, balanced):
    plain, even = (
        "{:.1%} ({:.0%}–{:.0%})".format(*(found[name + end] for end in ("", "_low", "_high")))
        for name in ("accuracy", "balanced_accuracy")
    )
    target = f"≥ {accuracy:.1%}, " * bool(accuracy) + f"balanced ≥ {balanced:.1%}"
    met = found["accuracy"] >= accuracy and found["balanced_accuracy"] >= balanced
    return Figure(work, f"{plain}, balanced {even}", target, met)


if __name__ == "__main__":
    report(measure())
