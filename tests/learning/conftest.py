import shutil
from functools import partial

import cv2
import numpy as np
import pytest

from rigd.learning.examples import read_examples
from tests import rig


def drawn(label, rng):
    """A lumpy ball or a plain star: any sound method tells them apart."""
    image, radius = np.zeros((100, 100), np.uint8), rng.uniform(12, 19)
    if label == "graupel":
        cv2.ellipse(image, ((50, 50), (2 * radius, 1.8 * radius), rng.uniform(0, 180)), 200, -1)
        for angle in rng.uniform(0, 2 * np.pi, 7):
            at = 50 + 0.8 * radius * np.array([np.cos(angle), np.sin(angle)])
            cv2.circle(image, at.astype(int).tolist(), int(radius / 3), 170, -1)
    else:
        for angle in rng.uniform(0, 0.5, 6) + np.arange(6):
            tip = 50 + radius * np.array([np.cos(angle), np.sin(angle)])
            cv2.line(image, (50, 50), tip.astype(int).tolist(), 150, 3)
    noisy = cv2.GaussianBlur(image, (0, 0), 0.8) + rng.normal(10, 1.5, image.shape)
    return noisy.clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def crops(tmp_path_factory):
    """30 snowflakes and 15 graupel, a minute apart."""
    folder, rng = tmp_path_factory.mktemp("crops"), np.random.default_rng(0)
    for minute in range(45):
        label = "snowflake" if minute % 3 else "graupel"
        (folder / label).mkdir(exist_ok=True)
        cv2.imwrite(folder / label / f"20270117T04{minute:02}00.png", drawn(label, rng))
    return folder


@pytest.fixture
def own_crops(crops, tmp_path):
    return shutil.copytree(crops, tmp_path / "crops")


@pytest.fixture(scope="session")
def examples(crops):
    return read_examples(crops, 0.1)


@pytest.fixture(scope="session")
def replayed(rigd, sim_frames, tmp_path_factory):
    path = tmp_path_factory.mktemp("replayed") / "rigd.db"
    rigd("replay", sim_frames, "--db", path)
    return path


@pytest.fixture
def db(replayed, tmp_path):
    return shutil.copy(replayed, tmp_path / "rigd.db")


@pytest.fixture
def sql(db):
    return partial(rig.sql, db)
