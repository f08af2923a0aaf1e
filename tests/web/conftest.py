import logging
import threading
from dataclasses import replace

import pytest
from jinja2 import FileSystemBytecodeCache
from playwright.sync_api import expect
from werkzeug.serving import make_server

from rigd.daemon.health.status import Health, Preview
from rigd.settings import Settings
from rigd.times import now_us
from rigd.web import now, site
from rigd.web.app import create_app
from rigd.web.guard import Guard
from tests.web.pictured import PicturedSeason
from tests.web.serving import CHROMIUM, DESK, chromium

expect.set_options(timeout=60_000)


@pytest.fixture
def season(tmp_path):
    return PicturedSeason(tmp_path / "rigd.db").run(0, 600)


@pytest.fixture
def snowfall(season):
    """One event: 40 snowflakes seen twice, then 20 graupel seen once."""
    season.snow(10, 18, every_s=0.2, seen=2, volume_m3=1e-4)
    season.snow(20, 24, "graupel", every_s=0.2, volume_m3=1e-4)
    season.picture()
    season.tally()
    return season


@pytest.fixture(scope="session")
def client_of(tmp_path_factory):
    compiled_templates = FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))

    def client_of(db, **sections):
        settings = Settings(store={"path": db}, **sections)
        app = create_app(settings, Guard(settings.web))
        app.jinja_env.bytecode_cache = compiled_templates
        return app.test_client()

    return client_of


@pytest.fixture
def client(client_of, snowfall):
    return client_of(snowfall.path)


@pytest.fixture
def url(client_of, season, caplog):
    """The page of `season`, served from this process, which is quick and can be given stand-ins."""
    caplog.set_level(logging.ERROR, "werkzeug")
    server = make_server("127.0.0.1", 0, client_of(season.path).application, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield f"http://127.0.0.1:{server.port}"
    server.shutdown()


@pytest.fixture
def daemon(monkeypatch):
    """What a daemon would answer, for a test to change. Its particle moves with every frame."""

    class Daemon:
        health = Health("capturing", "a camera", now_us(), 30.0, 900, 1, 2, disk_free_mb=4000)
        unclear = ()
        frames = 0

        def says(self, **changes):
            self.health = replace(self.health, **changes)

        def preview(self, _):
            self.frames += 1
            box = {"x": 600 + self.frames % 9, "y": 440, "width": 80, "height": 80}
            rows = [box | {"label": "graupel", "flags": 0}]
            pixels = bytes([self.frames % 50]) * (1280 * 960)
            return Preview(now_us(), 1280, 960, rows, pixels, list(self.unclear))

    daemon = Daemon()
    monkeypatch.setattr(site, "read_health", lambda _: daemon.health)
    monkeypatch.setattr(now, "read_preview", daemon.preview)
    return daemon


@pytest.fixture(scope="module")
def browser(require):
    require(CHROMIUM, "Chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def open_page(browser):
    """Fails the test on an error in a script, or on anything that the page's policy blocks."""
    contexts, errors = [], []

    def open_page(url, device=DESK, **options):
        contexts.append(browser.new_context(**device, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", errors.append)
        page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors
