"""Recordings of falling beads, with glints, smear and a defocus that the fit does not model."""

from typing import NamedTuple

import cv2
import numpy as np

FINE = 6  # samples along each side of a pixel


class Look(NamedTuple):
    diffuse: float = 1  # the share of the light that has no direction
    lamp_degrees: float = 0  # from the line of sight
    lamp_count: int = 1  # at equal angles around it
    glint: float = 0
    rim: float = 0  # glass: bright at the limb
    defocus_px: float = 2  # the largest radius of the lens's circle of confusion
    smear_px: float = 0
    perspective: float = 0  # the most by which depth changes the size, as a share
    brightness: float = 170
    noise: float = 2
    backlight: float = 0  # of which a bead takes away its `brightness`


def bead(diameter_px, look, depth, rng):
    """One bead on black, at a depth from -1 to 1."""
    radius = diameter_px / 2 * (1 + look.perspective * depth) * FINE
    side = 2 * int(radius / FINE + look.defocus_px + look.smear_px + 5)
    y, x = (
        np.mgrid[: side * FINE, : side * FINE] - (side / 2 + rng.random((2, 1, 1))) * FINE
    ) / radius
    z = np.sqrt(np.maximum(1 - x**2 - y**2, 0))
    angle = np.radians(look.lamp_degrees)
    around = np.arange(look.lamp_count) * 2 * np.pi / look.lamp_count
    sideways = [x * np.cos(turn) + y * np.sin(turn) for turn in around]
    facing = np.maximum(np.multiply(sideways, np.sin(angle)) + z * np.cos(angle), 0).mean(axis=0)
    shade = (look.diffuse + (1 - look.diffuse) * facing) * (1 - look.rim * z)
    picture = ((shade + look.glint * facing**200) * (z > 0)).astype(np.float32)
    reach = int(abs(depth) * look.defocus_px * FINE)
    disc = (np.hypot(*np.mgrid[-reach : reach + 1, -reach : reach + 1]) <= reach).astype(np.float32)
    picture = cv2.filter2D(picture, -1, disc / disc.sum())
    picture = cv2.blur(picture, (1, 1 + int(look.smear_px * FINE)))
    picture = cv2.GaussianBlur(picture, (0, 0), 0.5 * FINE)
    return look.brightness * cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)


def record(folder, diameters_px, look=Look(), frames=12, each=3, seed=0, shape=(240, 320)):  # noqa: B008
    """The sizes come in turn, at random places: some beads touch, and some are cut by the edge."""
    rng = np.random.default_rng(seed)
    folder.mkdir(exist_ok=True)
    for number in range(frames):
        canvas = np.zeros((shape[0] + 200, shape[1] + 200))
        for _ in range(each):
            diameter_px = diameters_px[number * len(diameters_px) // frames]
            picture = bead(diameter_px, look, rng.uniform(-1, 1), rng)
            top, left = rng.integers(0, shape) + 100 - len(picture) // 2
            place = canvas[top : top + len(picture), left : left + len(picture)]
            np.maximum(place, picture, out=place)
        sky = np.linspace(8, 16, shape[1]) + rng.normal(0, look.noise, shape)
        if look.backlight:
            canvas = look.backlight - canvas
        grey = (canvas[100:-100, 100:-100] + sky).round().clip(0, 255).astype(np.uint8)
        cv2.imwrite(folder / f"{number:04}.png", grey)
    return folder
