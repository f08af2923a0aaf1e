import numpy as np
import pytest

from rigd.api import Rig
from rigd.classes import Flag
from rigd.settings import Settings
from rigd.weather import laws, scattering
from tests.handmade import Season, between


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


def test_nothing_is_denser_than_ice(season):
    season.snow(0, 60, size_mm=0.05)
    assert season.series()["law_iwc_g_m3"] == pytest.approx([50e-3 * 6.002e-5], 1e-3)


def test_binning_costs_the_laws_almost_nothing(season):
    sizes_mm = np.random.default_rng(0).exponential(0.8, 300) + 0.5
    with season.database.held_open():
        for part in sizes_mm.reshape(-1, 15):
            season.track(1, *({"label": "graupel", "size_mm": size} for size in part.tolist()))
    each_m3 = 1 / 0.002 / 600
    law = Settings().laws["graupel"]
    mass_mg, speed_m_s = laws.mass_mg(sizes_mm, law), laws.speed_m_s(sizes_mm, law)
    rate_mm_h = 3.6e-3 * mass_mg @ speed_m_s * each_m3
    dbz = scattering.decibels(scattering.reflectivity_mm6_m3(mass_mg).sum() * each_m3)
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
    assert first(season.series(), "concentration_m3", "snowflakes") == pytest.approx(
        [150, 180], 0.01
    )


def test_dropped_frames_do_not_dilute(tmp_path):
    season = Season(tmp_path / "rigd.db").run(0, 60, analysed=0.5)
    season.snow(0, 60, every_s=2)
    assert first(season.series(), "concentration_m3", "observed_s") == pytest.approx([50, 30])


def test_unclassified_particles_weigh_as_the_snow_of_their_minute(season):
    season.snow(0, 60, "graupel")
    season.snow(0, 60, flags=Flag.SMALL, size_mm=0.7)
    expected = 50 * 3.6e-3 * 0.078 * 0.7**2.8 * 1.3 * 0.7**0.66
    assert season.series()["unclassified_law_rate_mm_h"] == pytest.approx([expected], 1e-3)


def test_a_dry_minute_is_zero_and_an_unobserved_one_is_absent(season):
    season.run(120, 180).snow(120, 180, "graupel")
    table = season.series()
    assert table["time"].astype(str).tolist() == ["2027-01-17T12:00:00", "2027-01-17T12:02:00"]
    assert table["graupel"].tolist() == [0, 60]
    assert table["precipitation"].tolist() == ["dry", "snow"]
    assert table["graupel_rate_mm_h"].tolist() == pytest.approx([0, 0.4017 / 2], 1e-3)
    assert table["from_laws"].tolist() == [False, True]
    assert np.array_equal(table["graupel_mass_share"], [np.nan, 1], equal_nan=True)


def test_a_row_stands_for_its_whole_minute_wherever_the_span_cuts_it(season):
    season.snow(58, 60)
    assert season.series(between(58, 60))["concentration_m3"] == season.series()["concentration_m3"]


def test_a_longer_step_weighs_minutes_by_their_frames_and_averages_ze_in_linear_units(season):
    season.snow(0, 60, "graupel")
    season.run(60, 80)
    (minute, _), (step,) = (Rig(season.path).minutes(step_minutes=n).itertuples() for n in (1, 5))
    assert (step.frames, step.graupel) == (800, 60)
    assert step.rate_mm_h == pytest.approx(0.75 * minute.rate_mm_h)
    assert step.ze_dbz == pytest.approx(minute.ze_dbz + 10 * np.log10(0.75))
