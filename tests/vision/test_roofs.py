"""Real roofs, drawn with plain OpenCV so that they share no blind spot with the simulator."""

import cv2
import numpy as np
import pytest

from rigd.api import Rig
from rigd.classes import Flag
from rigd.daemon.health.picture import check_picture
from rigd.errors import RigdError
from rigd.pipeline.replay import replay
from rigd.recordings.bit_depth import bit_depth_of
from rigd.records import Box, Trouble
from rigd.settings import Settings
from rigd.simulation.roofs import ROOFS, on_roof
from rigd.simulation.storm import Storm, render
from rigd.vision.isolate import isolate
from rigd.vision.lamps import LampWatch
from rigd.vision.visibility import Visibility
from tests.drawing import SHAPE, disc, expose, particles_of, scenes_of, shipped_model, star
from tests.rig import one

HEIGHT, WIDTH = SHAPE


def film(draw, count=90, ground=14, gain=lambda n: 1):
    """`draw(picture, number)` paints each frame before the lamps' gain and the noise."""
    rng, frames = np.random.default_rng(1), []
    for number in range(count):
        picture = np.full(SHAPE, ground, np.uint8)
        draw(picture, number)
        light = gain(number) * cv2.GaussianBlur(picture, (0, 0), 0.8)
        light = light + np.sqrt(2 + light / 20) * rng.standard_normal(SHAPE, np.float32)
        frames.append(light.clip(0, 255).round().astype(np.uint8))
    return frames


def dot(picture, x, y, radius, grey=190):
    cv2.circle(picture, (round(16 * x), round(16 * y)), 16 * radius, grey, -1, cv2.LINE_AA, 4)


def snow(picture, number, grey=190):
    """One whole particle a frame, each somewhere else."""
    x, y = np.random.default_rng(number).uniform(20, (WIDTH - 20, HEIGHT - 20))
    dot(picture, x, y, 9, grey)


def marks(picture, number, shake=0):
    dx, dy = shake * np.random.default_rng(number).integers(-1, 2, 2)
    for x, y, radius in (40, 50, 2), (150, 120, 6), (260, 70, 15):
        dot(picture, x + dx, y + dy, radius, 220)
    cv2.line(picture, (20 + dx, 200 + dy), (120 + dx, 215 + dy), 150, 1)


def icicle(picture, number):
    tip = round(16 * (150 + 5 * np.sin(number / 5))), 16 * 130
    cv2.fillPoly(picture, [np.array([(2240, 0), (2560, 0), tip])], 210, cv2.LINE_AA, 4)


def speck(picture, number):
    dot(picture, x := 160 + 60 * np.sin(number / 4), 130 - (x - 160) ** 2 / 300, 6)
    cv2.line(picture, (160, 0), (round(x), 125), 40, 1)


def moth(picture, number):
    x, y = np.cumsum(np.random.default_rng(2).normal(0, 22, (number + 1, 2)), axis=0)[-1]
    at = round(160 + 120 * np.sin(x / 120)), round(120 + 80 * np.sin(y / 80))
    cv2.ellipse(picture, at, (18 + 14 * (number % 2), 14), 11 * number, 0, 360, 170, -1)


def drop(picture, number):
    cv2.line(picture, (200, 0), (200, 10 + 2 * number), 45, 3)
    dot(picture, 200, 10 + 2.3 * number, 10, 150)


def clock(picture, number):
    cv2.putText(picture, f"{number * 33 + 9000:06}", (9, 230), cv2.FONT_HERSHEY_PLAIN, 1.6, 255, 2)


