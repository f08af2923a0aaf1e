"""Plain shapes on a noisy ground: test frames that owe nothing to the simulator."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from rigd.classifier.model import load_model
from rigd.pipeline.steps import Pipeline
from rigd.records import Frame, Trouble
from rigd.settings import Settings

SHAPE = (240, 320)
FINE = 8  # samples a side of each pixel


def disc(x, y, radius, shape=SHAPE):
    """The share of each pixel that a disc covers."""
    fine = np.zeros((shape[0] * FINE, shape[1] * FINE), np.uint8)
    cv2.circle(fine, (round(x * FINE), round(y * FINE)), round(radius * FINE), 255, cv2.FILLED)
    return cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA) / 255


def star(x, y, radius, shape=SHAPE):
    cover = np.zeros(shape)
    for angle in np.arange(6) * np.pi / 3:
        tip = round(x + radius * np.cos(angle)), round(y + radius * np.sin(angle))
        cv2.line(cover, (x, y), tip, 1, 3)
    return cover


def expose(light=0.0, seed=0, ground=12.0, noise=2.0, blur=0.7, shape=SHAPE):
    blurred = cv2.GaussianBlur(np.zeros(shape) + light, (0, 0), blur)
    grey = blurred + ground + np.random.default_rng(seed).normal(0, noise, shape)
    return np.clip(grey, 0, 255).round().astype(np.uint8)


def falling(count, **look):
    """Frames that each show one disc, somewhere else every time."""
    places = ((30 + 67 * i % 260, 30 + 41 * i % 180) for i in range(count))
    return [expose(180 * disc(x, y, 10), seed, **look) for seed, (x, y) in enumerate(places)]


class Scene(NamedTuple):
    particles: list
    unusable: Trouble | None


class Watched(Pipeline):
    """A pipeline that keeps what each frame showed."""

    def __init__(self, **vision):
        super().__init__(Settings(vision=vision), shipped_model())
        self.scenes = []

    def _take_next(self):
        super()._take_next()
        unusable = self.account.unusable
        self.scenes.append(Scene(self.latest.particles, unusable and unusable.trouble))


@cache
def shipped_model():
    return load_model(None)


def scenes_of(frames, **settings):
    pipeline = Watched(**settings)
    for number, pixels in enumerate(frames):
        pipeline.feed(Frame(pixels, round(number * 1e6 / 30)))
    pipeline.flush()
    return pipeline.scenes


def particles_of(light, settings=None, **look):
    """What is found in one frame, after a few empty ones."""
    frames = [expose(0.0, seed, **look) for seed in range(1, 6)] + [expose(light, **look)]
    return scenes_of(frames, **(settings or {}))[-1].particles
