"""docs/walkthrough.md, word for word, and the command that it leads to."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

PAGE = (Path(__file__).parents[1] / "docs/walkthrough.md").read_text(encoding="utf-8")
PLANTED = {
    label: (float(b), float(beta))
    for label, b, beta in re.findall(r"^\| (\w+) \| (\d+) \| ([\d.]+) \|$", PAGE, re.MULTILINE)
}


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    """The folder after the walk, and what each step printed."""
    folder = tmp_path_factory.mktemp("walkthrough")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = []
    for step in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL):
        result = subprocess.run(
            ["sh", "-ec", step], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        printed.append(result.stdout)
    return folder, printed


@pytest.fixture
def zr(walked):
    folder, _ = walked
    files = ("--radar", folder / "storm/radar.csv", "--gauge", folder / "storm/gauge.csv")
    return ("zr", "--db", folder / "storm.db", *files)


def rows_of(table):
    (_, *names), *lines = map(str.split, table.splitlines())
    return {
        first: {n: float(c) for n, c in zip(names, cells, strict=False) if n != "note" and c != "-"}
        for first, *cells in lines
    }


def test_planted_relations_come_back_through_the_real_pipeline(walked):
    folder, (_, _, _, table, *_) = walked
    with (folder / "storm/relations.csv").open() as file:
        assert {
            r["label"]: (float(r["B"]), float(r["beta"])) for r in csv.DictReader(file)
        } == PLANTED
    rows = rows_of(table)
    assert list(rows) == ["snowflake", "graupel", "mixed", "all"]
    for label, (b, beta) in PLANTED.items():
        assert rows[label]["B"] == pytest.approx(b, rel=0.15)
        assert rows[label]["beta"] == pytest.approx(beta, abs=0.15)
        assert rows[label]["beta_low"] < beta < rows[label]["beta_high"]
    assert rows["all"]["error_split"] < rows["all"]["error_single"] / 2
    for name in ("storm.png", "zr.png", "later.png"):
        with Image.open(folder / name) as picture:
            assert len(picture.getcolors(1 << 24)) > 100


def test_the_camera_is_the_third_instrument_and_agrees_with_the_gauge(walked):
    saved = json.loads((walked[0] / "relations.json").read_text())
    assert {row["beta_from"] for row in saved} == {"camera"}
    assert saved[-1]["camera_gauge_ratio"] == pytest.approx(1, abs=0.2)
    assert set(pd.read_csv(walked[0] / "windows.csv").event) == {1}


def test_the_camera_alone_comes_near_the_planted_relations(walked):
    rows = rows_of(walked[1][4])
    for label, (b, beta) in PLANTED.items():
        assert rows[label]["B"] == pytest.approx(b, rel=0.35)  # 20% in the camera's masses
        assert rows[label]["beta_low"] < beta < rows[label]["beta_high"]


def test_applied_relations_give_another_days_snowfall(walked):
    folder, (*_, table) = walked
    caught_mm = pd.read_csv(folder / "later/gauge.csv").amount_mm.to_numpy()
    assert rows_of(table)["2027-02-01"]["radar_mm"] == pytest.approx(caught_mm.sum(), rel=0.1)
    windows, true_mm_h = pd.read_csv(folder / "later.csv"), 60 * caught_mm.reshape(-1, 5).mean(1)
    by_type, by_one = (
        (windows[n] - true_mm_h).abs().sum() for n in ("radar_mm_h", "radar_single_mm_h")
    )
    assert by_type < by_one


def test_a_fixed_beta_for_each_event(rigd, zr):
    rows = rigd.json(*zr, "--beta", 1.8, "--per-event")
    assert {row["beta"] for row in rows} == {1.8}
    assert rows[0]["start"].startswith("2027-01-15T08:0")
    assert rows[0]["B"] == pytest.approx(PLANTED["snowflake"][0], rel=0.15)


def test_a_plot_replaces_nothing_unasked(rigd, zr, walked):
    assert "--force" in rigd.refusal(*zr, "--plot", walked[0] / "zr.png")
