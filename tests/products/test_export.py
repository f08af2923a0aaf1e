import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from rigd.api import Rig
from rigd.classes import Flag
from rigd.destination import new_file, new_folder
from rigd.errors import RigdError
from rigd.products import series as minute_series
from rigd.products.crops import write_crops
from rigd.products.export import csv_text
from rigd.settings import Settings
from rigd.times import ALL_TIME
from tests.handmade import Season, between

TABLES = ("particles", "sightings", "series", "spectra")


@pytest.fixture
def season(tmp_path):
    season = Season(tmp_path / "rigd.db").run(0, 300, source="=roof")
    season.snow(0, 120, seen=3, size_mm=5.0)
    season.snow(60, 180, "graupel")
    season.run(0, 30).snow(0, 30)  # overlaps, so it appears nowhere
    return season


def text(season, name, span=ALL_TIME):
    return "".join(csv_text(name, season.database, Settings(), span))


def table(season, name, span=ALL_TIME):
    return pd.read_csv(io.StringIO(text(season, name, span)))


def test_the_tables_agree_with_the_events(season):
    assert table(season, "particles").label.value_counts().to_dict() == {
        "snowflake": 120,
        "graupel": 120,
    }
    assert table(season, "sightings").label.value_counts().to_dict() == {
        "snowflake": 360,
        "graupel": 120,
    }
    assert table(season, "series").snowflakes.tolist() == [60, 60, 0, 0, 0]
    assert table(season, "spectra").values[0].tolist() == [
        *("2027-01-17T12:00:00Z", "snowflake", 5, 5.5, 180, 300)
    ]


def test_a_particle_sums_up_its_track(tmp_path):
    season = Season(tmp_path / "rigd.db").run(0, 60)
    cut = {"flags": Flag.CUT, "size_mm": 1.0, "label": "graupel"}
    ids = season.track(1, cut, {"size_mm": 4.0, "speed": 0.8}, {"size_mm": 5.0, "confidence": 0.7})
    season.track(2, cut)
    season.review(ids[:1], "graupel")
    whole, sliver = table(season, "particles").itertuples()
    assert (whole.time, whole.label, whole.reviewed) == (
        "2027-01-17T12:00:01.000000Z",
        "graupel",
        1,
    )
    assert (whole.model_label, whole.confidence, whole.sightings) == ("snowflake", 0.85, 3)
    assert (whole.max_dimension_mm, whole.area_mm2, whole.fall_speed_m_s) == (4.5, 3, 0.9)
    assert (sliver.label, sliver.model_label) == ("unclassified", "unclassified")
    assert np.isnan([sliver.max_dimension_mm, sliver.fall_speed_m_s, sliver.mass_mg]).all()


@pytest.mark.parametrize("name", TABLES)
def test_the_size_of_the_parts_does_not_show(season, name, monkeypatch):
    whole = text(season, name)
    monkeypatch.setattr(minute_series, "MINUTES_A_PART", 2)
    assert text(season, name) == whole
    assert text(season, name, between(900, 999)) == whole.splitlines(keepends=True)[0]


def test_netcdf_passes_the_cf_checker_and_tells_where_it_came_from(season, rigd, tmp_path):

    path = tmp_path / "series.nc"
    rigd("export", "series", "--db", season.path, "--out", path)
    checker = Path(sys.executable).with_name("compliance-checker")
    command = [checker, "--test", "cf:1.11", "--criteria", "strict", path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=150, check=False)
    assert result.returncode == 0, result.stdout
    series = xr.load_dataset(path, engine="netcdf4")
    assert json.loads(series.runs)[0].items() >= {"source": "=roof", "model": "first"}.items()
    assert json.loads(series.laws)["graupel"]["mass_mg"] == 0.078
    assert "Not measured" in series.law_ze_dbz.comment
    assert series.time[1] == np.datetime64("2027-01-17T12:01")


def test_python_gets_the_same_tables(season, monkeypatch):
    monkeypatch.setattr(minute_series, "MINUTES_A_PART", 2)
    rig = Rig(season.path)
    event = rig.events().loc[1]
    assert (event.start, event.graupel) == (pd.Timestamp("2027-01-17T12:00Z"), 120)
    assert len(rig.particles(event.start, event.end)) == 240
    assert len(rig.sightings(until="2027-01-17T21:00:10+09:00")) == 30
    series, minutes = rig.series(), rig.minutes()
    kinds = np.array(series.precipitation.flag_meanings.split())
    assert kinds[series.precipitation].tolist() == minutes.pop("precipitation").tolist()
    for name in minutes:
        np.testing.assert_allclose(series[name], minutes[name], rtol=1e-6)
    for prefix in ("", "graupel_"):
        integral = (series[f"{prefix}number_density_m3_mm"] * series.size_width).sum("size")
        np.testing.assert_allclose(integral, minutes[f"{prefix}concentration_m3"], rtol=1e-6)


def test_python_gets_empty_tables_from_an_empty_database(tmp_path):
    rig = Rig(Season(tmp_path / "rigd.db").path)
    tables = (rig.events(), rig.minutes(), rig.particles(), rig.sightings(), rig.series().time)
    assert [len(table) for table in tables] == [0] * 5


def test_each_classified_track_gives_its_best_stored_crop(tmp_path):
    season = Season(tmp_path / "rigd.db").run(0, 60)
    _, missing, whole = season.track(1, {"flags": Flag.CUT}, {}, {})
    _, reviewed = season.track(2, {}, {})
    season.track(3, {"flags": Flag.BLURRED})
    season.review([reviewed], "graupel")
    season.sql(
        "INSERT INTO crops SELECT id, 0, 0, CAST(id AS BLOB) FROM particles WHERE id != ?",
        (missing,),
    )
    write_crops(season.database, ALL_TIME, tmp_path / "all")
    assert {
        str(path.relative_to(tmp_path / "all")): int(path.read_bytes())
        for path in tmp_path.glob("all/*/*")
    } == {
        "snowflake/20270117T120001.200000_3.png": whole,
        "graupel/20270117T120002.100000_5.png": reviewed,
    }
    assert write_crops(season.database, ALL_TIME, tmp_path / "few", True) == {"graupel": 1}


def test_nothing_is_overwritten_by_surprise_or_left_half_written(tmp_path):
    path = tmp_path / "kept.csv"
    path.write_text("mine")

    def interrupted(target, replace):
        with new_file(target, [".csv"], replace) as partial:
            partial.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(RigdError, match="--force"):
        interrupted(path, replace=False)
    with pytest.raises(RigdError, match=r"ends in \.csv"):
        interrupted(tmp_path / "rigd.db", replace=True)
    with pytest.raises(RigdError, match="in use"):
        new_folder(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        interrupted(path, replace=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_the_command_prints_or_saves_the_same_csv(season, rigd, tmp_path):
    path = tmp_path / "new" / "particles.csv"
    rigd("export", "particles", "--db", season.path, "--out", path)
    assert rigd("export", "particles", "--db", season.path).stdout == path.read_text()
    assert "--out" in rigd.refusal("export", "crops", "--db", season.path)


def test_the_manuals_example_runs(season, tmp_path, monkeypatch, capsys):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(manual.split("```python")[1].split("```")[0], {})
    assert "snowflake    5.0" in capsys.readouterr().out
    assert (tmp_path / "storm.png").exists()
