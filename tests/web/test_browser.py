"""The page as people use it, in Chromium."""

import csv
import re

import pytest
from playwright.sync_api import expect

from rigd.classifier.model import load_model
from tests.rig import Rig, one, sql, until
from tests.web.serving import PHONE, Server

expect.set_options(timeout=60_000)

CHOSEN = "#grid [aria-current]"


def chosen_id(page):
    return int(page.get_attribute(CHOSEN, "data-id"))


def true_label(db, particle_id, truths):
    """That of the rendered particle whose box is most like this one's."""
    (box,) = sql(db, "SELECT x, y, width, height FROM particles WHERE id = ?", particle_id)

    def misfit(truth):
        sides = (int(truth[name]) for name in ("x", "y", "width", "height"))
        return sum(abs(a - b) for a, b in zip(box, sides, strict=True))

    return min(truths, key=misfit)["label"]


@pytest.fixture
def poor_model(rigd, tmp_path):
    """A model that has the two classes the wrong way round, as no other could be worse."""
    rigd("simulate", crops := tmp_path / "crops", "--crops", 24)
    for old, new in (("graupel", "was"), ("snowflake", "graupel"), ("was", "snowflake")):
        (crops / old).rename(crops / new)
    rigd("train", crops, "--out", path := tmp_path / "model.npz")
    return path


def test_from_a_live_replay_to_a_model_of_its_own(open_page, sim_frames, poor_model, tmp_path):
    truths = list(csv.DictReader((sim_frames / "truth.csv").read_text().splitlines()))
    camera = {"kind": "replay", "path": sim_frames, "loop": True}
    with (
        Rig(tmp_path, camera, model={"path": poor_model}) as rig,
        Server("--config", rig.config) as server,
    ):
        now = open_page(server.url)
        expect(now.locator("#verdict")).to_contain_text("Capturing")
        expect(now.locator("#picture time")).not_to_have_text(now.inner_text("#picture time"))
        expect(
            now.locator(".frame text", has_text=re.compile("snow|graupel")).first
        ).to_be_visible()
        expect(now.locator("#crops figure")).to_have_count(12)
        expect(now.locator("#model")).to_have_text(first_model := rig.health.model)

        now.click(".frame")
        place = "document.querySelector('.viewport').scrollLeft"
        zoomed_to = now.evaluate(place)
        expect(now.locator("#picture time")).not_to_have_text(now.inner_text("#picture time"))
        assert now.evaluate(place) == zoomed_to > 0
        now.check("#hold")

        rig.stores_more(150)
        page = open_page(f"{server.url}/review?queue=random")
        expect(page.locator("#train")).to_be_disabled()
        page.keyboard.press("u")
        expect(page.locator("#unusable-count")).to_have_text("1")
        page.keyboard.press("z")
        expect(page.locator("#unusable-count")).to_have_text("0")
        given = []
        while min(given.count("snowflake"), given.count("graupel")) < 16:
            given.append(true_label(rig.db, chosen_id(page), truths))
            page.keyboard.press(given[-1][0])
        expect(page.locator("#graupel-count")).to_have_text(str(given.count("graupel")))
        expect(page.locator("#snowflake-count")).to_have_text(str(given.count("snowflake")))
        tracks = "SELECT count(DISTINCT track) FROM reviews JOIN particles ON id = particle_id"
        assert one(rig.db, tracks) == len(given)

        page.click("#train")
        expect(page.locator("#outcome")).to_contain_text("The new model is saved", timeout=150_000)
        new, previous = re.findall(r"([\d.]+)%", page.inner_text("#outcome"))[1::2]
        assert float(new) > float(previous)
        new_model = load_model(poor_model).name
        assert new_model != first_model
        expect(now.locator("#model")).to_have_text(new_model)
        until(lambda: one(rig.db, "SELECT count(*) FROM model_changes WHERE model = ?", new_model))

        now.uncheck("#hold")
        rig.stop()
        expect(now.locator("#verdict")).to_contain_text("The daemon is not running")
        expect(now.locator("#picture")).to_contain_text("No picture")
    expect(now.locator("#lost")).to_be_visible()


def test_keys_label_move_and_undo(open_page, snowfall):
    with Server("--db", snowfall.path) as server:
        page = open_page(f"{server.url}/review")
        ids = [int(tile.get_attribute("data-id")) for tile in page.locator("#grid figure").all()]
        for key in ("s", "G", "Control+s", "ArrowLeft", "u", "ArrowRight", "1"):
            page.keyboard.press(key)
        expect(page.locator("#snowflake-count")).to_have_text("2")
        labels = {ids[0]: "snowflake", ids[1]: "unusable", ids[3]: "snowflake"}
        assert {id_: label for id_, label, _ in snowfall.reviews} == labels

        page.keyboard.press("z")
        page.keyboard.press("Backspace")
        expect(page.locator("#graupel-count")).to_have_text("1")
        expect(page.locator(f"{CHOSEN} b")).to_have_text("graupel")
        assert chosen_id(page) == ids[1]

        page.route("**/review/label", lambda route: route.abort(), times=1)
        page.keyboard.press("s")
        expect(page.locator("#problem")).to_contain_text("The label was not saved")
        expect(page.locator(f"[data-id='{ids[1]}'] b")).to_have_text("graupel")

        for _ in range(58):
            page.wait_for_selector(CHOSEN)
            page.keyboard.press("s")
        expect(page.locator("#snowflake-count")).to_have_text("59")
        expect(page.locator("#end")).to_be_visible()

        page.click("text=Labelled")
        expect(page.locator(CHOSEN)).to_have_count(1)
        page.keyboard.press("g")
        expect(page.locator("#graupel-count")).to_have_text("2")


def test_a_phone_with_the_password_sees_every_view_and_labels_by_touch(
    open_page, snowfall, tmp_path
):
    (file := tmp_path / "password").write_text("schnee für alle\n", encoding="utf-8")
    login = {"username": "me", "password": "schnee für alle"}
    with Server("--db", snowfall.path, "--password-file", file) as server:
        page = open_page(server.url, PHONE, http_credentials=login)
        for link in ("nav >> text=Now", "text=Events", "td a", "text=Review"):
            with page.expect_navigation():
                page.tap(link)
            assert page.evaluate("document.documentElement.scrollWidth") == 375
            assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        page.tap("#grid figure >> nth=3")
        tapped = chosen_id(page)
        for button in ("Graupel", "Unusable", "Undo", "Snowflake"):
            page.tap(f"button:has-text('{button}')")
        expect(page.locator("#snowflake-count")).to_have_text("1")
        assert len(snowfall.reviews) == 2
        assert (tapped, "graupel", "uncertain") in snowfall.reviews
