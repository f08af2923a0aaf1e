import numpy as np
import pytest

from rigd.classifier.model import load_model
from rigd.features.stored import AT_ONCE, STORED, stored_descriptors, unpacked
from rigd.features.table import describe
from rigd.pipeline.labeller import Labeller
from rigd.pipeline.steps import Pipeline
from rigd.records import Cutout
from rigd.settings import Settings
from rigd.simulation.storm import Storm, render
from rigd.store.database import Database
from rigd.store.writer import Writer
from tests.rig import sql
from tests.store.rows import RUN


@pytest.fixture(scope="module")
def cutouts():
    rng = np.random.default_rng(1)
    lights = [
        np.pad(rng.integers(60, 200, rng.integers(1, 40, 2), np.uint8), 4)
        for _ in range(3 * AT_ONCE + 9)
    ]
    return [Cutout(light, np.uint8(light > 0)) for light in lights]


def test_the_stored_descriptors_are_those_of_the_table(cutouts):
    stored = unpacked(stored_descriptors(cutouts, 0.1), STORED)
    assert np.array_equal(stored, describe(cutouts, STORED).astype(np.float16))


def test_a_label_does_not_depend_on_the_sightings_that_it_is_made_with(cutouts):
    labeller, rows = Labeller(load_model(None), 0.1), [{} for _ in cutouts]
    labeller.add(rows, cutouts)
    labeller.hand_over()()
    assert rows[::20] == [labeller.preview([{}], [cutout])[0] for cutout in cutouts[::20]]


def test_a_picture_that_cannot_be_classified_costs_no_other_its_label(cutouts):
    labeller, rows = Labeller(load_model(None), 0.1), [{}, {}, {}]
    labeller.add(rows, [cutouts[0], None, cutouts[1]])
    labeller.hand_over()()
    assert ["label" in row for row in rows] == [True, False, True]


@pytest.mark.parametrize("keep_crops", ["all", "best"])
def test_the_same_is_stored_whoever_labels_and_encodes_it(tmp_path, keep_crops):
    stored = []
    for is_behind in (True, False):
        settings = Settings(store={"path": tmp_path / f"{is_behind}.db", "keep_crops": keep_crops})
        pipeline = Pipeline(settings, load_model(None))
        for frame, _ in render(Storm(width=320, height=240, particles_per_frame=2), 20):
            pipeline.feed(frame)
        pipeline.flush()
        writer = Writer(Database(settings.store.path, create=True), RUN, settings)
        batch = pipeline.hand_over()
        if is_behind:
            batch.label()
            batch.encode_crops()
        writer.commit([batch], finished=True)
        query = "SELECT * FROM particles LEFT JOIN crops ON id = particle_id"
        stored.append(sql(settings.store.path, query))
    assert stored[0] == stored[1] != []


@pytest.mark.parametrize(
    ("keep_crops", "fps", "keeps_all"),
    [("auto", 140, True), ("auto", 500, False), ("all", 500, True)],
)
def test_a_torrent_of_sightings_keeps_one_crop_a_particle(tmp_path, keep_crops, fps, keeps_all):
    settings = Settings(store={"path": (db := tmp_path / "a.db"), "keep_crops": keep_crops})
    pipeline = Pipeline(settings.with_camera(fps=fps), load_model(None))
    for frame, _ in render(Storm(width=640, height=480, particles_per_frame=15, fps=fps), 30):
        pipeline.feed(frame)
    pipeline.flush()
    Writer(Database(db, create=True), RUN, settings).commit([pipeline.hand_over()], finished=True)
    [(sightings, tracks)] = sql(db, "SELECT count(*), count(DISTINCT track) FROM particles")
    assert sightings > 3 * tracks
    assert sql(db, "SELECT count(*) FROM crops") == [(sightings if keeps_all else tracks,)]
