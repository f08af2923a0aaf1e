import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.scoring import sightings_with_truth, size_error
from rigd.classes import Flag
from rigd.records import Box
from rigd.simulation.storm import Sizes, Storm
from rigd.vision.boxes import grown, region
from rigd.vision.isolate import isolate
from rigd.vision.visibility import Visibility
from tests.drawing import disc, expose, particles_of, star


@given(radius=st.floats(10, 50), level=st.floats(35, 230), x=st.floats(100, 101))
def test_a_disc_has_its_size_dim_or_bright(radius, level, x):
    cover = disc(x, 120, radius)
    (particle,) = particles_of(level * cover)
    assert particle.pixel_count == pytest.approx(cover.sum(), rel=0.05)
    assert particle.max_dimension_px == pytest.approx(2 * radius, abs=1.2)
    assert particle.flags == 0


@pytest.mark.parametrize("level", [260, 320, 400, 480])
def test_saturated_discs_have_their_size_at_the_median(level):
    # Clipping leaves a small disc few edge pixels to go by, so single ones scatter by up to 10%.
    covers = [disc(40 + radius, 50, radius, (100, 100)) for radius in np.linspace(5, 15, 40)]
    errors = [isolate(expose(level * c, shape=c.shape)).pixel_count / c.sum() - 1 for c in covers]
    assert abs(np.median(errors)) < 0.05


@pytest.mark.parametrize("gain", [0.25, 1, 2.5])
def test_rendered_snow_has_its_size_from_dim_to_saturated(gain):
    sizes = {"snowflake_sizes": Sizes(1, 10), "graupel_sizes": Sizes(1, 5, 1)}
    pairs, _ = sightings_with_truth(Storm(seed=11, gain=gain, **sizes), 60)
    assert abs(size_error(pairs)) < 0.05


def test_a_hole_is_not_counted():
    ring = disc(100, 100, 30) - disc(100, 100, 15)
    (particle,) = particles_of(180 * ring)
    assert particle.pixel_count == pytest.approx(ring.sum(), rel=0.03)


def test_a_dim_flake_with_broken_arms_and_a_glint_stays_one():
    arms = star(150, 120, 50) * (1 - disc(150, 120, 27) + disc(150, 120, 24))
    (particle,) = particles_of(35 * arms + 200 * disc(150, 120, 2))
    assert particle.box.width > 98
    assert particle.pixel_count == pytest.approx(arms.sum(), rel=0.15)


@given(gap=st.integers(7, 30), level=st.floats(40, 300), own=st.floats(50, 220))
def test_a_neighbour_in_the_margin_changes_nothing(gap, level, own):
    light = own * disc(100, 100, 15)
    (alone,) = particles_of(light)
    left, right = sorted(
        particles_of(light + level * disc(135 + gap, 100, 20)), key=lambda p: p.box
    )
    assert left._replace(cutout=None) == alone._replace(cutout=None)
    assert np.array_equal(left.cutout, alone.cutout)
    assert right.box.x > 115


def test_a_particle_in_the_bay_of_another_is_found_once():
    bay = disc(150, 120, 70) - disc(150, 120, 62)
    bay[:, 170:] = 0
    assert len(particles_of(150 * (bay + disc(140, 120, 8)))) == 2


@pytest.mark.parametrize(
    ("cover", "blur", "flag"),
    [
        (disc(3, 100, 15), 0.7, Flag.CUT),
        (disc(100, 236, 15), 0.7, Flag.CUT),
        (disc(200, 45, 15), 0.7, Flag.CUT),
        (disc(100, 100, 20), 5, Flag.BLURRED),
        (disc(100, 100, 3), 0.7, Flag.SMALL),
    ],
)
def test_doubtful_particles_are_flagged(cover, blur, flag):
    (particle,) = particles_of(180 * cover, {"masks_px": [(150, 0, 100, 40)]}, blur=blur)
    assert particle.flags == flag


@pytest.mark.parametrize("margin", [2, 30])
def test_a_crop_measures_as_it_did_in_its_frame(margin):
    light = 150 * star(100, 100, 20) + 220 * disc(160, 100, 30)
    small, _ = sorted(particles_of(light), key=lambda p: p.box)
    crop = expose(light)[region(grown(small.box, margin, light.shape))]
    assert isolate(crop).pixel_count == pytest.approx(small.pixel_count, rel=0.03)


@pytest.mark.parametrize("image", [expose(), np.zeros((1, 1), np.uint8), expose(255)])
def test_a_crop_of_nothing_holds_no_particle(image):
    assert isolate(image) is None


boxes = st.builds(Box, *[st.integers(0, 95)] * 2, *[st.integers(1, 30)] * 2)


@given(boxes, st.lists(boxes, max_size=3))
def test_room_is_the_area_in_which_a_box_is_whole(box, masks):
    visibility = Visibility((160, 200), masks)
    places = [(x, y) for x in range(1, 200 - box.width, 3) for y in range(1, 160 - box.height, 3)]
    whole = np.mean([not visibility.touches(box._replace(x=x, y=y)) for x, y in places])
    room = whole * (200 - box.width) * (160 - box.height)
    assert visibility.room_px(box.width, box.height) == pytest.approx(room, rel=0.02)
