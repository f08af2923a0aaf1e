"""Rendered snow, through the real pipeline, to what a user takes out."""

import cv2
import pytest

from benchmarks.spectra import compare
from rigd.api import Rig
from rigd.learning.examples import read_examples
from rigd.simulation.storm import Sizes, Storm


def test_concentration_by_size_is_right_with_large_flakes_and_dropped_frames(tmp_path):
    # A box of 12 mm fits in only 80% of the view, so this fails without its own volume.
    storm = Storm(seed=5, particles_per_frame=8, graupel_share=0.5, snowflake_sizes=Sizes(7, 14, 5))
    found = compare(storm, 300, 0.3, (0, 6, 20), tmp_path / "rigd.db")
    assert abs(found.errors).max() < 0.05


@pytest.fixture(scope="module")
def replayed(rigd, sim_frames, tmp_path_factory):
    db = tmp_path_factory.mktemp("replayed") / "rigd.db"
    rigd("replay", sim_frames, "--db", db)
    return db


def test_a_second_of_frames_is_one_short_event(replayed):
    rig = Rig(replayed)
    (event,) = rig.events().itertuples()
    assert event.short
    assert event.observed_share == pytest.approx(1, abs=0.01)
    assert rig.events().filter(regex="^(?!not).*_tracks").sum(axis=None) == len(rig.particles())
    assert 0 < event.snowflakes < event.snowflake_sightings


def test_exported_crops_are_what_training_reads(replayed, rigd, tmp_path):
    rigd("export", "crops", "--db", replayed, "--out", tmp_path)
    clear = Rig(replayed).sightings().query("~(cut | blurred | small)").drop_duplicates("track")
    assert len(list(tmp_path.glob("graupel/*.png"))) == sum(clear.label == "graupel") > 0
    assert len(read_examples(tmp_path, 0.1).items) == len(clear)


def test_the_report_shows_the_latest_event_with_its_crops(replayed, rigd, tmp_path):
    rigd("report", "--db", replayed, cwd=tmp_path)
    page = cv2.imread(str(tmp_path / "report.png"), cv2.IMREAD_GRAYSCALE)
    _, _, boxes, _ = cv2.connectedComponentsWithStats((page < 40).astype("uint8"))
    sheets = [page[y : y + h, x : x + w] for x, y, w, h, area in boxes[1:] if area > 20_000]
    assert len(sheets) == 2  # one for each class
    for sheet in sheets:
        assert 0.5 < (sheet < 40).mean() < 0.95
