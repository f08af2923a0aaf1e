import itertools
from dataclasses import replace

import numpy as np
import pytest

from rigd.classes import GRAUPEL, LABELS, RAINDROP, SNOWFLAKE
from rigd.records import Box
from rigd.simulation.storm import DROP_LOOKS, Sizes, Storm, render
from rigd.weather.drag import air_at, area_ratio, mass_from_speed_mg

SMALL = Storm(width=320, height=240, particles_per_frame=2)
PELLETS = replace(SMALL, graupel_share=1, **{f"{c}_sizes": Sizes(2, 2) for c in LABELS})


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
def test_particles_move_at_their_true_speed_which_is_near_the_law(label, speed_m_s):
    storm = replace(PELLETS, graupel_share=label == GRAUPEL, fps=300, wind_m_s=0.5)
    whole = [
        truth for truth in truths_of(replace(storm, particles_per_frame=12), 50) if not truth.cut
    ]
    assert {truth.label for truth in whole} == {label}
    assert np.median([t.fall_speed_m_s for t in whole]) == pytest.approx(speed_m_s, rel=0.3)
    steps = [
        ((b.x - a.x) * 0.03, (b.y - a.y) * 0.03 / a.fall_speed_m_s)
        for a, b in itertools.pairwise(sorted(whole, key=lambda t: (t.particle, t.frame)))
        if a.particle == b.particle
    ]
    assert np.mean(steps, axis=0) == pytest.approx((0.5, 1), rel=0.04)


@pytest.mark.parametrize(("factor", "altitude_m"), [(1 / 3, 0), (3, 2500)])
def test_snow_falls_as_its_true_mass_does(factor, altitude_m):
    storm = replace(PELLETS, particles_per_frame=30, fps=1, altitude_m=altitude_m)
    truths = truths_of(replace(storm, mass_factors={GRAUPEL: factor}), 6)
    size_mm, pixels, speed_m_s, mass_mg = np.transpose(
        [(t.max_dimension_mm, t.pixel_count, t.fall_speed_m_s, t.mass_mg) for t in truths]
    )
    shape = size_mm, area_ratio(pixels / 100, size_mm), air_at(altitude_m)
    assert mass_from_speed_mg(speed_m_s, *shape).mean() == pytest.approx(mass_mg.mean(), rel=0.04)
    assert mass_mg.mean() == pytest.approx(factor * np.mean(0.078 * size_mm**2.8), rel=0.08)


def test_the_sightings_rates_add_up_to_the_storms():
    sizes = {"graupel_sizes": Sizes(1.9, 2.7, 1), "raindrop_sizes": Sizes(1, 1.5, 0.5)}
    storm = replace(PELLETS, particles_per_frame=40, rain_share=0.3, **sizes, fps=1)
    rate_mm_h = sum(truth.rate_mm_h for truth in truths_of(storm, 30)) / 30
    assert rate_mm_h == pytest.approx(storm.rate_mm_h(), rel=0.1)


@pytest.mark.parametrize(("look", "middle_is_lit"), [("disc", True), ("glare", False)])
def test_rain_falls_fast_as_discs_or_glare_points(look, middle_is_lit):
    storm = replace(PELLETS, rain_share=1, particles_per_frame=1, drop_look=DROP_LOOKS[look])
    alone = [(f.pixels, t[0]) for f, t in render(storm, 30) if len(t) == 1 and not t[0].cut]
    assert len(alone) > 3
    for pixels, drop in alone:
        assert (drop.label, drop.fall_speed_m_s) == (RAINDROP, pytest.approx(6.55, abs=0.01))
        assert drop.mass_mg == pytest.approx(4.19, abs=0.01)
        assert pixels.max() > 120
        assert (pixels[drop.y + drop.height // 2, drop.x + drop.width // 2] > 60) == middle_is_lit


def test_blowing_snow_is_tiny_and_brings_no_water():
    storm = replace(SMALL, particles_per_frame=0, blowing_per_frame=20, wind_m_s=4)
    grains = truths_of(storm, 5)
    assert {(grain.label, grain.rate_mm_h) for grain in grains} == {("blowing", 0)}
    assert np.median([grain.max_dimension_mm for grain in grains]) < 0.8
    assert 0.3 < np.mean([grain.fall_speed_m_s < 0 for grain in grains]) < 0.7
    assert storm.rate_mm_h() == 0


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
