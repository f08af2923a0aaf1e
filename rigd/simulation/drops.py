"""How a raindrop looks: glare points under lamps, or a smooth disc in diffuse light."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from rigd.simulation.growth import log_uniform
from rigd.simulation.optics import Light, Picture, Plane, smeared

_SAMPLES = 3  # a side of each pixel


@dataclass(frozen=True, slots=True)
class DropLook:
    """What one rig's lamps make of every drop. Places are in radii, and levels in `brightness`."""

    disc: float = 1  # the level of the drop's whole face; near 0 under lamps
    dome: float = 0  # 0 for an even face; at 0.5 it dims towards the rim as a matt ball does
    hollow: float = 0  # how much darker the middle is than the rim; near 1 it leaves a ring
    rim_power: float = 4  # the higher, the thinner that ring
    glare: tuple[tuple[float, float, float], ...] = ()  # x, y and level of each point
    glare_width: float = 0.1  # σ
    oblateness: float = 1  # 0 for a sphere, 1 for a drop at rest in still air


DISC = DropLook()
GLARE_POINTS = DropLook(disc=0, glare=((-0.7, 0, 4), (0.7, 0, 3)))


def any_drop_look(rng: Generator) -> DropLook:
    """Half are one or two glare points. The rest are discs, some ringed or with a bright spot."""
    angle = rng.choice([0, math.pi / 2, rng.uniform(0, math.tau)])
    x, y = math.cos(angle), math.sin(angle)
    if rng.random() < 0.5:
        out, level = rng.uniform(0.3, 0.95), log_uniform(rng, 1.5, 10)
        second = (-out * x, -out * y, level * min(rng.uniform(0.3, 1.4), 1))
        return DropLook(
            disc=max(rng.uniform(-0.3, 0.2), 0),
            glare=((out * x, out * y, level), second)[: rng.choice([1, 2, 2])],
            glare_width=log_uniform(rng, 0.04, 0.25),
        )
    out = max(rng.uniform(-0.6, 0.6), 0)
    has_spot = rng.random() < 0.35
    return DropLook(
        disc=rng.uniform(0.3, 0.7) if has_spot else 1,
        dome=max(rng.uniform(-0.6, 0.6), 0),
        hollow=max(rng.uniform(-1.4, 0.95), 0),
        rim_power=log_uniform(rng, 2, 10),
        glare=((out * x, out * y, rng.uniform(0.2, 1.5)),) if has_spot else (),
        glare_width=rng.uniform(0.1, 0.4),
        oblateness=max(rng.uniform(-0.6, 1.3), 0),
    )


def photograph_drop(
    diameter_mm: float, x: float, y: float, pixel_mm: float, light: Light, look: DropLook
) -> Picture:
    """The drop centred on (x, y) in the image. Of `light`, brightness, blur and smear count."""
    radius_px = diameter_mm / 2 / pixel_mm
    # The axis ratio of Pruppacher and Beard (1970).
    flattening = 1 - look.oblateness * max(0.062 * diameter_mm - 0.03, 0)
    reach_px = math.ceil(1.8 * radius_px + 3 * light.blur_px + light.smear_px / 2 + 2)
    left, top = math.floor(x) - reach_px, math.floor(y) - reach_px
    steps = (np.arange(_SAMPLES * (2 * reach_px + 1), dtype=np.float32) + 0.5) / _SAMPLES
    across = (left - x + steps) / radius_px * flattening ** (1 / 3)
    down = (top - y + steps[:, None]) / radius_px / flattening ** (2 / 3)
    square = np.minimum(across**2 + down**2, 1)
    inside = (square < 1).astype(np.float32)
    face = (1 - square) ** look.dome * (1 - look.hollow * (1 - square ** (look.rim_power / 2)))
    level = look.disc * face * inside
    width = max(look.glare_width, 0.5 / radius_px)  # no lens draws a finer point
    for at_x, at_y, peak in look.glare:
        level += peak * _bell((across - at_x) / width) * _bell((down - at_y) / width)
    grey = cv2.GaussianBlur(_binned(light.brightness * level), (0, 0), light.blur_px)
    return Picture(
        left, top, smeared(np.asarray(grey, np.float32), light.smear_px), _binned(inside)
    )


def _bell(sigmas: Plane) -> Plane:
    return np.asarray(np.exp(-np.minimum(sigmas**2, 60) / 2), np.float32)


def _binned(samples: Plane) -> Plane:
    size = len(samples) // _SAMPLES
    return np.asarray(cv2.resize(samples, (size, size), interpolation=cv2.INTER_AREA), np.float32)
