"""Rendered examples of a class that nobody has labelled, for a rig whose snow passes for it."""

from dataclasses import replace

import numpy as np

from rigd.classes import LABELS
from rigd.classifier.model import Model
from rigd.learning.examples import FEWEST_PER_CLASS, Example, Examples
from rigd.simulation.specimens import PIXEL_MM, VIEWS, hard_specimens
from rigd.vision.isolate import isolate

BODIES = 100
MISTAKEN_FROM = 0.1  # of a class's labels. Fewer may well be slips of the finger


def with_stand_ins(examples: Examples, base: Model) -> Examples:
    """The examples, followed by rendered ones of each absent class that `base` takes them for.

    A model draws boundaries only between classes of which it has examples. Without these, snow that
    the base calls rain would stay rain until it had rained, however much of it was labelled.
    """
    confusion = np.zeros((len(LABELS), len(LABELS)))
    np.add.at(confusion, (examples.truth, examples.chances_by(base).argmax(axis=1)), 1)
    counts = confusion.sum(axis=1)
    is_often = confusion >= np.maximum(MISTAKEN_FROM * counts, FEWEST_PER_CLASS)[:, None]
    wanted = [LABELS[kind] for kind in np.flatnonzero(is_often.any(axis=0) & (counts == 0))]
    if not wanted:
        return examples
    rendered = []
    for index, (label, image) in enumerate(hard_specimens(BODIES * len(wanted), 0, wanted)):
        if particle := isolate(image):
            body, size_mm = f"rendered {index // VIEWS:04}", particle.max_dimension_px * PIXEL_MM
            rendered.append(
                Example(body, label, None, body, particle.cutout, PIXEL_MM, size_mm, False)
            )
    return replace(examples, items=[*examples.items, *rendered])
