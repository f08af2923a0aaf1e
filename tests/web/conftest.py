import cv2
import numpy as np
import pytest

from rigd.settings import Settings
from rigd.web.app import create_app
from rigd.web.guard import Guard
from tests.handmade import Season
from tests.web.serving import CHROMIUM, DESK, chromium


class PicturedSeason(Season):
    def picture(self, ids=None):
        """Give crops to these sightings, or to all that have none."""
        pixels = cv2.circle(np.full((80, 80), 12, np.uint8), (40, 40), 9, 200, cv2.FILLED)
        png = cv2.imencode(".png", pixels)[1].tobytes()
        ids = ids or [id_ for (id_,) in self.sql("SELECT id FROM particles")]
        self.sql("INSERT OR IGNORE INTO crops VALUES (?, 20, 20, ?)", *[(n, png) for n in ids])

    @property
    def reviews(self):
        return self.sql("SELECT particle_id, label, queue FROM reviews ORDER BY particle_id")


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


@pytest.fixture
def client_of():
    def client_of(db, **sections):
        settings = Settings(store={"path": db}, **sections)
        return create_app(settings, Guard(settings.web)).test_client()

    return client_of


@pytest.fixture
def client(client_of, snowfall):
    return client_of(snowfall.path)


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
