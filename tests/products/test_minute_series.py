import numpy as np
import pytest

from rigd.classes import Flag
from rigd.products.minutes import minute_table
from rigd.settings import Settings
from rigd.weather import laws
from tests.handmade import Season


@pytest.fixture
def season(tmp_path):
    return Season(tmp_path / "rigd.db").run(0, 60)


def first(series, *names):
    return [series[name][0] for name in names]


@pytest.mark.parametrize(
    ("label", "size_mm", "mass_mg", "rate_mm_h", "dbz"),
    [
        ("graupel", 2, 0.5432, 0.4017, 13.84),
        ("graupel", 5, 7.067, 9.567, 36.13),
        ("snowflake", 2, 0.1381, 0.04736, 1.95),
        ("snowflake", 5, 0.7875, 0.3459, 17.07),
    ],
)
def test_a_hundred_equal_particles_a_cubic_metre(season, label, size_mm, mass_mg, rate_mm_h, dbz):
    season.snow(0, 60, label, seen=2, size_mm=size_mm)
    series = season.series()
    for prefix in ("", f"{label}_"):
        names = ("concentration_m3", "mean_size_mm", "dm_mm", "law_iwc_g_m3", "law_rate_mm_h")
        expected = [100, size_mm, size_mm, mass_mg / 10, rate_mm_h]
        assert first(series, *(prefix + name for name in names)) == pytest.approx(expected, 3e-4)
        assert series[f"{prefix}law_ze_dbz"] == pytest.approx([dbz], abs=0.01)
    assert series["law_ze_unfitted_share"] == [(label, size_mm) == ("graupel", 5)]


def test_nothing_is_denser_than_ice():
    assert laws.mass_mg(np.array([0.05]), Settings().laws["snowflake"]) == pytest.approx(
        6.002e-5, 1e-3
    )


def test_binning_costs_the_laws_almost_nothing(season):
    sizes_mm = np.random.default_rng(0).exponential(0.8, 300) + 0.5
    with season.database.held_open():
        for part in sizes_mm.reshape(-1, 15):
            season.track(1, *({"label": "graupel", "size_mm": size} for size in part.tolist()))
    each_m3 = 1 / 0.002 / 600
    rate_mm_h = laws.rate_mm_h(sizes_mm, Settings().laws["graupel"]).sum() * each_m3
    dbz = laws.decibels(
        laws.reflectivity_mm6_m3(sizes_mm, Settings().laws["graupel"]).sum() * each_m3
    )
    assert season.series()["law_rate_mm_h"] == pytest.approx([rate_mm_h], 0.01)
    assert season.series()["law_ze_dbz"] == pytest.approx([dbz], abs=0.05)


def test_new_laws_apply_to_what_is_already_tallied(season):
    season.snow(0, 60, "graupel")
    season.tally()
    heavier = Settings(graupel={"mass_mg": 2 * 0.078})
    ratio = season.series(settings=heavier)["law_rate_mm_h"] / season.series()["law_rate_mm_h"]
    assert ratio == pytest.approx([2])


def test_cut_sightings_are_left_out_and_blurred_ones_stay_in_the_total(season):
    season.snow(0, 60)
    season.snow(0, 60, flags=Flag.CUT)
    season.snow(0, 60, flags=Flag.BLURRED, volume_m3=0.001)
    names = ("snowflake_concentration_m3", "unclassified_concentration_m3", "concentration_m3")
    assert first(season.series(), *names, "unclassified") == pytest.approx([50, 100, 150, 120])


def test_dropped_frames_do_not_dilute(tmp_path):
    season = Season(tmp_path / "rigd.db").run(0, 60, analysed=0.5)
    season.snow(0, 60, every_s=2)
    assert first(season.series(), "concentration_m3", "observed_s") == pytest.approx([50, 30])


@pytest.mark.parametrize(
    ("size_mm", "law"),
    [
        (2.0, Settings().laws["graupel"]),
        (0.7, Settings().laws["graupel"]),
        (12.0, Settings().laws["snowflake"]),
    ],
)
def test_unclassified_particles_follow_their_minute_unless_too_large(season, size_mm, law):
    season.snow(0, 60, "graupel")
    season.snow(0, 60, flags=Flag.BLURRED, size_mm=size_mm)
    expected = 50 * laws.rate_mm_h(np.array([size_mm]), law)
    assert season.series()["unclassified_law_rate_mm_h"] == pytest.approx(expected)


def test_a_dry_minute_is_zero_and_an_unobserved_one_is_absent(season):
    season.run(120, 180).snow(120, 180, "graupel")
    table = minute_table(season.database, Settings())
    assert table.index.strftime("%H:%M %Z").tolist() == ["12:00 UTC", "12:02 UTC"]
    assert table["graupel"].tolist() == [0, 60]
    assert table["graupel_rate_mm_h"].tolist() == pytest.approx([0, 0.4017 / 2], 1e-3)
    assert np.array_equal(table["graupel_mass_share"], [np.nan, 1], equal_nan=True)
