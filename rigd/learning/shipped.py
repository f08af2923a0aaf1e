"""Rebuild the shipped model from rendered particles: `python -m rigd.learning.shipped FILE`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from rigd.classifier.fitting import fit
from rigd.classifier.model import Model, save_model
from rigd.classifier.recipe import Recipe
from rigd.features.table import describe
from rigd.labels import GRAUPEL
from rigd.simulation.specimens import PIXEL_MM, specimens
from rigd.vision.isolate import isolate

SEED = 0
CROPS = 3000


def build(crops: int = CROPS, seed: int = SEED) -> Model:
    """Each crop is measured by the code that measures a camera's."""
    measured = [(label, isolate(image)) for label, image in specimens(crops, seed)]
    cutouts = [particle.cutout for _, particle in measured if particle]
    is_graupel = np.array([label == GRAUPEL for label, particle in measured if particle])
    recipe = Recipe(learn_metric=True, seed=seed)
    model = fit(describe(cutouts, recipe.descriptors), is_graupel, recipe, PIXEL_MM)
    return replace(model, card={**model.card, "source": f"{crops} rendered crops, seed {seed}"})


def main(file: Path) -> None:
    """Write the shipped model to FILE."""
    save_model(build(), file)


if __name__ == "__main__":
    typer.run(main)
