"""Each texture operator, beside the same quantity from scikit-image or mahotas."""

import time
from collections.abc import Callable, Iterator, Sequence

import mahotas
import numpy as np
from mahotas.features import texture
from mahotas.features.lbp import lbp_transform
from skimage import exposure, feature
from skimage.filters import rank
from skimage.measure import shannon_entropy

from benchmarks.figures import Figure, report
from rigd.features.shades import shaded
from rigd.features.table import DESCRIPTORS
from rigd.records import Cutout
from rigd.simulation.specimens import specimens
from rigd.vision.isolate import isolate

WINDOW = np.ones((7, 7), bool)
ANGLES = np.arange(4) * np.pi / 4


def _binned(counts):
    return counts.reshape(64, 4).sum(axis=1) / counts.sum()


def _shares(image):
    return np.bincount(image.ravel() >> 2, minlength=64) / image.size


def _mahotas_com_m(cutout):
    shades = shaded(*cutout)
    matrices = [texture.cooccurence(shades, d, np.zeros((16, 16), np.int32)) for d in range(4)]
    return sum(matrix / matrix.sum() for matrix in matrices) / 4


# The peers are given rigd's own quick quantizing, so that only their part is compared.
PEERS: dict[str, dict[str, Callable[[Cutout], object]]] = {
    "com_m": {
        "scikit-image": lambda c: feature.graycomatrix(shaded(*c), [1], ANGLES, 16, True, True),
        "mahotas": _mahotas_com_m,
    },
    "com_f": {"mahotas": lambda c: texture.haralick(shaded(*c))},
    "lbp": {
        "scikit-image": lambda c: [
            feature.local_binary_pattern(c.light, 24, 3, method) for method in ("uniform", "var")
        ],
        "mahotas, patterns only": lambda c: lbp_transform(c.light, 3, 24),
    },
    "fof_m": {
        "scikit-image": lambda c: _binned(exposure.histogram(c.light, source_range="dtype")[0]),
        "mahotas": lambda c: mahotas.fullhistogram(c.light >> 2) / c.light.size,
    },
    "fof_f": {"scikit-image, entropy only": lambda c: shannon_entropy(c.light)},
    "mh": {
        "scikit-image": lambda c: _shares(rank.mean(c.light, WINDOW)),
        "mahotas": lambda c: _shares(mahotas.mean_filter(c.light, WINDOW).astype(np.uint8)),
    },
    "mmh": {"scikit-image": lambda c: _shares(rank.gradient(c.light, WINDOW))},
}


def microseconds(operator: Callable[[Cutout], object], cutouts: Sequence[Cutout]) -> float:
    """CPU time a crop, in the best of three passes."""
    passes = []
    for _ in range(3):
        started = time.process_time()
        for cutout in cutouts:
            operator(cutout)
        passes.append(time.process_time() - started)
    return min(passes) / len(cutouts) * 1e6


def measure() -> Iterator[Figure]:
    particles = (isolate(image) for _, image in specimens(100, seed=11))
    cutouts = [particle.cutout for particle in particles if particle]
    for name, operator in DESCRIPTORS.items():
        ours = microseconds(operator, cutouts)
        peers = {peer: microseconds(call, cutouts) for peer, call in PEERS.get(name, {}).items()}
        work, measured = f"Descriptor `{name}`, a crop", f"{ours:.0f} µs"
        if not peers:
            yield Figure(work, measured)
            continue
        measured += "".join(f"; {peers[peer] / ours:.1f}× {peer}" for peer in peers)
        yield Figure(work, measured, "≥ 2× each peer", min(peers.values()) >= 2 * ours)


if __name__ == "__main__":
    report(measure())
