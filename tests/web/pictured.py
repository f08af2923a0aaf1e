"""Handmade databases with crops."""

import cv2
import numpy as np

from tests.handmade import Season
from tests.learning.conftest import drawn


class PicturedSeason(Season):
    def picture(self, ids=None):
        """Give crops to these sightings, or to all that have none."""
        pixels = cv2.circle(np.full((80, 80), 12, np.uint8), (40, 40), 9, 200, cv2.FILLED)
        png = cv2.imencode(".png", pixels)[1].tobytes()
        ids = ids or [id_ for (id_,) in self.sql("SELECT id FROM particles")]
        self.sql("INSERT OR IGNORE INTO crops VALUES (?, 20, 20, ?)", *[(n, png) for n in ids])

    def strange_snow(self, count):
        """Each class looks like the other, so the shipped model errs. Gives the ids by class."""
        rng, until_s = np.random.default_rng(0), 600 + 60 * count
        ids = self.run(600, until_s).snow(600, until_s, every_s=60)
        pictures = [drawn("snowflake" if n % 2 else "graupel", rng) for n in range(count)]
        pngs = [cv2.imencode(".png", picture)[1].tobytes() for picture in pictures]
        self.sql("INSERT INTO crops VALUES (?, 10, 10, ?)", *zip(ids, pngs, strict=True))
        return {"snowflake": ids[::2], "graupel": ids[1::2]}

    @property
    def reviews(self):
        return self.sql("SELECT particle_id, label, queue FROM reviews ORDER BY particle_id")
