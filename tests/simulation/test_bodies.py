import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from rigd.classes import LABELS
from rigd.simulation.beads import RADIUS, any_rotation, beads, joined, rimed
from rigd.simulation.growth import grow
from rigd.simulation.optics import Light, photograph

seeds = st.integers(0, 2**32)


def ball(radius_mm, scatter=1.0):
    return beads(np.zeros((1, 3)), radius_mm, scatter)


@given(seeds, st.sampled_from(LABELS), st.floats(0.3, 6), st.floats(0, 1))
def test_a_body_has_the_size_asked_for(seed, label, size_mm, riming):
    body = grow(label, size_mm, riming, np.random.default_rng(seed))
    outer = body[np.argsort(np.linalg.norm(body[:, :3], axis=1) + body[:, RADIUS])[-1500:]]
    span_mm = (cdist(outer[:, :3], outer[:, :3]) + outer[:, RADIUS] + outer[:, RADIUS, None]).max()
    assert 0.999 <= span_mm / size_mm < 1.25


@given(seeds, st.floats(0.4, 1))
def test_every_droplet_stops_on_touching_an_earlier_bead(seed, spacing):
    body = rimed(ball(0.5), np.random.default_rng(seed), 60, 0.1, wobble=2, spacing=spacing)
    touching = cdist(body[:, :3], body[:, :3]) / (body[:, RADIUS] + body[:, RADIUS, None])
    nearest = [touching[new, :new].min() for new in range(1, len(body))]
    assert nearest == pytest.approx([spacing] * 60, rel=1e-3)


def test_rime_builds_on_the_side_that_leads():
    steady, tumbling = (
        rimed(ball(0.5), np.random.default_rng(0), 400, 0.05, wobble, 1) for wobble in (0.3, 20)
    )
    assert steady[:, 1].mean() > 0.4
    assert abs(tumbling[:, 1].mean()) < 0.1


@given(seeds)
def test_joined_bodies_touch_and_keep_their_shapes(seed):
    rng = np.random.default_rng(seed)
    one, other = (beads(rng.normal(size=(40, 3)), 0.1) for _ in range(2))
    both = joined(one, other, rng, sink_mm=0)
    assert cdist(both[:40, :3], both[40:, :3]).min() < 1e-5
    assert pdist(both[40:, :3]) == pytest.approx(pdist(other[:, :3]), abs=1e-4)


def test_rotations_favour_no_direction():
    rng = np.random.default_rng(0)
    turns = np.array([any_rotation(rng) for _ in range(3000)])
    assert np.abs(turns.mean(axis=0)).max() < 0.04
    assert np.square(turns).mean(axis=0) == pytest.approx(np.full((3, 3), 1 / 3), abs=0.03)


@given(st.floats(0.5, 3), st.floats(-50, 50), st.floats(-50, 50), st.sampled_from([0.05, 0.1]))
def test_a_ball_covers_its_disc_where_it_was_put(radius_mm, x, y, pixel_mm):
    left, top, _, coverage = photograph(ball(radius_mm), x, y, pixel_mm, Light())
    assert coverage.sum() == pytest.approx(np.pi * (radius_mm / pixel_mm) ** 2, rel=0.015)
    row, column = (
        np.average(index + 0.5, weights=coverage) for index in np.indices(coverage.shape)
    )
    assert (left + column, top + row) == pytest.approx((x, y), abs=0.06)


def test_blur_spreads_light_and_loses_none():
    sharp, soft = (photograph(ball(0.5), 0, 0, 0.1, Light(blur_px=px)).grey for px in (0.4, 3))
    assert soft.sum() == pytest.approx(sharp.sum(), rel=0.01)
    assert soft.max() < 0.8 * sharp.max()


def test_the_lit_side_and_thick_rime_are_brighter():
    side_lit = photograph(ball(1), 0, 0, 0.1, Light(direction=(1, 0, 0), diffuse=0.3)).grey
    half = side_lit.shape[1] // 2
    assert side_lit[:, half:].sum() > 1.5 * side_lit[:, :half].sum()
    rime, clear = (photograph(ball(0.3, each), 0, 0, 0.1, Light()).grey for each in (1, 0.05))
    assert clear.max() < 0.6 * rime.max()
