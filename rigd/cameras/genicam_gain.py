"""A GenICam camera's gain in dB, whatever the feature that holds it counts in.

Most count in dB, some in a factor, and older ones in a register's steps. What a step is worth
differs from sensor to sensor and no description says, so it is taken from the makers' manuals.
"""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rigd.cameras.genicam_features import Features

Law = Callable[[float], float]  # from what the feature holds to dB, but for a constant


def _factor(held: float) -> float:
    return 20 * math.log10(held)


def _older_ccd(raw: float) -> float:
    return _factor((658 + raw) / (658 - raw)) if raw < 512 else 0.0354 * raw


_RAW_LAWS: dict[str, Law] = {  # by a pattern in the names of the maker and the model
    # Basler's pilot, and its ace and scout with a CCD.
    r"\b(piA\d+-\d+|acA(640-(90|100|120)|645-100|750-30|780-75|1300-(22|30)|1600-20)"
    r"|scA(640-120|1300-32|1400-30|1600-28))g": lambda raw: 0.0359 * raw,
    r"\bscA(640-7[04]|780-54|1000-30|1390-17|1400-17|1600-14)g": _older_ccd,
    # Its ace with a CMV or PYTHON sensor, and with Sony's IMX.
    r"\bacA(2000-50|2040-25|640-300|800-200|1300-75|1920-48|2500-20)g": _factor,
    r"\bacA(720-290|1440-73|1920-[45]0|2040-35|2440-20|3088-16|4024-8|4096-11|4112-8)g": (
        lambda raw: 0.1 * raw
    ),
    r"^(Allied.Vision|Prosilica)": float,
}


class Gain(NamedTuple):
    """The feature that holds the gain, and what its values mean."""

    node: Any
    law: Law = float
    unity: float = 0  # the value that is 0 dB

    def db(self, held: float) -> float:
        return self.law(held) - self.law(self.unity)

    def value_for(self, gain_db: float) -> float:
        """What the feature must hold for this gain."""
        if self.law is float:  # whose range may be left open
            return self.unity + gain_db
        values = np.linspace(self.node.min, self.node.max, 1000)
        return float(np.interp(gain_db, [self.db(held) for held in values], values))


def find_gain(features: Features) -> Gain | None:
    """None if the camera has no gain, or only a register whose worth is not known."""
    nodes = features.nodes
    for name in ("Gain", "GainAbs"):
        if features.number(name) is not None:
            node = getattr(nodes, name)
            is_factor = node.min == 1 and "dB" not in node.unit + node.node.description
            return Gain(node, _factor, 1) if is_factor else Gain(node)
    if features.read("GainRaw") is not None:
        camera = f"{nodes.device_info.vendor_name} {features.read('DeviceModelName')}"
        lowest = nodes.GainRaw.min
        for pattern, law in _RAW_LAWS.items():
            # With its limits lifted, a Basler's factor goes down to 0, which is no gain at all.
            if re.search(pattern, camera) and (lowest > 0 or law is not _factor):
                return Gain(nodes.GainRaw, law, lowest)
    return None
