"""Train a model on labelled crops, and score it on held-out ones."""

from dataclasses import dataclass, replace

import numpy as np

from rigd import __version__
from rigd.classifier.fitting import fit, splits
from rigd.classifier.model import Model, load_model
from rigd.classifier.recipe import Recipe
from rigd.features.scale import can_rescale
from rigd.features.stored import STORED, stored_pixel_mm
from rigd.learning.examples import Examples
from rigd.learning.progress import Progress, unwatched
from rigd.learning.refining import ALONE, Weights, combined, fit_weights
from rigd.learning.scores import Score, full_score
from rigd.learning.stand_ins import with_stand_ins
from rigd.learning.validation import cross_validate, folds_of
from rigd.records import Floats


@dataclass(frozen=True)
class Trained:
    model: Model
    chances: Floats  # examples × LABELS, from the folds that held each out
    score: Score


def train(examples: Examples, recipe: Recipe, progress: Progress = unwatched) -> Trained:
    """A model fitted to all the examples, whose card holds its cross-validated score.

    It rests on the shipped model, which still tells any class that the examples lack. The default
    recipe refines that model's log odds between the other classes; any other recipe replaces them.
    """
    base, pixel_mm = load_model(), examples.pixel_mm
    has_base = all(can_rescale(item.pixel_mm, base.pixel_mm) for item in examples.items)
    taught = with_stand_ins(examples, base) if has_base else examples
    folds = folds_of(taught)
    if set(recipe.descriptors) <= set(STORED):
        pixel_mm = stored_pixel_mm(pixel_mm)
    vectors = taught.described(recipe.descriptors, pixel_mm, progress)
    chances = cross_validate(taught, vectors, recipe, progress)
    model = fit(vectors, taught.truth, recipe, pixel_mm, folds)
    if has_base:
        chances, weights = _beside(base, taught, chances, refines=recipe == Recipe())
        model = replace(
            model,
            calibration=weights.own * model.calibration,
            base=base,
            base_weight=weights.base,
            size_exponents={label: weights.base * n for label, n in base.size_exponents.items()},
        )
    chances = chances[: len(examples.items)]
    held_out = full_score(examples, chances)
    card = {
        **model.card,
        "rigd": __version__,
        "trained_on": {"source": ascii(examples.source.resolve().name)[1:-1], **examples.counts},
        "cross_validated": held_out,
        "example_digests": " ".join(item.digest for item in examples.items),
    }
    return Trained(replace(model, card=card), chances, held_out)


def _beside(base: Model, examples: Examples, own: Floats, refines: bool) -> tuple[Floats, Weights]:
    """The held-out probabilities of the two models together, and the weights for all examples."""
    truth, theirs, known = examples.truth, examples.chances_by(base), np.unique(examples.truth)
    if not refines:
        return combined(own, theirs, known, ALONE), ALONE
    chances = np.empty_like(own)
    for rest, test in splits(folds_of(examples), truth):
        weights = fit_weights(own[rest], theirs[rest], truth[rest])
        chances[test] = combined(own[test], theirs[test], known, weights)
    return chances, fit_weights(own, theirs, truth)
