import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigd.api import Rig
from rigd.weather.scattering import beyond_rayleigh, decibels, reflectivity_mm6_m3
from tests.handmade import Season
from tests.weather.snowfall import Fall, record

OPENING_MM2 = 128 * 250


def rig_with(db, text):
    db.with_suffix(".toml").write_text(text)
    return Rig(db, db.with_suffix(".toml"))


@settings(max_examples=10)
@given(st.sampled_from(["snowflake", "graupel"]), st.floats(1 / 3, 3))
def test_light_and_dense_snow_is_weighed(tmp_path_factory, label, factor):
    db = tmp_path_factory.mktemp("mass") / "rigd.db"
    truth = record(db, Fall(label, 600, mass_factor=factor))
    fell_mm = sum(one.mass_mg for one in truth) / OPENING_MM2
    (minute,), (event,) = Rig(db).minutes().itertuples(), Rig(db).events().itertuples()
    assert not minute.from_laws
    assert [minute.rate_mm_h / 60, event.accumulation_mm] == pytest.approx([fell_mm] * 2, rel=0.1)
    particles = Rig(db).particles().dropna(subset="mass_mg")
    true_mg = [truth[track].mass_mg for track in particles.track]
    assert np.median(particles.mass_mg / true_mg) == pytest.approx(1, abs=0.1)


def test_the_fitted_laws_and_the_bulk_agree_with_what_fell(tmp_path):
    record(db := tmp_path / "rigd.db", Fall("graupel", 2000, sizes_mm=(1, 3)))
    (minute,) = Rig(db).minutes().itertuples()
    assert (minute.graupel_speed_m_s, minute.graupel_speed_exponent) == pytest.approx(
        (1.3, 0.66), 0.05
    )
    assert minute.graupel_mass_exponent == pytest.approx(2.8, abs=0.15)
    assert minute.density_kg_m3 == pytest.approx(1000 * 0.078 * 2.3**-0.2 * 6 / np.pi, rel=0.15)
    assert np.isnan(minute.snowflake_speed_m_s)


def test_an_exponential_spectrum_gives_back_its_parameters(tmp_path):
    season = Season(tmp_path / "rigd.db").run(0, 60)
    sizes_mm = np.arange(0.05, 16, 0.1)
    volumes_m3 = 1 / (600 * 5000 * np.exp(-sizes_mm) * 0.1)
    for part in np.column_stack([sizes_mm, volumes_m3]).reshape(-1, 16, 2).tolist():
        season.track(1, *({"size_mm": size, "volume_m3": volume} for size, volume in part))
    found = [season.series()[name][0] for name in ("n0_m3_mm", "lambda_per_mm", "d0_mm", "dm_mm")]
    assert found == pytest.approx([5000, 1, 3.67, 4], rel=0.03)


def test_the_same_speed_in_thinner_air_is_less_mass_and_short_waves_see_less(tmp_path):
    record(db := tmp_path / "rigd.db", Fall("snowflake", 200))
    usual = Rig(db).minutes().iloc[0]
    high = rig_with(db, "[site]\naltitude_m = 2500").minutes().iloc[0]
    assert high.iwc_g_m3 / usual.iwc_g_m3 == pytest.approx(0.8, abs=0.03)
    w_band = rig_with(db, "[radar]\nfrequency_ghz = 94").minutes().iloc[0]
    assert w_band.ze_dbz < usual.ze_dbz - 10
    assert w_band.law_ze_dbz == usual.law_ze_dbz


@pytest.mark.parametrize(
    ("ghz", "dbz"), [(0.01, 4.32), (9.4, 4.14), (24.23, 3.11), (35.5, 1.67), (94, -11.06)]
)
def test_reflectivity_beyond_rayleigh_is_that_of_snowscatt(ghz, dbz):
    factor = beyond_rayleigh(np.array([2.755]), ghz, 0.182, 1.831, 2.614, 0.0696)
    assert decibels(reflectivity_mm6_m3(np.array([1.8155])) * factor) == pytest.approx(
        dbz, abs=0.02
    )
