"""What a particle of a given size weighs and how fast it falls, by its class's power laws."""

from rigd.classes import Law
from rigd.records import Floats


def mass_mg(size_mm: Floats, law: Law) -> Floats:
    """m = a D^b."""
    return law.mass_mg * size_mm**law.mass_exponent


def speed_m_s(size_mm: Floats, law: Law) -> Floats:
    """v = c D^d."""
    return law.speed_m_s * size_mm**law.speed_exponent
