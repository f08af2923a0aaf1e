"""What `rigd check` finds in the picture, by putting a few frames through the pipeline."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from rigd.classifier.model import load_model
from rigd.daemon.health.finding import Finding
from rigd.pipeline.steps import Pipeline
from rigd.records import Box, Frame, Image
from rigd.settings import Settings
from rigd.times import SECOND_US
from rigd.vision.boxes import region
from rigd.vision.troubles import ADVICE

DARK_GROUND, DARK_PEAK = 5, 16  # grey levels
SATURATED_LEVEL, SATURATED_SHARE = 250, 0.05


def check_picture(pictures: Sequence[Image], settings: Settings) -> Iterator[Finding]:
    pipeline = Pipeline(settings, load_model(None))
    pipeline.account.warn = lambda _: None  # the findings say it
    for number, pixels in enumerate(pictures):
        pipeline.feed(Frame(pixels, round(number * SECOND_US / settings.camera.fps)))
    pipeline.flush()
    view, totals = pipeline.view, pipeline.account.totals
    stack = np.stack([picture for picture in pictures if picture.shape == pictures[0].shape])
    ground = int(np.median(stack[:, ::3, ::3]))
    for mask in settings.vision.masks_px:
        stack[:, *region(Box(*mask))] = ground
    peak = int(max(cv2.medianBlur(picture, 3).max() for picture in stack))  # no hot pixels
    saturated = np.mean(stack >= SATURATED_LEVEL)
    levels = f"background {ground}, brightest {peak} of 255"
    is_backlit = view.preparer.kind.backlit and view.preparer.knows_polarity
    if saturated > SATURATED_SHARE and not is_backlit:
        cure = "shut out stray light, or lower the exposure or gain"
        yield Finding("view", "problem", f"{saturated:.0%} of the view is saturated: {cure}")
    elif ground < DARK_GROUND and peak < DARK_PEAK:
        cure = "check the lamps, the lens cap and the gain, with something white in view"
        yield Finding("view", "problem", f"too dark ({levels}): {cure}")
    elif totals.unusable > totals.analysed:
        yield Finding(
            "view",
            "problem",
            f"{pipeline.account.unusable or 'most frames are unusable'} ({levels})",
        )
    else:
        clear = view.visibility.clear_share if view.visibility else 0
        yield Finding("view", "ok", f"{view.preparer.kind}, {clear:.0%} clear, {levels}")
        for trouble in pipeline.account.noted:
            yield Finding("view", "warning", ADVICE[trouble])
