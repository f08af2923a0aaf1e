import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.records import Trouble
from tests.drawing import SHAPE, disc, expose, falling, scenes_of, star

TAG = 120 * disc(250, 200, 20)


def counts(scenes):
    return [len(scene.particles) for scene in scenes]


@pytest.mark.parametrize("length", [1, 2, 3, 5, 15, 16, 17, 40])
def test_snow_in_the_first_frames_is_found_and_leaves_no_ghost(length):
    scenes = scenes_of(falling(length))
    assert counts(scenes) == [1] * length
    sizes = [scene.particles[0].pixel_count for scene in scenes]
    assert sizes == pytest.approx([np.pi * 100] * length, rel=0.06)


@given(ground=st.floats(0, 90), noise=st.floats(0, 8), seed=st.integers(0, 999))
def test_noise_alone_is_never_snow(ground, noise, seed):
    scenes = scenes_of([expose(0, seed + i, ground, noise) for i in range(20)])
    assert scenes == [([], None)] * 20


def test_fixed_objects_and_hot_pixels_are_not_snow_though_they_flicker_and_shake():
    rng = np.random.default_rng(0)
    frames = []
    for seed in range(60):
        frame = expose(np.roll(TAG, rng.integers(2), 1) * rng.uniform(0.92, 1.08), seed)
        frame[50, 60] = 255
        frame[90, 90] = 255 * rng.integers(2)
        frames.append(frame)
    assert sum(counts(scenes_of(frames))) == 0


@pytest.mark.parametrize("gains", [(0.5, 2), (2, 0.7)])
def test_a_slow_change_of_light_is_followed(gains):
    glow = TAG * 0.6 + np.linspace(10, 40, SHAPE[1])
    frames = [
        expose(gain * glow + 150 * disc(30 + 67 * i % 150, 30 + 41 * i % 180, 8), i, ground=0)
        for i, gain in enumerate(np.linspace(*gains, 200))
    ]
    assert counts(scenes_of(frames)) == [1] * 200


@pytest.mark.parametrize("growth_frames", [1, 20, 150])
def test_frost_is_not_snow_and_leaves_no_blind_spot(growth_frames):
    frost = disc(100, 100, 25) * np.random.default_rng(0).uniform(80, 160, SHAPE)
    frames = [expose(frost * np.clip((i - 20) / growth_frames, 0, 1), i) for i in range(180)]
    frames += [expose(0, i) for i in range(90)] + [expose(100 * disc(100, 100, 10))]
    *quiet, last = counts(scenes_of(frames))
    assert (sum(quiet), last) == (0, 1)


@pytest.mark.parametrize("px_a_frame", [0.25, 1])
def test_frost_that_spreads_is_not_snow(px_a_frame):
    frost = np.random.default_rng(0).uniform(60, 120, SHAPE)
    from_corner_px = np.hypot(*np.indices(SHAPE))
    frames = [expose(frost * (from_corner_px < px_a_frame * min(i, 100)), i) for i in range(104)]
    scenes = scenes_of(frames)
    assert not any(scene.unusable for scene in scenes)
    assert all(p.flags for scene in scenes for p in scene.particles)
    assert sum(counts(scenes)) <= 1  # a speck of its edge may pass


def test_a_large_particle_that_enters_slowly_keeps_its_size():
    frames = [expose(180 * disc(160, 5 * i - 125, 40), i) for i in range(64)]
    whole = [p.pixel_count for scene in scenes_of(frames) for p in scene.particles if not p.flags]
    assert whole == pytest.approx([np.pi * 40**2] * 30, rel=0.02)


@pytest.mark.parametrize("where", [1, np.linspace(0, 1, SHAPE[1])], ids=["evenly", "on one side"])
def test_light_that_rises_by_a_level_a_frame_is_followed(where):
    frames = [
        expose(0.9 * i * where + 120 * disc(30 + 67 * i % 260, 30 + 41 * i % 180, 8), i)
        for i in range(80)
    ]
    assert counts(scenes_of(frames)) == [1] * 80


