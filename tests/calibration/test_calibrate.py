"""`rigd calibrate` on rendered beads."""

import tomllib
from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rigd.calibration.beads import CUT, NOT_ROUND, Bead, Sightings, find_beads
from rigd.calibration.scale import calibrate
from rigd.errors import RigdError
from rigd.recordings.recording import Recording
from tests.calibration.rendering import Look, record

LOOKS = {
    "evenly lit": Look(),
    "matt, lit from the camera": Look(diffuse=0),
    "glossy, lit from the side": Look(diffuse=0.2, lamp_degrees=35, glint=1),
    "glass": Look(rim=0.7, glint=1),
    "smeared and dim": Look(diffuse=0.6, smear_px=2.5, brightness=50, noise=3),
    "between two lamps": Look(diffuse=0, lamp_degrees=45, lamp_count=2, brightness=250),
    "falling fast": Look(diffuse=0.3, smear_px=6),
    "backlit": Look(backlight=190),
}


def sightings_of(diameters_px):
    return Sightings([Bead(diameter, 1.0, diameter) for diameter in diameters_px], Counter())


@pytest.mark.parametrize("look", LOOKS)
def test_the_pixel_size_is_within_a_hundredth(tmp_path, look):
    sightings = find_beads(Recording(record(tmp_path, [2 / 0.087], LOOKS[look], frames=10)), ())
    assert calibrate(sightings, [2]).pixel_mm == pytest.approx(0.087, rel=0.01)


def test_the_command_gives_errors_by_size_a_plot_and_the_settings(rigd, tmp_path):
    folder = record(tmp_path / "beads", [2 / 0.12, 4 / 0.12], Look(diffuse=0.6), frames=16)
    arguments = "calibrate", folder, "--bead-mm", 4, "--bead-mm", 2
    printed = rigd(*arguments, "--plot", tmp_path / "beads.png").stdout
    settings = tomllib.loads(printed[printed.index("[optics]") :])
    assert settings["optics"]["pixel_mm"] == pytest.approx(0.12, rel=0.01)
    assert cv2.imread(tmp_path / "beads.png").std() > 10
    assert "--force" in rigd.refusal(*arguments, "--plot", tmp_path / "beads.png")

    result = rigd.json(*arguments)
    assert [size["bead_mm"] for size in result["sizes"]] == [2, 4]
    assert [size["measured_mm"] for size in result["sizes"]] == pytest.approx([2, 4], rel=0.06)
    # The lens's own σ is 0.5 px, and a circle of confusion of radius 2 px adds 1 in quadrature.
    assert 0.4 < result["blur_px"]["p10"] < 0.7 < 0.9 < result["blur_px"]["p90"] < 1.3


def test_pairs_and_masked_beads_are_left_out(tmp_path):
    for number in range(5):
        picture = np.full((240, 320), 10, np.uint8)
        for x in (40, 58, 110, 117, 150, 200, 260):
            cv2.circle(picture, (x, 30 + 40 * number), 10, 200, cv2.FILLED)
        cv2.imwrite(tmp_path / f"{number}.png", cv2.GaussianBlur(picture, (0, 0), 1))
    sightings = find_beads(Recording(tmp_path), [(265, 0, 55, 240)])
    assert len(sightings.beads) == 10
    assert sightings.left_out == {NOT_ROUND: 10, CUT: 5}


@pytest.mark.parametrize(
    ("look", "complaint"),
    [
        (Look(brightness=400), "saturated: lower the gain"),
        (Look(brightness=290, backlight=300), "saturated: lower the gain"),
        (Look(brightness=0), "only 0 sightings"),
    ],
)
def test_a_recording_that_cannot_give_the_size_is_refused(tmp_path, look, complaint):
    with pytest.raises(RigdError, match=complaint):
        calibrate(find_beads(Recording(record(tmp_path, [20], look, frames=6)), ()), [2])


def test_snow_is_not_taken_for_beads(rigd, sim_frames):
    assert "beads" in rigd.refusal("calibrate", sim_frames, "--bead-mm", 2)


@pytest.mark.parametrize("size", [0, -1, "nan"])
def test_a_size_that_is_none_is_refused(rigd, sim_frames, size):
    assert "above 0" in rigd.refusal("calibrate", sim_frames, "--bead-mm", size)


@pytest.mark.parametrize(
    ("diameters_px", "stated_mm", "complaint"),
    [
        ([20] * 30 + [40] * 20, [2], "give --bead-mm for each size"),
        ([20] * 30, [2, 4], "only the sizes that were dropped"),
        ([20] * 30 + [40] * 30, [2, 6], "not all of 2 and 6 mm"),
        ([20] * 30 + [22] * 30, [2, 2.2], "too alike"),
    ],
)
def test_beads_that_are_not_of_the_stated_sizes_are_refused(diameters_px, stated_mm, complaint):
    with pytest.raises(RigdError, match=complaint):
        calibrate(sightings_of(diameters_px), stated_mm)


@given(
    pixel_mm=st.floats(0.01, 0.3),
    counts=st.dictionaries(st.sampled_from([1, 1.5, 2, 3, 4, 5]), st.integers(20, 60), min_size=1),
)
def test_any_mix_of_sizes_at_any_scale_is_told_apart(pixel_mm, counts):
    sizes_mm = np.repeat(list(counts), list(counts.values()))
    by_depth = 1 + 0.06 * np.sin(2.4 * np.arange(len(sizes_mm)))
    calibration = calibrate(sightings_of(sizes_mm * by_depth / pixel_mm), list(counts))
    assert calibration.pixel_mm == pytest.approx(pixel_mm, rel=0.01)
    assert {size.bead_mm: size.sightings for size in calibration.by_size()} == counts
