"""What is kept between requests is never out of date, and agrees with `rigd events`."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigd.products.overview import MINUTE, leaders, read_minutes, totals
from rigd.products.season import Season
from rigd.settings import Settings
from rigd.store.excluding import exclude, restore
from rigd.store.reviews import give_label
from rigd.times import ALL_TIME, MINUTE_US
from tests.handmade import between

HOUR, WEEK = 3600, 7 * 86_400


def test_it_follows_every_kind_of_change(snowfall):
    kept, database = Season(Settings()), snowfall.database
    changes = [
        lambda: snowfall.run(WEEK, WEEK + 600),
        lambda: snowfall.snow(WEEK + 30, WEEK + 200, confidence=0.8, volume_m3=1e-4),
        snowfall.tally,
        lambda: give_label(database, 150, "graupel", "random"),  # bears on the earlier event too
        lambda: give_label(database, 1, "graupel", "uncertain"),
        lambda: exclude(database, between(15, 400), "cleaning"),
        lambda: restore(database, 1),
        lambda: snowfall.run(-HOUR, 0),
        lambda: snowfall.snow(-100, -20, volume_m3=1e-4),
    ]
    for change in changes:
        change()
        events, minutes, _ = kept.read(database)
        true = snowfall.events()
        assert events.rows == [pytest.approx(row, nan_ok=True) for row in true.rows]
        afresh = read_minutes(database, Settings(), ALL_TIME)
        assert np.array_equal(minutes["time_us"], afresh["time_us"])
        assert totals(minutes).mm.sum() == pytest.approx(sum(true.columns["accumulation_mm"]), 1e-4)


@settings(max_examples=25)
@given(st.integers(5, 55), st.sampled_from([30, 1000]), st.integers(0, 1000))
def test_a_change_of_class_is_found_to_the_minute_and_a_stray_minute_is_none(change, count, seed):
    share = np.where(np.arange(60) < change, 0.1, 0.9)
    share[2] = 0.6
    minutes = np.zeros(60, MINUTE)
    minutes["time_us"] = np.arange(60) * MINUTE_US
    graupel = np.random.default_rng(seed).binomial(count, share)
    minutes["particles"][:, :2] = np.column_stack([count - graupel, graupel])
    assert leaders(minutes) == [(0, "snowflake"), (change * MINUTE_US, "graupel")]
