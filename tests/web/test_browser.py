"""A real `rigd web` beside a real daemon, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from rigd.classifier.model import load_model
from tests.rig import Rig, one
from tests.web.serving import PHONE, Server


def test_now_follows_a_live_replay_to_its_end(open_page, sim_frames, tmp_path):
    camera = {"kind": "replay", "path": sim_frames, "loop": True}
    with Rig(tmp_path, camera) as rig, Server("--config", rig.config) as server:
        page = open_page(server.url)
        expect(page.locator("#verdict")).to_contain_text("Capturing")
        expect(page.locator("#picture time")).not_to_have_text(page.inner_text("#picture time"))
        expect(page.locator(".frame text", has_text="snowflake").first).to_be_visible()
        expect(page.locator("#crops figure")).to_have_count(12)
        expect(page.locator("#focus b")).to_have_text(re.compile(r"0\.\d\d"))
        expect(page.locator("#model")).to_have_text(rig.health.model)
        rig.stop()
        expect(page.locator("#verdict")).to_contain_text("The daemon is not running")
        expect(page.locator("#picture")).to_contain_text("No picture")
    expect(page.locator("#lost")).to_be_visible()


@pytest.mark.timeout(600)  # four commands, each at the lowest priority
def test_a_model_is_replaced_only_by_a_better_and_can_be_put_back(open_page, season, tmp_path):
    """Nothing says where the model is to be kept."""

    def train():
        page.goto(f"{server.url}/review")
        page.click("#train")
        expect(page.locator("#outcome")).to_have_count(0)
        expect(page.locator("#outcome")).to_be_visible(timeout=300_000)
        said = page.inner_text("#outcome")
        assert "--" not in said
        return said, *map(float, re.findall(r"([\d.]+)%", said)[1::2])

    ids, place = season.strange_snow(144), tmp_path / "rigd.model.npz"
    (folder := tmp_path / "in").mkdir()
    rig = Rig(tmp_path, {"kind": "folder", "path": folder}, season.path)
    with rig, Server("--db", season.path) as server:
        now, page = open_page(server.url), open_page(f"{server.url}/review")
        expect(page.locator("#train")).to_be_disabled()
        for label, count in (("snowflake", 19), ("graupel", 18)):
            season.review(ids[label][:count], label, "uncertain")
        assert "The current model stays" in train()[0]
        assert not place.exists()

        for label, its in ids.items():
            season.review(its, label, "random")
        said, new, previous = train()
        assert ("The new model is in service" in said, new > previous) == (True, True)
        expect(now.locator("#model")).to_have_text(trained := load_model(place).name)

        season.review(ids["snowflake"][::4], "graupel", "random")
        season.review(ids["graupel"][::4], "snowflake", "random")
        assert "The current model stays" in train()[0]
        assert load_model(place).name == trained

        page.click("nav >> text=Models")
        page.click("#apply")
        done = "144 sightings were classified again, and 72 changed class"
        expect(page.locator("#earlier")).to_contain_text(done, timeout=300_000)
        assert one(season.path, "SELECT count(*) FROM particles WHERE label = 'graupel'") == 72
        for name in (load_model().name, trained):
            page.click("text=Put back")
            expect(now.locator("#model")).to_contain_text(name.partition("@")[2])
            expect(page.locator("#models tr")).to_have_count(3)


def test_a_phone_with_the_password_sees_every_view_and_labels_by_touch(
    open_page, snowfall, tmp_path
):
    (file := tmp_path / "password").write_text("schnee für alle\n", encoding="utf-8")
    login = {"username": "me", "password": "schnee für alle"}
    with Server("--db", snowfall.path, "--password-file", file) as server:
        page = open_page(server.url, PHONE, http_credentials=login)
        for link in ("[href='/']", "[href='/events']", "td a", "text=Models", "text=Review"):
            with page.expect_navigation():
                page.tap(link)
            assert page.evaluate("document.documentElement.scrollWidth") == 375
        for button in ("Graupel", "Unusable", "Undo", "Snowflake"):
            page.tap(f"button:has-text('{button}')")
        expect(page.locator("#snowflake-count")).to_have_text("1")
        assert {label for _, label, _ in snowfall.reviews} == {"graupel", "snowflake"}
