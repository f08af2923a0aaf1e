"""Put rendered frames through the pipeline, and hold what it finds against their truth."""

from collections import Counter, defaultdict
from statistics import median
from types import SimpleNamespace

from rigd.classes import SNOW_LABELS, Flag
from rigd.classifier.model import load_model
from rigd.pipeline.steps import Pipeline
from rigd.settings import Settings
from rigd.simulation.storm import render


def overlap(one, other):
    """Intersection over union of two things with a box's fields."""
    across = min(one.x + one.width, other.x + other.width) - max(one.x, other.x)
    down = min(one.y + one.height, other.y + other.height) - max(one.y, other.y)
    shared = max(0, across) * max(0, down)
    return shared / (one.width * one.height + other.width * other.height - shared)


def sightings_with_truth(storm, frames):
    """Pairs of a stored row and the truth that it best overlaps, and all the truth."""
    pipeline, truths, rows = Pipeline(Settings(), load_model(None)), [], []
    for frame, in_frame in render(storm, frames):
        pipeline.feed(frame)
        truths.append(in_frame)
        if len(truths) % 100 == 0:  # the crops would fill the memory
            rows += pipeline.take_batch().particles
    pipeline.flush()
    pairs = []
    for row in (SimpleNamespace(**row) for row in rows + pipeline.take_batch().particles):
        best = max(truths[row.frame], key=lambda truth: overlap(row, truth), default=None)
        pairs.append((row, best if best and overlap(row, best) else None))
    return pairs, [truth for in_frame in truths for truth in in_frame]


def size_error(pairs, label=None):
    """The median relative error of the pixel count of whole particles of 1 mm and more."""
    return median(
        row.pixel_count / truth.pixel_count - 1
        for row, truth in pairs
        if truth and not truth.cut and truth.max_dimension_mm >= 1 and label in (None, truth.label)
    )


def count_errors(pairs, truths):
    """By class, the relative error of the number of tracks: of particles seen whole at least once.

    A track takes its class from the truth here, so that this measures linking alone.
    """
    tracks = defaultdict(list)
    for row, truth in pairs:
        if truth and not row.flags & Flag.CUT:
            tracks[row.track].append(truth.label)
    found = Counter(labels[0] for labels in tracks.values())
    true = Counter({truth.particle: truth.label for truth in truths if not truth.cut}.values())
    return {label: found[label] / true[label] - 1 for label in SNOW_LABELS}


def speed_errors(pairs):
    """The relative error of every measured fall speed."""
    return [
        row.fall_speed_m_s / truth.fall_speed_m_s - 1
        for row, truth in pairs
        if truth and row.fall_speed_m_s is not None
    ]
