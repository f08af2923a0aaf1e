import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.classifier.model import load_model
from rigd.features.stored import STORED, stored_descriptors, unpacked
from rigd.features.table import describe
from rigd.pipeline.deferred import AT_ONCE, Deferred
from rigd.pipeline.labeller import Labeller
from rigd.pipeline.steps import Pipeline
from rigd.records import Cutout
from rigd.settings import Settings
from rigd.simulation.storm import Storm, render
from rigd.store.database import Database
from rigd.store.writer import Writer
from tests.rig import sql
from tests.store.rows import RUN


@given(st.lists(st.integers(0, 2 * AT_ONCE), max_size=12))
def test_results_come_once_and_in_order_however_the_work_was_split(counts):
    deferred, total = Deferred(lambda items: [-item for item in items]), 0
    threads = set(threading.enumerate())
    for count in counts:
        deferred.add(range(total, total := total + count))
    assert deferred.take() == [-item for item in range(total)]
    assert set(threading.enumerate()) <= threads
    assert deferred.take() == []


@pytest.fixture(scope="module")
def cutouts():
    rng = np.random.default_rng(1)
    lights = [
        np.pad(rng.integers(60, 200, rng.integers(1, 40, 2), np.uint8), 4)
        for _ in range(AT_ONCE + 9)
    ]
    return [Cutout(light, np.uint8(light > 0)) for light in lights]


def test_the_stored_descriptors_are_those_of_the_table(cutouts):
    stored = unpacked(stored_descriptors(cutouts, 0.1), STORED)
    assert np.array_equal(stored, describe(cutouts, STORED).astype(np.float16))


def test_a_label_does_not_depend_on_the_sightings_that_it_is_made_with(cutouts):
    labeller, rows = Labeller(load_model(None), 0.1), [{} for _ in cutouts]
    labeller.add(rows, cutouts)
    labeller.finish()
    assert rows[::20] == [labeller.preview([{}], [cutout])[0] for cutout in cutouts[::20]]


def test_a_picture_that_cannot_be_classified_costs_no_other_its_label(cutouts):
    labeller, rows = Labeller(load_model(None), 0.1), [{}, {}, {}]
    labeller.add(rows, [cutouts[0], None, cutouts[1]])
    labeller.finish()
    assert [row["label"] is None for row in rows] == [False, True, False]


@pytest.mark.parametrize("keep_crops", ["all", "best"])
def test_the_same_crops_are_stored_whoever_encodes_them(tmp_path, keep_crops):
    stored = []
    for encodes_crops in (True, False):
        settings = Settings(
            store={"path": tmp_path / f"{encodes_crops}.db", "keep_crops": keep_crops}
        )
        pipeline = Pipeline(settings, load_model(None))
        pipeline.encodes_crops = encodes_crops
        for frame, _ in render(Storm(width=320, height=240, particles_per_frame=2), 20):
            pipeline.feed(frame)
        pipeline.flush()
        writer = Writer(Database(settings.store.path, create=True), RUN, settings)
        writer.commit([pipeline.take_batch()], finished=True)
        stored.append(sql(settings.store.path, "SELECT * FROM crops"))
    assert stored[0] == stored[1] != []
