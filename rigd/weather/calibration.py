"""How far the estimate may be off on this rig, and what random labels have shown of that.

The error of a class's share s is taken to be a + b s + c s (1 − s): particles that leak into the
class or out of it, and odds that lean one way. With no labels, a, b and c are 0 with the spreads
below. Each track of the random queue is a draw of that error, its label less its probability,
so Bayesian linear regression both corrects the counts and narrows their intervals.
"""

from typing import NamedTuple

import numpy as np

from rigd.records import Floats, Integers, Records
from rigd.times import ALL_TIME
from rigd.weather.estimate import Fallen
from rigd.weather.evidence import NO_CLASS
from rigd.weather.tallies import SIZE_BINS, Tallies, tally

LEAK, LEAN = 0.02, 0.4  # σ of the error, where there are only pictures to go by
LEFT_WITH_SPEEDS = 0.4, 0.4, 0.2  # of a, b and c, where speeds settle every track's class
# Now and then a camera suits the model far worse: factors on LEAN, and their chances.
SURPRISES = {1: 0.93, 3: 0.065, 9: 0.005}


class Calibration(NamedTuple):
    models: Integers  # those that were checked. Half of an error is common to all models
    mean: Floats  # [class, term]
    covariance: Floats  # [class, term, term]

    def terms(self, minutes: Records) -> Floats:
        return _terms(minutes, self.models)

    def variance(self, terms: Floats) -> Floats:
        """[row, class], for sums of terms that are indexed [row, class, term]."""
        return np.asarray(np.einsum("rct,ctu,rcu->rc", terms, self.covariance, terms))

    def particles(self, minutes: Records) -> Floats:
        """The corrected counts, [minute, class]. Those that people labelled stay as they are."""
        particles = minutes["particles"].astype(float)
        unlabelled = np.maximum(particles - minutes["reviewed"], 0)[:, :NO_CLASS]
        total = unlabelled.sum(axis=1, keepdims=True)
        moved = np.maximum(unlabelled + total * (self.terms(minutes) * self.mean).sum(axis=2), 0)
        particles[:, :NO_CLASS] += (
            moved * total / _positive(moved.sum(1, keepdims=True)) - unlabelled
        )
        return particles


def calibrate(checked: Records) -> Calibration:
    """From the TALLY of each minute that has checks."""
    models = np.unique(checked["model"])
    terms, checks = _terms(checked, models), checked["checks"]
    means, covariances = [], []
    for kind in range(NO_CLASS):
        noise = (checked["squares"][:, kind].sum() + 1) / (checks.sum() + 10)
        x = terms[:, kind]
        precision, pull = (x.T * checks) @ x / noise, x.T @ checked["surplus"][:, kind] / noise
        fits = []
        for factor, chance in SURPRISES.items():
            variances = np.resize([1, 1, factor**2], len(pull))
            covariance = np.linalg.inv(precision + np.diag(1 / variances))
            log_det = np.linalg.slogdet(covariance / variances).logabsdet
            fits.append((np.log(chance) + (pull @ covariance @ pull + log_det) / 2, covariance))
        evidence, spreads = map(np.array, zip(*fits, strict=True))
        chances = np.exp(evidence - np.logaddexp.reduce(evidence))
        means.append(chances @ (each := spreads @ pull))
        between = np.cov(each.T, aweights=chances, bias=True)
        covariances.append(np.tensordot(chances, spreads, 1) + between)
    return Calibration(models, np.array(means), np.array(covariances))


def corrected(tallies: Tallies, calibration: Calibration) -> Tallies:
    """Counts, sightings and spectra, with the error taken out. No total changes."""
    if not len(calibration.models):
        return tallies
    minutes, cells = tallies.minutes.copy(), tallies.cells.copy()
    minutes["particles"] = calibration.particles(tallies.minutes)
    factors = _factors(tallies.minutes, minutes["particles"])
    sightings = minutes["sightings"] * factors
    total = minutes["sightings"].sum(axis=1, keepdims=True)
    minutes["sightings"] = sightings * total / _positive(sightings.sum(axis=1, keepdims=True))
    # Within each size the odds move, so a class gains where it was likely already.
    size = tallies.cell_minute * SIZE_BINS + cells["bin"]
    before = cells["concentration_m3"].astype(float)
    wanted = (
        tallies.by_class(before) * minutes["sightings"] / _positive(tallies.minutes["sightings"])
    )
    after, of_size = before, np.bincount(size, before)[size]
    for _ in range(4):
        moves = wanted / _positive(tallies.by_class(after)) + 1e-6
        after = after * moves[tallies.cell_minute, cells["kind"]]
        after *= of_size / np.bincount(size, after)[size]
    cells["sightings"] *= after / before
    cells["concentration_m3"] = after
    return Tallies(minutes, cells, tallies.cell_minute)


def corrected_chances(fallen: Fallen, calibration: Calibration) -> Floats:
    """The tracks' probabilities, [track, class], moved as the counts of their minutes are."""
    if not len(calibration.models):
        return fallen.chances
    minutes = tally(fallen, ALL_TIME, fallen.tracks.evidence.coverage).minutes
    chances = (
        fallen.chances * (_factors(minutes, calibration.particles(minutes)) + 1e-6)[fallen.minute]
    )
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _factors(minutes: Records, particles: Floats) -> Floats:
    before = minutes["particles"]
    return np.asarray(np.where(before > 0, particles / _positive(before), 1))


def _terms(minutes: Records, models: Integers) -> Floats:
    """What a unit of each unknown does to each share: [minute, class, term]."""
    guess = minutes["guess"][:, :NO_CLASS].astype(float)
    classified = _positive(guess.sum(axis=1, keepdims=True))
    share = guess / classified
    settled = minutes["with_speed"][:, None] / classified
    doubt = 1 - settled * (1 - np.array(LEFT_WITH_SPEEDS))
    errors = np.stack([LEAK * (1 - share), LEAK * share, LEAN * share * (1 - share)], axis=2)
    is_of = minutes["model"][:, None] == models
    whose = np.column_stack([np.ones(len(minutes)), is_of, ~is_of.any(axis=1)]) / np.sqrt(2)
    terms = (errors * doubt[:, None])[:, :, None] * whose[:, None, :, None]
    return np.reshape(terms, (len(minutes), NO_CLASS, terms.shape[2] * terms.shape[3]))


def _positive(values: Floats) -> Floats:
    """A divisor for a sum that is 0 only where its parts are."""
    return np.maximum(values, 1e-12)
