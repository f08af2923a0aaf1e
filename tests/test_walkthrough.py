"""docs/walkthrough.md, word for word, and the command that it leads to."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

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


def test_planted_relations_come_back_through_the_real_pipeline(walked):
    folder, (*_, events, table) = walked
    with (folder / "storm/relations.csv").open() as file:
        assert {
            r["label"]: (float(r["B"]), float(r["beta"])) for r in csv.DictReader(file)
        } == PLANTED
    assert len(events.splitlines()) == 2

    (_, *names), *lines = map(str.split, table.splitlines())
    rows = {
        label: dict(zip(names, map(float, cells[:-1]), strict=False)) for label, *cells in lines
    }
    assert list(rows) == ["snowflake", "graupel", "mixed", "all"]
    for label, (b, beta) in PLANTED.items():
        assert rows[label]["B"] == pytest.approx(b, rel=0.15)
        assert rows[label]["beta"] == pytest.approx(beta, abs=0.15)
        assert rows[label]["beta_low"] < beta < rows[label]["beta_high"]
    assert rows["all"]["error_split"] < rows["all"]["error_single"] / 2
    with Image.open(folder / "zr.png") as picture:
        assert len(picture.getcolors(1 << 24)) > 100


def test_a_fixed_beta_for_each_event(rigd, zr):
    rows = rigd.json(*zr, "--beta", 1.8, "--per-event")
    assert {row["beta"] for row in rows} == {1.8}
    assert rows[0]["start"].startswith("2027-01-15T08:0")
    assert rows[0]["B"] == pytest.approx(PLANTED["snowflake"][0], rel=0.15)


def test_too_little_data_is_refused(rigd, zr):
    assert "too little data" in rigd.refusal(*zr, "--until", "2027-01-15T08:20")


def test_nan_is_no_lag(rigd, zr):
    assert "--lag" in rigd.refusal(*zr, "--lag", "nan")


def test_a_plot_replaces_nothing_unasked(rigd, zr, walked):
    assert "--force" in rigd.refusal(*zr, "--plot", walked[0] / "zr.png")
