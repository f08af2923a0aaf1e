import csv

import cv2
import numpy as np
import pytest

from rigd.errors import RigdError
from rigd.simulation.folders import write_crops
from rigd.simulation.storm import Storm, render


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_a_recording_holds_the_storm_and_its_truth(rigd, tmp_path):
    options = "--frames 3 --width 320 --height 200 --seed 4 --fps 10 --start 2027-02-01T00:00"
    rigd("simulate", tmp_path, *options.split())
    expected = list(render(Storm(seed=4, width=320, height=200, fps=10), 3))
    times = rows_of(tmp_path / "frames.csv")
    assert times[1] == {"file": "000001.png", "time": "2027-02-01T00:00:00.100000Z"}
    for row, (frame, _) in zip(times, expected, strict=True):
        assert np.array_equal(cv2.imread(tmp_path / row["file"], -1), frame.pixels)
    written = [(row["label"], int(row["pixel_count"])) for row in rows_of(tmp_path / "truth.csv")]
    assert written == [(t.label, t.pixel_count) for _, truths in expected for t in truths]


def test_the_options_set_the_weather(rigd, tmp_path):
    options = "--frames 2 --width 320 --height 200 --graupel-share 1 --rain-share 0.5 --drops disc"
    rigd("simulate", tmp_path, *options.split(), "--blowing", 5, "--mass-factor", 0.3)
    rows = rows_of(tmp_path / "truth.csv")
    assert {row["label"] for row in rows} == {"graupel", "raindrop", "blowing"}
    for row in (row for row in rows if row["label"] == "graupel"):
        assert float(row["mass_mg"]) < 0.7 * 0.078 * float(row["max_dimension_mm"]) ** 2.8


def test_crops_go_in_class_folders(rigd, tmp_path):
    rigd("simulate", tmp_path / "new" / "crops", "--crops", 6)
    folders = (tmp_path / "new" / "crops").iterdir()
    assert {f.name: len(list(f.glob("*.png"))) for f in folders} == {"snowflake": 3, "graupel": 3}


@pytest.mark.parametrize("target", ["", "notes.txt"])
def test_nothing_is_overwritten(tmp_path, target):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(RigdError, match="new or empty folder"):
        write_crops(tmp_path / target, [("graupel", np.zeros((4, 4), np.uint8))])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    "options", ["--fps nan", "--start soon", "--crops 4 --hours 1", "--width 64 --particles 900"]
)
def test_a_bad_option_is_refused_before_anything_is_written(rigd, tmp_path, options):
    rigd.refusal("simulate", tmp_path / "out", *options.split())
    assert not (tmp_path / "out").exists()


def test_the_committed_recording_is_small_and_shows_both_classes(sim_frames):
    assert sum(path.stat().st_size for path in sim_frames.iterdir()) < 5e6
    assert {row["label"] for row in rows_of(sim_frames / "truth.csv")} == {"snowflake", "graupel"}
