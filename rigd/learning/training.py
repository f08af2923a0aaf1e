"""Train a model, set it against the one in use, and put it in place."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter, ValidationError

from rigd import __version__
from rigd.classifier.fitting import fit
from rigd.classifier.model import Model, load_model, save_model
from rigd.classifier.recipe import Recipe
from rigd.destination import whole_file
from rigd.errors import RigdError
from rigd.learning.examples import FEWEST_PER_CLASS, Examples
from rigd.learning.progress import Progress, unwatched
from rigd.learning.scores import Score, full_score, score
from rigd.learning.validation import cross_validate, folds_of
from rigd.records import Floats


@dataclass(frozen=True)
class Trained:
    model: Model
    chances: Floats  # examples × LABELS, from the folds that held each out
    score: Score


@dataclass(frozen=True)
class Contest:
    """Two models' scores on the same labels, which neither had learned from."""

    labels: str  # which those are
    new: Score
    current: Score

    @property
    def new_is_worse(self) -> bool:
        return bool(self.new["balanced_accuracy"] < self.current["balanced_accuracy"])


def train(examples: Examples, recipe: Recipe, progress: Progress = unwatched) -> Trained:
    """A model fitted to all the examples, whose card holds its cross-validated score."""
    folds = folds_of(examples)
    vectors = examples.described(recipe.descriptors, examples.pixel_mm, progress)
    chances = cross_validate(examples, vectors, recipe, progress)
    model = fit(vectors, examples.truth, recipe, examples.pixel_mm, folds)
    held_out = full_score(examples, chances)
    card = {
        **model.card,
        "rigd": __version__,
        "trained_on": {"source": ascii(examples.source.resolve().name)[1:-1], **examples.counts},
        "cross_validated": held_out,
        "example_digests": " ".join(item.digest for item in examples.items),
    }
    return Trained(replace(model, card=card), chances, held_out)


def contest(examples: Examples, new: Trained, current: Model) -> Contest | None:
    """None if the current model cannot be used at these examples' scale."""
    try:
        chances = examples.chances_by(current)
    except RigdError:
        return None
    rows = ~examples.seen_by(current)
    labels = "labels"
    if not examples.has_two_classes(rows, FEWEST_PER_CLASS):
        # It would know these by heart, so it too is refitted without each fold.
        recipe = _recipe_of(current)
        vectors = examples.described(recipe.descriptors, examples.pixel_mm)
        chances, rows = cross_validate(examples, vectors, recipe), np.ones_like(rows)
        labels = "labels, with the current model's recipe refitted in each fold"
    if (fair := examples.fairest(rows)).sum() < rows.sum():
        rows, labels = fair, f"random-queue {labels}"
    truth, blocks = examples.truth[rows], examples.blocks[rows]
    return Contest(
        f"{rows.sum()} held-out {labels}",
        new=score(truth, new.chances[rows], blocks),
        current=score(truth, chances[rows], blocks),
    )


def model_at(path: Path) -> Model | None:
    """The model that writing to `path` would replace. Any other file there is refused."""
    if path.is_dir():
        raise RigdError(f"{path} is a folder: give --out a file name, such as model.npz")
    if not (path.exists() and path.stat().st_size):
        return None
    try:
        return load_model(path)
    except RigdError:
        raise RigdError(
            f"{path} exists and is not a model that this rigd can read:"
            " move it away, or give --out another name"
        ) from None


def install(model: Model, path: Path) -> Path | None:
    """Save the model, and say where the one that it replaces is kept."""
    previous = None
    if model_at(path):
        previous = path.with_stem(f"{path.stem}.previous")
        with whole_file(previous) as partial:
            partial.write_bytes(path.read_bytes())
    save_model(model, path)
    return previous


def _recipe_of(model: Model) -> Recipe:
    try:
        return TypeAdapter(Recipe).validate_python(model.card.get("recipe"))
    except ValidationError:
        return Recipe(model.descriptors)
