import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.weather.drag import air_at, mass_from_speed_mg, raindrop_speed_m_s, terminal_speed_m_s


def test_lump_graupels_speeds_give_its_masses():
    size_mm = np.array([1.0, 2, 3])
    weighed = mass_from_speed_mg(1.3 * size_mm**0.66, size_mm, 0.8, air_at(0))
    assert weighed == pytest.approx(0.078 * size_mm**2.8, rel=0.16)


@given(st.floats(1e-4, 500), st.floats(0.1, 30), st.floats(0.05, 1), st.floats(-400, 5000))
def test_mass_and_speed_undo_each_other(mass_mg, size_mm, area_ratio, altitude_m):
    air = air_at(altitude_m)
    speed = terminal_speed_m_s(mass_mg, size_mm, area_ratio, air)
    assert mass_from_speed_mg(speed, size_mm, area_ratio, air) == pytest.approx(mass_mg)


def test_thin_air_lets_particles_fall_faster():
    assert air_at(2000, 2).density_kg_m3 == pytest.approx(1.007, abs=0.002)  # the standard's own
    low, high = (terminal_speed_m_s(0.54, 2, 0.8, air_at(metres)) for metres in (0, 2000))
    assert 1.05 < high / low < 1.13


def test_a_millimetre_drop_falls_at_four_metres_a_second():
    assert raindrop_speed_m_s(1.0) == pytest.approx(4.0, abs=0.01)
