"""The crop that stands for a track, where not every crop is kept."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np
from sqlalchemy import Connection, select

from rigd.classes import Flag
from rigd.records import Integers
from rigd.store.arrays import fetch
from rigd.store.batch import Crop, SightingRow
from rigd.store.budget import Keeping
from rigd.store.tables import crop_shares

ENDED_AFTER_FRAMES = 8  # without a sighting, which is more than the tracker bridges


class KeptCrop(NamedTuple):
    """A row of `crops`."""

    particle_id: int
    x: int
    y: int
    png: bytes


class _Best(NamedTuple):
    merit: tuple[bool, bool, float]
    particle_id: int
    crop: Crop
    last_frame: int


@dataclass
class CropChoice:
    """Holds the best crop so far of each chosen track, until the track has ended."""

    seed: int
    _open: dict[int, _Best] = field(default_factory=dict)

    def copy(self) -> Self:
        return type(self)(self.seed, dict(self._open))

    def offer(
        self, sightings: Iterable[tuple[int, SightingRow, Crop]], keeping: Keeping
    ) -> list[KeptCrop]:
        """Take ids with their rows and crops, and return those to store at once."""
        if keeping.every_crop:
            return [_kept(id_, crop) for id_, _, crop in sightings]
        for id_, row, crop in sightings:
            track, flags = row["track"], row["flags"]
            merit = (not flags, not flags & Flag.CUT.value, row["sharpness"] or 0)
            best = self._open.get(track)
            # The lot is drawn at a track's first sighting only, so that long tracks gain nothing.
            if best is None and not (row["step"] == 0 and self._lot(track) < keeping.share):
                continue
            if best is None or merit > best.merit:
                best = _Best(merit, id_, crop, 0)
            self._open[track] = best._replace(last_frame=row["frame"])
        return []

    def take_ended(self, next_frame: float) -> list[KeptCrop]:
        ended_before = next_frame - ENDED_AFTER_FRAMES
        ended = [track for track, best in self._open.items() if best.last_frame < ended_before]
        return sorted(_kept(best.particle_id, best.crop) for best in map(self._open.pop, ended))

    def _lot(self, track: int) -> float:
        """From 0 to 1, the same each time, and unrelated to the particle or its neighbours."""
        digest = blake2b(f"{self.seed} {track}".encode(), digest_size=8).digest()
        return int.from_bytes(digest) / 2**64


def _kept(particle_id: int, crop: Crop) -> KeptCrop:
    return KeptCrop(particle_id, crop.x, crop.y, crop.png)


def in_fair_order(connection: Connection, ids: Integers, random: np.random.Generator) -> Integers:
    """Shuffle sightings so that the first with crops are a fair sample, whatever share was kept.

    One from where a tenth were kept is ten times as likely to come early (Ohlsson's sequential
    Poisson sampling).
    """
    changes = fetch(connection, select(crop_shares).order_by(crop_shares.c.first_particle_id))
    places = np.searchsorted(changes["first_particle_id"], ids, side="right")
    shares = np.append(1, changes["share"])[places]
    return ids[np.argsort(random.random(len(ids)) * np.where(shares > 0, shares, 1))]