@pytest.mark.parametrize("quality", [50, 75])
def test_the_ringing_of_compression_is_not_snow(quality):
    frames = (expose(255 * star(40 + 37 * i, 60 + 15 * i, 25), i, 0, 0, 0.3) for i in range(7))
    files = (cv2.imencode(".jpg", f, [cv2.IMWRITE_JPEG_QUALITY, quality])[1] for f in frames)
    assert counts(scenes_of([cv2.imdecode(file, 0) for file in files])) == [1] * 7


def test_a_particle_that_drifts_slowly_is_not_taken_for_frost():
    frames = [expose(0, i) for i in range(16)]
    frames += [expose(180 * disc(100, 30 + 4 * i, 15), i) for i in range(40)]
    assert counts(scenes_of(frames))[16:] == [1] * 40


def test_a_masked_clock_is_ignored():
    frames = [expose(0, i) for i in range(30)]
    for second, frame in enumerate(frames):
        cv2.putText(frame, f"{second * 137:04d}", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, 255, 2)
    assert scenes_of(frames, masks_px=[(0, 0, 120, 40)]) == [([], None)] * 30


@pytest.mark.parametrize(
    "flood",
    [
        expose(150),
        expose(255 * disc(160, 120, 115)),
        np.random.default_rng(0).integers(0, 256, SHAPE, np.uint8),
        expose(shape=(100, 100)),
        expose(200 * (np.arange(SHAPE[1]) < 100)),
        expose(255 * np.all(np.indices(SHAPE) % 20 < 3, axis=0)),
    ],
    ids=["lamps", "torch", "static", "another size", "a third lit", "spray"],
)
@pytest.mark.parametrize("at", [0, 25])
def test_a_flooded_frame_is_unusable_and_spoils_no_other(flood, at):
    frames = falling(40)
    frames[at] = flood
    scenes = scenes_of(frames)
    assert scenes.pop(at).unusable
    assert counts(scenes) == [1] * 39


@pytest.mark.parametrize("stays", [1, 4])
def test_a_bird_is_unusable(stays):
    shape = (960, 1280)
    frames = [expose(0, i, shape=shape) for i in range(3 + stays)]
    for frame in frames[2:-1]:
        cv2.ellipse(frame, (600, 400), (260, 120), 20, 0, 360, 180, cv2.FILLED)
    assert [bool(scene.unusable) for scene in scenes_of(frames)] == [0, 0, *[1] * stays, 0]


def test_light_that_changes_for_good_is_learnt_again():
    scenes = scenes_of(falling(20) + falling(40, ground=70))
    assert sum(bool(scene.unusable) for scene in scenes) == 16
    assert counts(scenes)[36:] == [1] * 24


def test_frames_without_lamplight_do_not_read_as_no_snow():
    lit, dark = ([expose(light, i) for i in range(40)] for light in (TAG, 0))
    scenes = scenes_of(lit + dark + lit)
    assert [scene.unusable for scene in scenes] == [None] * 40 + [Trouble.DARK] * 40 + [None] * 40
    assert sum(counts(scenes)) == 0


def test_snow_shows_that_a_darker_view_is_still_lit():
    lit, bare = ([expose(light, i) for i in range(20)] for light in (TAG, 0))
    scenes = scenes_of(lit + bare + falling(70) + bare)
    assert [scene.unusable for scene in scenes[105:]] == [None] * 25


def test_one_speck_does_not():
    lit, bare = ([expose(light, i) for i in range(20)] for light in (TAG, 0))
    scenes = scenes_of(lit + bare + falling(1) + bare)
    assert [scene.unusable for scene in scenes[20:]] == [Trouble.DARK] * 41


def test_an_iced_window_does_not_read_as_no_snow():
    scenes = scenes_of(falling(20) + [expose(230, i) for i in range(40)])
    assert all(scene.unusable for scene in scenes[20:])
    assert scenes[-1].unusable == Trouble.WASHED_OUT
