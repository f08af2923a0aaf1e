"""From databases and files to relations and back to snowfall, by command and from Python."""

import csv
import io
import json
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest

from rigd.api import Rig, apply_relations
from rigd.errors import RigdError
from rigd.store.excluding import exclude
from rigd.zr.options import Options
from tests.handmade import Season, between

RATE = np.repeat(10 ** np.random.default_rng(0).uniform(-0.4, 0.6, 48), 5)
Z = np.where(np.arange(240) < 120, 400 * RATE**1.8, 100 * RATE**1.3)


def write(path, **columns):
    ends = pd.date_range("2027-01-17T12:01", periods=240, freq="min")
    pd.DataFrame(columns, ends.rename("time")).to_csv(path)
    return path


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Two hours of snowflakes in one database, and then two of graupel in another."""
    folder = tmp_path_factory.mktemp("site")
    for label, first in (("snowflake", 0), ("graupel", 120)):
        season = Season(folder / f"{label}.db").run(60 * first, 60 * (first + 120))
        for minute in range(first, first + 120, 5):
            every_s = 300 / round(60 * RATE[minute])
            season.snow(60 * minute, 60 * minute + 300, label, every_s, volume_m3=1e-4)
        season.tally()
    write(folder / "radar.csv", dbz=10 * np.log10(Z))
    write(folder / "gauge.csv", amount_mm=RATE / 60)
    return folder


@pytest.fixture(scope="module")
def fitted(site):
    rig = Rig(site / "snowflake.db")
    return rig.zr(site / "radar.csv", site / "gauge.csv", more_dbs=[site / "graupel.db"])


@pytest.fixture(scope="module")
def saved(site, fitted):
    fitted.save(site / "saved.json")
    return site / "saved.json"


def test_python_gives_relations_windows_and_a_figure(fitted):
    table = fitted.table.loc[["snowflake", "graupel"]]
    np.testing.assert_allclose(table[["B", "beta"]], [[400, 1.8], [100, 1.3]], rtol=1e-4)
    assert set(table.beta_from) == {"camera"}
    np.testing.assert_allclose(fitted.windows.radar_mm_h, RATE[::5], rtol=1e-4)
    assert fitted.windows.index[0] == pd.Timestamp("2027-01-17T12:00Z")
    figure = fitted.figure()
    assert [axes.get_title("left")[1] for axes in figure.axes] == list("abcde")
    assert all(axes.has_data() for axes in figure.axes)


def test_the_command_combines_seasons_and_records_how(rigd, site, fitted, tmp_path):
    databases = [site / name for name in ("snowflake.db", "graupel.db", "graupel.db")]
    rows = rigd.json(
        *("zr", *(word for path in databases for word in ("--db", path))),
        *("--radar", site / "radar.csv", "--gauge", site / "gauge.csv", "--gauge-unit", "mm"),
        *("--purity", 0.8, "--export", tmp_path / "w.csv", "--save", tmp_path / "r.json"),
    )
    assert [row["n"] for row in rows] == [24, 24, 0, 48]
    assert rows == json.loads((tmp_path / "r.json").read_text())
    options = rows[0]["options"]
    assert {field.name for field in fields(Options)} <= set(options)
    assert (options["purity"], options["min_rate"], options["gauge_unit"]) == (0.8, 0.1, "mm")
    assert options["db"] == list(map(str, databases))
    assert "120 minutes are in two databases, and count once" in rows[0]["notes"]
    exported = pd.read_csv(tmp_path / "w.csv")
    assert list(exported) == ["time", *fitted.windows]
    assert exported.time[1] == "2027-01-17T12:05:00Z"
    np.testing.assert_allclose(exported.gauge_mm_h, RATE[::5], rtol=1e-4)


def test_saved_relations_follow_the_camera_where_it_looked(site, saved, fitted):
    applied = Rig(site / "graupel.db").zr(site / "radar.csv", apply=saved)
    assert applied.windows.relation.tolist() == ["all"] * 24 + ["graupel"] * 24
    assert applied.table.graupel_mm.item() == pytest.approx(RATE[120:].sum() / 60, rel=1e-4)
    assert all(axes.has_data() for axes in applied.figure().axes)
    alone = apply_relations(saved, site / "radar.csv")
    np.testing.assert_allclose(alone.windows.radar_mm_h, fitted.windows.radar_single_mm_h)


def test_the_command_applies_a_relation_with_no_database(rigd, site, tmp_path):
    (tmp_path / "own.json").write_text('[{"label": "all", "B": 110, "beta": 2}]', "utf-8-sig")
    arguments = ("--apply", "own.json", "--radar", site / "radar.csv", "--timezone", "+10:00")
    printed = rigd("zr", *arguments, "--radar-timezone", "UTC", "--format", "csv", cwd=tmp_path)
    days = {r["day"]: float(r["radar_mm"]) for r in csv.DictReader(io.StringIO(printed.stdout))}
    before, after = np.sqrt(Z / 110).reshape(2, -1).sum(axis=1) / 60
    assert days == pytest.approx({"2027-01-17": before, "2027-01-18": after})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("label,B,beta", "not JSON"),
        ('{"B": 1}', "holds no relations"),
        ('[{"label": "all", "B": -1, "beta": 2}]', "B: "),
        ('[{"label": "hail", "B": 1, "beta": 2}]', "'hail'"),
        ('[{"label": "all", "B": null, "beta": null}]', "no relation with both"),
        (json.dumps([{"label": "all", "B": 1, "beta": 2}] * 2), "several"),
        ('[{"label": "graupel", "B": 1, "beta": 2}]', "without a relation for their class"),
    ],
)
def test_a_file_that_holds_no_usable_relation_is_refused(site, tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(RigdError, match=cause):
        apply_relations(tmp_path / "bad.json", site / "radar.csv")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"purity": 0.2}, "--purity is 0.2"),
        ({"lag": float("nan")}, "--lag"),
        ({"lag": "soon"}, "--lag"),
        ({"shield": "nipher"}, "single-alter"),
        ({"shield": "0.03,1,nan,12"}, "a,b,c,cap"),
        ({"wind_height": 2}, "without --shield"),
        ({"betta": 2}, "no option 'betta'"),
        ({"until": "2027-01-17T12:20"}, "too little data.*4 of 4 windows"),
        ({"since": "2028-01-01"}, "observed nothing"),
        ({"apply": "saved.json", "beta": 2}, "--beta is for fitting"),
    ],
)
def test_mistakes_are_named(site, options, cause):
    with pytest.raises(RigdError, match=cause):
        Rig(site / "snowflake.db").zr(site / "radar.csv", site / "gauge.csv", **options)


@pytest.mark.parametrize(
    ("dbz", "amount_mm", "cause"),
    [(-9.999, RATE / 60, "with no echo"), (10 * np.log10(Z), 0, "24 under 0.1 mm/h")],
)
def test_no_echo_or_a_dry_gauge_gives_no_fit(site, tmp_path, dbz, amount_mm, cause):
    files = write(tmp_path / "r.csv", dbz=dbz), write(tmp_path / "g.csv", amount_mm=amount_mm)
    with pytest.raises(RigdError, match=cause):
        Rig(site / "snowflake.db").zr(*files, beta=1.5)


def test_a_weather_file_and_an_exclusion_leave_windows_out(site, tmp_path):
    season = Season(tmp_path / "rigd.db").run(0, 7200)
    season.snow(0, 7200, every_s=2, volume_m3=1e-4)
    exclude(season.database, between(0, 900), "cleaning")
    air = {"temperature (degC)": np.where(np.arange(240) < 100, -4, 2), "wind speed (m/s)": 5}
    found = Rig(season.path).zr(
        site / "radar.csv",
        site / "gauge.csv",
        weather=write(tmp_path / "weather.csv", **air),
        shield="small-dfir",
    )
    assert found.table.attrs["left_out"] == {"melting, above 0 °C": 4, "excluded": 3}
    assert found.table.B["snowflake"] == pytest.approx(400 * np.exp(-0.02) ** 1.8, rel=1e-4)
    assert any("assumed to scatter alike" in note for note in found.notes)


@pytest.mark.parametrize(
    "words",
    [
        ("events", "--db", "a.db", "--db=b.db"),
        ("zr", "--gauge-total", "--gauge-increments"),
    ],
)
def test_no_command_drops_a_repeated_option(rigd, words):
    assert "2 times" in rigd.refusal(*words)


def test_a_small_frame_a_minute_serves_a_gauge_that_it_does_not_follow(rigd, tmp_path):
    size = ("--width", 320, "--height", 240, "--particles", 6, "--start", "2027-01-17T12:00")
    rigd("simulate", tmp_path / "storm", "--hours", 2, *size)
    rigd("replay", tmp_path / "storm", "--db", tmp_path / "rigd.db")
    radar = write(tmp_path / "radar.csv", dbz=10 * np.log10(205 * RATE**1.5))
    found = Rig(tmp_path / "rigd.db").zr(radar, write(tmp_path / "gauge.csv", amount_mm=RATE / 60))
    row = found.table.loc["all"]
    assert (row.n, row.beta_from) == (24, "assumed")
    assert (row.B, row.beta, row.gauge_mm) == pytest.approx((205, 1.5, RATE[:120].sum() / 60))
