import csv
import html
import re
from dataclasses import replace
from pathlib import Path

import netCDF4
import pytest
from prometheus_client.parser import text_string_to_metric_families

from rigd.classes import LABELS
from rigd.daemon.health.status import Health, Preview
from rigd.products.events import marks as event_marks
from rigd.records import Box, Trouble
from rigd.store import queues
from rigd.store.database import Database
from rigd.store.excluding import exclude
from rigd.times import MINUTE_US, now_us
from rigd.weather.precipitation import Precipitation
from rigd.web import marks, now, site
from rigd.web.app import warm_up
from rigd.web.tiles import tile
from tests.handmade import NOON_US, between
from tests.rig import until
from tests.web.test_guard import LABEL

WELL = Health("capturing", "a camera", now_us(), 30.0, 900, 1, 2, disk_free_mb=4000)
MARKUP = '"><script>alert(1)</script>'


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


def link(response, start):
    return html.unescape(re.search(f'href="({start}[^"]*)"', response.text)[1])


def metrics(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {sample.name: sample for family in families for sample in family.samples}


def test_an_absent_database_is_said_and_not_made_and_then_found(client_of, tmp_path):
    client = client_of(db := tmp_path / "later" / "rigd.db")
    for path, status in (("/", 200), ("/events", 503), ("/review", 503)):
        response = client.get(path, headers={"Accept": "text/html"})
        assert response.status_code == status
        assert (f"There is no database at {db} yet" in words(response)) == (path != "/")
    assert metrics(client)["rigd_up"].value == 0
    assert not db.parent.exists()
    Database(db, create=True)
    assert "No events yet" in words(client.get("/events"))
    assert "No more crops are waiting" in words(client.get("/review?queue=random"))
    for said in ("No camera is running", "No picture", "was not observed", "No crops yet"):
        assert said in words(client.get("/"))


@pytest.mark.parametrize(("age_us", "is_stale"), [(0, False), (3 * MINUTE_US, True)])
def test_an_old_picture_is_called_stale(client, monkeypatch, age_us, is_stale):
    preview = Preview(now_us() - age_us, 4, 2, [], bytes(8))
    monkeypatch.setattr(now, "read_preview", lambda _: preview)
    assert ("stale. It was taken 3 min ago" in words(client.get("/"))) == is_stale


def test_the_last_hour_counts_particles_by_class(client, monkeypatch):
    monkeypatch.setattr(now, "now_us", lambda: NOON_US + 59 * MINUTE_US)
    assert "40 snowflake 20 graupel 0 raindrop 0 unclassified" in words(client.get("/now/hour"))
    monkeypatch.setattr(now, "now_us", lambda: NOON_US + 60 * MINUTE_US)
    assert "Nothing fell" in words(client.get("/now/hour"))


def test_metrics_give_the_health_and_leave_out_the_unknown(client, monkeypatch):
    assert "rigd_frames_dropped_total" not in metrics(client)
    monkeypatch.setattr(site, "read_health", lambda _: replace(WELL, camera='a "b"\nc'))
    found = metrics(client)
    assert found["rigd_up"].value == found["rigd_capturing"].value == 1
    assert found["rigd_frames_dropped_total"].value == 2
    assert found["rigd_disk_free_bytes"].value == 4e9
    assert found["rigd_info"].labels["camera"] == 'a "b"\nc'


def test_text_from_elsewhere_stays_text(client, snowfall, monkeypatch):
    health = replace(WELL, camera=MARKUP, model=MARKUP, faults=[MARKUP], warnings=[MARKUP])
    monkeypatch.setattr(site, "read_health", lambda _: health)
    snowfall.sql("UPDATE particles SET label = ?", (MARKUP,))
    exclude(snowfall.database, between(20, 22), MARKUP)
    for path in ("/", "/review", "/event", "/events", f"/report.png?since={MARKUP}"):
        response = client.get(path, headers={"Accept": "text/html"})
        assert "<script>alert" not in response.text
        assert MARKUP in html.unescape(response.text)


def test_an_event_has_its_report_crops_and_downloads(client):
    listing = client.get("/events")
    assert "40 20 0 0 33.3%" in words(listing)
    page = client.get(link(listing, r"/event\?"))
    assert page.text.count("<figure") > 20
    assert client.get(link(page, "/report.png")).data.startswith(b"\x89PNG")
    for table, rows in (("particles", 60), ("sightings", 100), ("series", 1), ("spectra", 2)):
        response = client.get(link(page, f"/export/{table}.csv"))
        assert f"rigd-{table}-20270117T120010Z.csv" in response.headers["Content-Disposition"]
        assert len(list(csv.DictReader(response.text.splitlines()))) == rows
    with (
        client.get(link(page, "/export/series.nc")) as response,
        netCDF4.Dataset("series", memory=response.data) as file,
    ):
        assert (file["snowflakes"][:].sum(), file["graupel"][:].sum()) == (40, 20)


def test_a_link_to_an_event_shows_all_of_it_after_it_has_gone_on(client, snowfall):
    address = link(client.get("/events"), r"/event\?")
    snowfall.run(600, 20_000).snow(1000, 20_000, every_s=1000, volume_m3=1e-5)
    assert "59 snowflakes" in words(client.get(address))


def test_a_download_that_nobody_reads_holds_nobody_up(client, monkeypatch):
    monkeypatch.setattr(site, "TURN_WAIT_S", 0.1)
    with client.get("/export/sightings.csv") as download:
        assert download.is_streamed
        assert next(download.response).startswith(b"time,")
        assert client.get("/events").status_code == 200


def test_counts_follow_a_label_and_its_undoing(client):
    assert "40 20 0 0 33.3%" in words(client.get("/events"))
    label = LABEL | {"queue": "uncertain"}
    assert client.post("/review/label", json=label).json == {"label": "graupel"}
    assert "39 21 0 0 35.0%" in words(client.get("/events"))
    assert "0 snowflake 1 graupel 0 raindrop 0 unusable" in words(client.get("/review"))
    client.post("/review/label", json=label | {"number": 1, "was": "graupel", "label": None})
    client.post("/review/label", json=label)  # a first attempt that was held up on its way
    assert "40 20 0 0 33.3%" in words(client.get("/events"))


def test_no_class_is_named_in_a_template_style_or_script():
    for file in Path(site.__file__).parent.glob("[st]*/**/*.*"):
        assert not re.search("|".join(LABELS), file.read_text(), re.IGNORECASE), file


def test_every_mark_is_explained(snowfall):
    (row,) = snowfall.events().rows
    row = dict.fromkeys(row, True) | {"troubles": sum(Trouble)}
    for kind in set(Precipitation) - {Precipitation.DRY}:
        assert set(event_marks(row | {"precipitation": kind})) <= marks.MEANINGS.keys()


def test_the_random_queue_is_the_same_whatever_the_model_says(client, snowfall):
    def sent(queue):
        crops = client.get(f"/review/crops?queue={queue}&count=200&window=a").text
        client.post("/review/leave", json={"window": "a"})
        return sorted(crops.split("<figure"))

    blind, open_ = sent("random"), sent("uncertain")
    snowfall.sql("UPDATE particles SET label = 'graupel', confidence = 0.6")
    assert len(blind) == 1 + 60
    assert sent("random") == blind
    assert sent("uncertain") != open_


def test_a_damaged_crop_is_shown_as_such(client, snowfall):
    snowfall.sql("UPDATE crops SET png = x'00'")
    assert "damaged" in words(client.get("/review"))


@pytest.mark.parametrize("pixel_mm", [0.01, 0.1, 0.35])
def test_the_scale_bar_is_true_and_the_particle_in_the_middle(snowfall, pixel_mm):
    with snowfall.database.read() as connection:
        (crop,) = queues.newest(connection, 1)
    shown = tile(crop._replace(pixel_mm=pixel_mm, box=Box(0, 30, 50, 20)))
    x, y, width, height = shown.box
    assert width / shown.bar_length * shown.bar_mm == pytest.approx(50 * pixel_mm, rel=1e-3)
    assert (x + width / 2, y + height / 2) == pytest.approx((50, 50), abs=0.02)


def test_looking_writes_nothing(client, snowfall):
    snowfall.snow(100, 110)  # not yet tallied
    before = snowfall.path.read_bytes()
    for path in ("/", "/events", "/event", "/review", "/models", "/metrics", "/export/series.csv"):
        assert client.get(path, buffered=True).status_code == 200
    assert client.get("/review/label").status_code == 405
    assert snowfall.path.read_bytes() == before


def test_a_locked_database_is_said_and_can_still_be_read(client_of, snowfall, monkeypatch):
    monkeypatch.setattr(site, "LOCK_WAIT_S", 0.05)
    client = client_of(snowfall.path)
    with snowfall.database.write():
        response = client.post("/review/label", json=LABEL)
        assert (response.status_code, "locked" in response.text) == (503, True)
        assert client.get("/review").status_code == 200


def test_the_page_answers_while_a_long_upgrade_goes_on(client, snowfall, monkeypatch):
    monkeypatch.setattr(site, "UPGRADED_AT_ONCE", 10)
    expected = client.get("/events").text
    snowfall.sql("UPDATE tallies SET layout = 0")
    with snowfall.database.write():  # so that the upgrade cannot end
        warm_up(client.application)
        assert "worked out anew for this release: 0% done" in words(client.get("/"))
        assert {client.get(path).status_code for path in ("/review", "/models")} == {200}
        for path in ("/events", "/report.png", "/export/series.csv", "/review/particle/1"):
            response = client.get(path, headers={"Accept": "text/html"})
            assert (response.status_code, "Refresh" in response.headers) == (503, True)
    until(lambda: client.get("/events").text == expected, 150)


def test_training_that_fails_says_why_and_saves_nothing(client, tmp_path):
    assert [client.post("/models/train", json={}).status_code for _ in range(2)] == [202, 409]
    assert "Training…" in words(client.get("/models"))
    until(lambda: "The current model stays" in words(client.get("/models")), 150)
    assert "has no labelled particles" in words(client.get("/models"))
    assert not list(tmp_path.glob("*.npz"))


def test_a_job_can_be_stopped(client):
    client.post("/models/apply", json={})
    assert "Applying… 0%" in words(client.get("/models"))
    client.post("/models/stop", json={})
    until(lambda: "Stopped. Apply it again" in words(client.get("/models")))
