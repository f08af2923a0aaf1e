import io
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from rigd.errors import RigdError
from rigd.plots.contact_sheet import contact_sheet
from rigd.plots.report import draw_report, write_report
from rigd.products.sample import read_sample
from rigd.products.timeline import read_timeline
from rigd.records import Box
from rigd.settings import Settings
from rigd.store.labelled import StoredCrop
from rigd.times import ALL_TIME
from tests.handmade import Season, between

SPANS = [ALL_TIME, between(0, 0.1), between(3, 50), between(-40_000, 40_000), between(0, 1e8)]


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    season = Season(tmp_path_factory.mktemp("report") / "rigd.db")
    season.run(0, 300).snow(0, 300, every_s=0.1)
    season.run(600, 1500).snow(600, 1200, "graupel", every_s=0.1)
    season.tally()
    return season


def picture(season, span):
    file = io.BytesIO()
    write_report(season.database, Settings(), file, span)
    return file.getvalue()


def test_the_timeline_tells_an_outage_from_dry_weather(season):
    timeline = read_timeline(season.database, Settings(), between(0, 1500))
    assert timeline.observed_share.tolist() == [1] * 5 + [0] * 5 + [1] * 15
    density = timeline.density_m3_mm.sum(axis=1)
    np.testing.assert_allclose(density, [2500] * 5 + [np.nan] * 5 + [2500] * 10 + [0] * 5)


@pytest.mark.parametrize("span", SPANS[1:])
def test_steps_of_any_length_hold_every_particle(season, span):
    timeline = read_timeline(season.database, Settings(), span)
    assert timeline.particles.sum() == sum(
        sum(season.events(span).columns[name]) for name in ("snowflakes", "graupel")
    )


def test_no_particle_is_lost_where_frames_came_unevenly(tmp_path):
    season = Season(tmp_path / "rigd.db").run(0, 60, analysed=0.005)
    season.track(13, {})
    assert read_timeline(season.database, Settings(), between(0, 60)).particles.sum() == 1


def test_the_sample_is_spread_like_the_snow_and_repeats_nothing(season):
    particles = read_sample(season.database, Settings(), between(0, 1500)).particles
    assert len(set(particles["track"])) == len(particles["track"])
    assert np.mean(particles["label"] == "graupel") == pytest.approx(2 / 3, abs=0.07)


def test_rate_and_ze_are_those_of_the_series_even_where_the_span_cuts_a_minute(season):
    timeline = read_timeline(season.database, Settings(), between(659.9, 1200))
    series = season.series(between(600, 1200))
    np.testing.assert_allclose(timeline.rate_mm_h.sum(axis=1), series["rate_mm_h"], rtol=1e-6)
    np.testing.assert_allclose(timeline.ze_dbz, series["ze_dbz"], rtol=1e-6)


def panels(season, span):
    return [axes.get_ylabel() for axes in draw_report(season.database, Settings(), span).axes]


def test_a_panel_with_nothing_to_show_is_not_drawn(season):
    assert panels(season, between(1260, 1500)) == ["particles\nin 10 s"]
    shown = " ".join(panels(season, between(0, 1500)))
    assert "rate R" in shown
    assert "Ze" in shown
    assert "fall speed" not in shown


def test_the_fitted_speeds_are_the_measured_ones(tmp_path):
    season = Season(tmp_path / "rigd.db").run(0, 300)
    for size_mm in (2, 4, 8):
        for at_s in range(0, 300, 6):
            speed = 0.6 * size_mm**0.3
            season.track(at_s, {"size_mm": size_mm}, {"size_mm": size_mm, "speed": speed})
    laws = read_timeline(season.database, Settings(), between(0, 300)).speed_laws
    assert laws == {"snowflake": pytest.approx((0.6, 0.3), abs=0.04)}
    assert any("fall speed" in label for label in panels(season, between(0, 300)))


def areas_on_sheet(crops):
    sheet = contact_sheet(crops, (100, 100), 0.1)
    return sorted(cv2.connectedComponentsWithStats(sheet)[2][1:, cv2.CC_STAT_AREA])


def square(pixel_mm=0.1, margin=30):
    pixels = np.pad(np.full((40, 40), 200, np.uint8), (margin, 30))
    png = cv2.imencode(".png", pixels)[1].tobytes()
    return StoredCrop(1, 1, 0, pixel_mm, png, Box(margin, margin, 40, 40))


def test_crops_from_different_optics_share_a_scale():
    assert areas_on_sheet([square(0.1), square(0.05)]) == [400, 1600]


def test_a_particle_near_the_border_is_shown_whole_and_a_damaged_one_not_at_all():
    assert areas_on_sheet([square()._replace(png=b"\x89PNG"), square(margin=2)]) == [1600]


def test_threads_draw_the_same_pictures_of_any_span(season):
    spans = [*SPANS[:-1], between(0, 500_000), between(1300, 1400)]
    with ThreadPoolExecutor(3) as threads:
        together = list(threads.map(picture, [season] * len(spans), spans, timeout=120))
    assert len(set(together)) == len(spans)
    assert together[:2] == [picture(season, span) for span in spans[:2]]


def test_a_time_without_frames_is_refused(season):
    with pytest.raises(RigdError, match="no frames"):
        picture(season, between(400, 500))


def test_the_command_draws_a_day_and_knows_its_events(season, rigd, tmp_path):
    options = ("report", "--db", season.path, "--out", tmp_path / "day.pdf")
    assert "lists 1" in rigd.refusal(*options, "--event", 2)
    assert "not a day" in rigd.refusal(*options, "--day", "17/1/2027")
    rigd(*options, "--day", "2027-01-17", "--timezone", "Asia/Tokyo")
    assert (tmp_path / "day.pdf").read_bytes().startswith(b"%PDF")
