import itertools
from dataclasses import replace

import numpy as np
import pytest

from rigd.classes import GRAUPEL, SNOWFLAKE
from rigd.records import Box
from rigd.simulation.storm import Sizes, Storm, render

SMALL = Storm(width=320, height=240, particles_per_frame=2)
PELLETS = replace(SMALL, graupel_share=1, graupel_sizes=Sizes(2, 2), snowflake_sizes=Sizes(2, 2))


def truths_of(storm, frames):
    return [truth for _, truths in render(storm, frames) for truth in truths]


def test_a_description_gives_the_same_frames_every_time():
    one, again, other = (list(render(replace(SMALL, seed=seed), 3)) for seed in (1, 1, 2))
    assert all(
        np.array_equal(a.pixels, b.pixels) for (a, _), (b, _) in zip(one, again, strict=True)
    )
    assert [truths for _, truths in one] == [truths for _, truths in again]
    assert [truths for _, truths in one] != [truths for _, truths in other]
    assert [frame.time_us - SMALL.start_us for frame, _ in one] == [0, 33333, 66667]


@pytest.mark.parametrize("wind_m_s", [0, 3])
def test_particles_are_spread_evenly_and_come_as_a_poisson_count(wind_m_s):
    storm = replace(PELLETS, particles_per_frame=4, wind_m_s=wind_m_s, fps=150)
    inside = [truth for truth in truths_of(storm, 600) if truth.centre_in_frame]
    counts = np.bincount([truth.frame for truth in inside], minlength=600)
    assert counts.mean() == pytest.approx(4, rel=0.08)
    assert counts.var() == pytest.approx(4, rel=0.25)
    assert np.mean([t.x + t.width / 2 for t in inside]) == pytest.approx(160, abs=8)
    assert np.mean([t.y + t.height / 2 for t in inside]) == pytest.approx(120, abs=6)


def test_the_first_frame_is_already_full():
    first = truths_of(replace(PELLETS, particles_per_frame=400, fps=1000), 1)
    assert sum(truth.centre_in_frame for truth in first) == pytest.approx(400, abs=60)


def test_sizes_follow_their_distribution():
    sizes_mm = [Sizes(1, 5, 2).quantile_mm(share) for share in np.linspace(0, 1, 4001)]
    counts, _ = np.histogram(sizes_mm, [1, 3, 5])
    assert (sizes_mm[0], sizes_mm[-1]) == pytest.approx((1, 5))
    assert counts[0] / counts[1] == pytest.approx(np.e, rel=0.01)


@pytest.mark.parametrize(("label", "speed_m_s"), [(GRAUPEL, 2.054), (SNOWFLAKE, 0.9526)])
def test_particles_move_at_their_true_speed_which_follows_the_law(label, speed_m_s):
    storm = replace(PELLETS, graupel_share=label == GRAUPEL, fps=300, wind_m_s=0.5)
    whole = [
        truth for truth in truths_of(replace(storm, particles_per_frame=12), 50) if not truth.cut
    ]
    assert {truth.label for truth in whole} == {label}
    assert np.median([t.fall_speed_m_s for t in whole]) == pytest.approx(speed_m_s, rel=0.06)
    steps = [
        ((b.x - a.x) * 0.03, (b.y - a.y) * 0.03 / a.fall_speed_m_s)
        for a, b in itertools.pairwise(sorted(whole, key=lambda t: (t.particle, t.frame)))
        if a.particle == b.particle
    ]
    assert np.mean(steps, axis=0) == pytest.approx((0.5, 1), rel=0.04)


def test_the_truth_describes_the_pixels():
    storm = replace(PELLETS, particles_per_frame=1, noise=0, background=0, blur_px=(0.3, 0.3))
    alone = [(frame.pixels, truths[0]) for frame, truths in render(storm, 150) if len(truths) == 1]
    assert {truth.cut for _, truth in alone} == {False, True}
    for pixels, truth in alone:
        inside = pixels[truth.y : truth.y + truth.height, truth.x : truth.x + truth.width]
        assert inside.shape == (truth.height, truth.width)
        if not truth.cut:
            assert (inside > np.median(inside[inside > 20]) / 2).sum() == pytest.approx(
                truth.pixel_count, rel=0.12
            )
            assert 1.5 < truth.max_dimension_mm <= 2.4


def test_an_empty_sky_holds_only_fresh_noise_and_what_is_fixed():
    storm = replace(SMALL, particles_per_frame=0, noise=3, background=20)
    storm = replace(storm, fixed_objects=(Box(10, 10, 21, 21),), hot_pixels=5)
    (one, truths), (two, _) = render(storm, 2)
    assert truths == []
    assert one.pixels[20, 20] > 150
    assert np.array_equal(one.pixels == 255, two.pixels == 255)
    assert (one.pixels == 255).sum() == 5
    assert np.median(one.pixels) == 20
    assert np.std(one.pixels.astype(int) - two.pixels) == pytest.approx(3 * 2**0.5, rel=0.03)
