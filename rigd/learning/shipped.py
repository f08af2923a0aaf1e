"""Rebuild the shipped model from rendered particles: `python -m rigd.learning.shipped FILE`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from rigd.classes import LABELS
from rigd.classifier.fitting import fit
from rigd.classifier.model import Model, save_model
from rigd.classifier.recipe import Recipe
from rigd.features.table import describe
from rigd.simulation.specimens import PIXEL_MM, specimens
from rigd.vision.isolate import isolate

CROPS = 10_000
K = 95  # as good as fewer on rendered crops, and steadier when a crop is turned
CAUTION = 0.75  # on the log odds: real snow holds surprises that rendered snow does not


def build(crops: int = CROPS, seed: int = 0) -> Model:
    """Each crop is measured by the code that measures a camera's."""
    found = [(label, one) for label, image in specimens(crops, seed) if (one := isolate(image))]
    labels = [label for label, _ in found]
    recipe = Recipe(k=K, seed=seed)
    vectors = describe([particle.cutout for _, particle in found], recipe.descriptors)
    model = fit(vectors, np.array([LABELS.index(label) for label in labels]), recipe, PIXEL_MM)
    counts = {label: labels.count(label) for label in LABELS}
    card = {**model.card, "trained_on": {"source": "rendered", **counts}}
    return replace(model, calibration=CAUTION * model.calibration, card=card)


def main(file: Path, seed: int = 0) -> None:
    """Write the shipped model to FILE."""
    save_model(build(seed=seed), file)


if __name__ == "__main__":
    typer.run(main)
