from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.cameras.timing import CaptureClock, FrameIds, StampGaps

losses = st.lists(st.sampled_from([0, 0, 0, 1, 2, 40]), max_size=20)


@given(st.integers(65_400, 65_535), losses)
def test_ids_count_losses_across_the_wrap(first_id, lost):
    ids = FrameIds(fps=30)
    counted = [
        ids.missing_before((first_id + n - 1) % 65_535 + 1, 9 + n / 30, n / 30)
        for n in accumulate((1 + count for count in lost), initial=0)
    ]
    assert counted == [0, *lost]


@given(st.integers(0, 2**64), st.integers(0, 2**64))
def test_no_jump_counts_more_frames_than_there_was_time_for(before, after):
    ids = FrameIds(fps=30)
    ids.missing_before(before, 1, 1)
    assert 0 <= ids.missing_before(after, 1.033, 1.033) <= 1


@given(st.floats(0.3, 1), losses)
def test_a_sensor_slower_than_its_setting_drops_only_what_it_loses(share, lost):
    gaps, lost = StampGaps(fps=30), [0] * 8 + lost
    numbers = accumulate((1 + count for count in lost), initial=0)
    assert [gaps.missing_before(n / 30 / share, 0) for n in numbers] == [0, *lost]


@pytest.mark.parametrize("stamped_before_the_step", [False, True])
@pytest.mark.parametrize("step_s", [-3600, -0.5, 0.1, 3600])
def test_a_clock_step_is_no_gap(step_s, stamped_before_the_step):
    gaps = StampGaps(fps=30)
    for n in range(20):
        stamp_s = n / 30 + step_s * (n >= 10 + stamped_before_the_step)
        assert gaps.missing_before(stamp_s, step_s * (n >= 10)) == 0


@pytest.mark.parametrize("drift", [-2e-4, 2e-4])
def test_capture_times_ignore_both_delay_and_drift(drift):
    clock, taken_s = CaptureClock(), np.arange(3000) / 30
    delays_s = np.where(np.arange(3000) % 50 < 40, 0, 0.03)
    ages_s = [
        clock.age_s(7 + t * (1 + drift), t + d) for t, d in zip(taken_s, delays_s, strict=True)
    ]
    assert ages_s == pytest.approx(delays_s, abs=1e-3)
