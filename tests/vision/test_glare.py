from dataclasses import replace

import pytest

from benchmarks.scoring import sightings_with_truth
from rigd.simulation.storm import Sizes, Storm

VIEW = Storm(width=640, height=480, particles_per_frame=4)


def test_two_glare_points_are_one_drop():
    pairs, truths = sightings_with_truth(replace(VIEW, rain_share=1), 50)
    assert len(pairs) == pytest.approx(len(truths), rel=0.05)


def test_grains_of_snow_are_not_taken_for_glare_points():
    grains = replace(VIEW, graupel_share=1, graupel_sizes=Sizes(0.7, 1))
    pairs, truths = sightings_with_truth(grains, 50)
    assert sum(not truth.cut for _, truth in pairs) >= 0.98 * sum(not t.cut for t in truths)
