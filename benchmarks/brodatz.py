"""Tables 4 and 5 of Araújo, Dias and Almeida (1994): eight Brodatz textures, 256 test views."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import PIL.Image
from skimage import transform
from sklearn.preprocessing import StandardScaler

from benchmarks.figures import Figure, report
from rigd.classifier.backpropagation import backpropagate
from rigd.features.high_order import WINDOW_PX, high_order_statistics

SEEDS = range(100, 105)  # each gives other views and other starting weights
TRAINING_VIEWS, TEST_VIEWS = 24, 32
VIEW_PX = 448  # the most whole windows that fit a 640 px plate at any angle
GAIN_RANGE = 0.9, 1.1
OVERLAPPING_STRIDE_PX = 4

# The paper's scores: by hidden nodes after 15,000 and 30,000 presentations, and by batch size.
TABLE_4 = {4: (208, 216), 6: (232, 240), 8: (248, 248)} | dict.fromkeys(
    (10, 12, 14, 16), (256, 256)
)
TABLE_5 = {1: 240, 4: 248, 8: 248, 16: 248, 24: 248, 32: 232, 192: 176}


def view_of(plate, rng):
    """Turned by any angle, shifted as far as the plate allows, and lit more or less."""
    angle = rng.uniform(0, 2 * np.pi)
    room_px = (len(plate) - VIEW_PX * (abs(np.cos(angle)) + abs(np.sin(angle)))) / 2 - 1
    centre = (len(plate) - 1) / 2 + rng.uniform(-room_px, room_px, 2)
    to_plate = transform.EuclideanTransform(translation=[-(VIEW_PX - 1) / 2] * 2)
    to_plate += transform.EuclideanTransform(rotation=angle, translation=centre)
    view = transform.warp(plate, to_plate, output_shape=(VIEW_PX, VIEW_PX), clip=False)
    return (view * rng.uniform(*GAIN_RANGE)).round().clip(0, 255).astype(np.uint8)


def described(plates, seed):
    """For each stride, the statistics by texture and view."""
    rng = np.random.default_rng(seed)
    views = [[view_of(plate, rng) for _ in range(TRAINING_VIEWS + TEST_VIEWS)] for plate in plates]
    return {
        stride: np.array([[high_order_statistics(view, stride) for view in row] for row in views])
        for stride in (WINDOW_PX, OVERLAPPING_STRIDE_PX)
    }


def correct(statistics, seed, nodes, presentations, batch):
    # Roots bring the moments to the unit of the mean, which standardising alone would not.
    inputs = statistics.copy()
    inputs[..., 1::4], inputs[..., 2::4] = np.sqrt(inputs[..., 1::4]), np.cbrt(inputs[..., 2::4])
    training, test = (part.reshape(-1, 16) for part in np.split(inputs, [TRAINING_VIEWS], axis=1))
    scaler, textures = StandardScaler().fit(training), np.arange(len(statistics))
    network = backpropagate(
        scaler.transform(training),
        textures.repeat(TRAINING_VIEWS),
        nodes,
        seed,
        presentations,
        batch,
    )
    return int((network.predict(scaler.transform(test)) == textures.repeat(TEST_VIEWS)).sum())


def measure() -> Iterator[Figure]:
    if "RIGD_REAL_DATA" not in os.environ:
        yield Figure("Brodatz textures", "skipped: RIGD_REAL_DATA is not set")
        return
    files = sorted(Path(os.environ["RIGD_REAL_DATA"], "brodatz").glob("*.gif"))
    plates = [np.array(PIL.Image.open(file).convert("L"), np.float32) for file in files]
    statistics = {seed: described(plates, seed) for seed in SEEDS}

    def figure(paper, nodes, presentations, batch=16, stride=WINDOW_PX):
        scores = [correct(statistics[s][stride], s, nodes, presentations, batch) for s in SEEDS]
        median = int(np.median(scores))
        return Figure(
            f"Brodatz: {nodes} nodes, {presentations:,} shown, batch {batch}, stride {stride}",
            f"{median}/256 ({min(scores)}–{max(scores)})",
            f"≥ {paper}",
            median >= paper,
        )

    for nodes, scores in TABLE_4.items():
        for presentations, paper in zip((15_000, 30_000), scores, strict=True):
            yield figure(paper, nodes, presentations)
    for batch, paper in TABLE_5.items():
        yield figure(paper, 8, 15_000, batch)
    for nodes in (10, 16):
        yield figure(256, nodes, 30_000, stride=OVERLAPPING_STRIDE_PX)


if __name__ == "__main__":
    report(measure())