def frost(picture, number):
    picture[:, : WIDTH // 5] = np.random.default_rng(0).integers(50, 130, (HEIGHT, WIDTH // 5))


def replayed(folder, frames, **settings):
    (folder / "frames").mkdir(parents=True)
    for number, pixels in enumerate(frames):
        cv2.imwrite(folder / f"frames/{number:04}.pgm", pixels)
    store = {"path": folder / "rigd.db"}
    replay(folder / "frames", Settings(store=store, **settings), shipped_model())
    return Rig(folder / "rigd.db")


def whole(scenes):
    return [sum(not p.flags & Flag.CUT for p in scene.particles) for scene in scenes]


DRY = {
    "icicle": lambda: film(icicle),
    "speck": lambda: film(speck),
    "shake": lambda: film(lambda picture, n: marks(picture, n, shake=1)),
    "moth": lambda: film(moth),
    "drop": lambda: film(drop),
    "clock": lambda: film(clock),
    "flicker": lambda: film(
        marks, ground=60, gain=lambda n: 1 + 0.3 * np.sin(np.arange(HEIGHT) / 15 + 2 * n)[:, None]
    ),
    "a flake falls off": lambda: film(lambda picture, n: n < 40 and dot(picture, 150, 110, 25)),
}


@pytest.mark.parametrize("scene", DRY)
def test_a_dry_roof_is_observed_and_has_no_event(tmp_path, scene):
    assert replayed(tmp_path, DRY[scene]()).events().empty
    assert one(tmp_path / "rigd.db", "SELECT sum(frames) FROM minutes") == 90


def test_a_lasting_nuisance_is_no_longer_stored():
    scenes = scenes_of(film(lambda picture, n: dot(picture, 160 + 25 * np.sin(n / 3), 99, 6), 200))
    assert any(scene.particles for scene in scenes[:20])
    assert not any(scene.particles for scene in scenes[140:])


def test_frost_leaves_the_sample_volume(tmp_path):
    def behind_frost(picture, number):
        for other in range(3):
            x, y = np.random.default_rng([number, other]).uniform(0, (WIDTH, HEIGHT))
            dot(picture, x, y, 6)
        frost(picture, number)

    series = replayed(tmp_path, film(behind_frost, 300), camera={"fps": 5}).series()
    concentration = series.concentration_m3.mean().item()
    assert concentration == pytest.approx(3 / (WIDTH * HEIGHT * 0.01 * 250e-9), rel=0.06)
    assert series.clear_share.mean().item() == pytest.approx(0.77, abs=0.03)
    assert series.troubles[0].item() == Trouble.OBSCURED


@pytest.mark.parametrize(
    "mask", [[0, 0, 80, 240], [0, 192, 320, 48], [0, 96, 320, 48]], ids=["side", "foot", "middle"]
)
def test_counts_allow_for_what_is_not_clear(tmp_path, mask):
    def flakes(picture, number):
        for flake in range(max(0, number - 6), min(number, 80)):
            y = 40 * (number - flake) - flake * 23 % 40
            dot(picture, 10 + flake * 113 % 300, y, 5 + flake % 4)

    rig = replayed(tmp_path, film(flakes), vision={"masks_px": [mask]}, camera={"fps": 240})
    (event,) = rig.events().itertuples()
    counted = event.snowflakes + event.graupel + event.raindrops + event.unclassified
    assert counted == pytest.approx(80, rel=0.05)


def test_a_blizzard_stays_on_the_map():
    rng, visibility = np.random.default_rng(0), Visibility((480, 640), [])
    for _ in range(400):
        visibility.look(Box(*rng.integers(0, (600, 440)), 40, 40) for _ in range(60))
    assert visibility.clear_share == 1


def test_a_restless_place_comes_back():
    visibility = Visibility(SHAPE, [])
    for boxes, looks, is_clear in ([Box(50, 50, 9, 9)], 1000, False), ([], 300, True):
        for _ in range(looks):
            visibility.look(boxes)
        assert (visibility.clear_share == 1) == is_clear


@pytest.mark.parametrize("dying_frames", [1, 2, 100])
@pytest.mark.parametrize("shows", [lambda *_: None, marks, snow], ids=["bare", "marks", "snow"])
def test_dying_lamps_are_not_observed(shows, dying_frames):
    frames = film(shows, 140, gain=lambda n: np.clip(1 - (n - 20) / dying_frames, 0.1, 1))
    dot(frames[125], 100, 100, 8)
    assert {scene.unusable for scene in scenes_of(frames)[120:]} == {Trouble.DARK}


def test_snow_that_fades_on_an_unchanged_ground_means_dying_lamps():
    frames = film(lambda picture, n: snow(picture, n, int(np.clip(290 - 3 * n, 14, 190))), 120)
    assert scenes_of(frames)[-1].unusable == Trouble.DARK


@pytest.mark.parametrize("fps", [20, 140])
def test_a_few_dim_flakes_are_no_sign_of_dying_lamps(fps):
    (flake,), lamps = particles_of(150 * disc(100, 100, 12)), LampWatch(12)
    ground, rng = expose(), np.random.default_rng(0)
    for number, brightness in enumerate(np.repeat(rng.lognormal(4.7, 0.5, 2000), fps // 6)):
        lamps.watch(ground, 12, False)
        lamps.see([flake._replace(brightness=brightness)], time_us := number * 10**6 // fps)
        lamps.renew(ground, None, time_us)
        assert not lamps.trouble


@pytest.mark.parametrize("overlay", [lambda *_: None, clock], ids=["plain", "with a clock"])
def test_a_frozen_camera_is_not_observed(overlay):
    frames = [frame.copy() for live in [film(snow, 20)] for frame in live + [live[-1]] * 40]
    for number, frame in enumerate(frames):
        overlay(frame, number)
    assert [scene.unusable for scene in scenes_of(frames)[20:]] == [Trouble.FROZEN] * 40


@pytest.mark.parametrize("times", [2, 3])
def test_repeated_frames_count_once_and_stand_for_all_their_time(tmp_path, times):
    replayed(tmp_path, np.repeat(film(snow, 30), times, axis=0))
    db = tmp_path / "rigd.db"
    assert one(db, "SELECT count(*) FROM particles") == one(db, "SELECT frames FROM minutes") == 30
    assert one(db, "SELECT observed_us FROM minutes") == pytest.approx(times * 1e6, rel=1e-3)


@pytest.mark.parametrize("other_field", [0, 1], ids=["one lit", "both lit"])
def test_interlaced_particles_are_whole_and_found_once(other_field):
    frames = film(snow, 60)
    for frame, following in zip(frames[::2], frames[1::2], strict=True):
        frame[1::2] = other_field * following[1::2]
    scenes = scenes_of(frames[::2])
    assert whole(scenes) == [1] * 30
    assert [s.particles[0].pixel_count for s in scenes] == pytest.approx([285] * 30, rel=0.1)


@pytest.mark.parametrize("ground", [70, 140, 235])
@pytest.mark.parametrize("dry_frames", [0, 40])
def test_a_backlit_camera_finds_dark_particles(ground, dry_frames):
    frames = film(lambda picture, n: n >= dry_frames and snow(picture, n, 8), 80, ground)
    assert whole(scenes_of(frames))[dry_frames and dry_frames + 10 :] == [1] * (
        30 if dry_frames else 80
    )


def test_a_white_view_is_not_observed_unless_the_settings_call_it_backlit():
    frames = film(lambda *_: None, 20, 230)
    assert scenes_of(frames)[-1].unusable == Trouble.WASHED_OUT
    assert scenes_of(frames, polarity="dark")[-1].unusable is None


@pytest.mark.parametrize("margin", [2, 30])
@pytest.mark.parametrize("kind", ["backlit", "one field", "both"])
def test_a_crop_of_any_kind_measures_as_a_plain_one(kind, margin):
    light = 150 * np.maximum(star(100, 100, 20), disc(100, 100, 14))
    part = np.s_[80 - margin : 121 + margin, 80 - margin : 121 + margin]
    crop = (expose(light) if kind == "one field" else expose(-light, ground=170))[part]
    if kind != "backlit":
        crop[1::2] = 0
    expected = isolate(expose(light)[part]).pixel_count
    assert isolate(crop).pixel_count == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("ground", [14, 180], ids=["front-lit", "backlit"])
@pytest.mark.parametrize("stray", [np.s_[50, 60], np.s_[0, :8], np.s_[5:12, 5:60]], ids=str)
def test_values_above_twelve_bits_do_not_hide_the_depth(ground, stray):
    (frame,) = film(lambda picture, n: snow(picture, n, 200 - ground), 1, ground)
    deep = frame * np.uint16(16) + np.random.default_rng(0).integers(0, 16, SHAPE, np.uint16)
    deep[stray] = 0xFFFF
    assert bit_depth_of([deep]) == 12


def test_a_mask_outside_the_frame_is_an_error(tmp_path):
    with pytest.raises(RigdError, match=r"outside the 320×240 frame"):
        replayed(tmp_path, film(snow, 3), vision={"masks_px": [[0, 480, 720, 30]]})


@pytest.mark.parametrize(
    ("frames", "result", "cure"),
    [
        (lambda: film(frost, 20), "warning", "clean the window"),
        (lambda: film(snow, 1) * 20, "problem", "frozen"),
    ],
)
def test_the_check_names_the_cure(frames, result, cure):
    *_, (_, found, detail) = check_picture(frames(), Settings())
    assert found == result
    assert cure in detail


@pytest.mark.parametrize("roof", ROOFS)
def test_the_simulators_roofs_go_by_their_seed(roof):
    clean = [frame for frame, _ in render(Storm(0, 160, 120, particles_per_frame=0, noise=0), 4)]
    one, same, other = ([f.pixels for f in on_roof(clean, [roof], seed)] for seed in (1, 1, 2))
    assert np.array_equal(one, same)
    assert not np.array_equal(one[0], other[0])


def test_raw_frames_give_what_cleaned_ones_do(real_data, tmp_path):
    counts = []
    for name in "frames", "raw-frames":
        replay(real_data / name, Settings(store={"path": tmp_path / name}), shipped_model())
        counts.append(Rig(tmp_path / name).events()[["snowflakes", "graupel"]].sum().to_numpy())
    assert counts[1] == pytest.approx(counts[0], rel=0.05)


def test_snow_in_a_recording_that_loops_stays_snow():
    assert whole(scenes_of(film(snow, 7) * 50)) == [1] * 350
