"""Under two lamps a raindrop shows as two glare points side by side. They are one particle."""

from collections.abc import Sequence

from rigd.records import Box, Particle

WIDEST_POINT_MM = 1.0
FURTHEST_APART = 5  # in widths of a point, which grow with the drop


def one_point_a_drop(particles: Sequence[Particle], pixel_mm: float) -> list[Particle]:
    """The particles, less the right-hand point of each pair.

    The points of a pair are narrow, close, and level with each other at the top and the bottom. Two
    grains of snow are that by chance about once in a thousand, at ten such grains a frame.
    """
    points = [p.box for p in particles if p.box.width * pixel_mm <= WIDEST_POINT_MM]
    points.sort(key=lambda box: 2 * box.y + box.height)
    second = set()
    for place, one in enumerate(points):
        for other in points[place + 1 :]:
            if 2 * (other.y - one.y) + other.height - one.height > 2:  # and so are all the rest
                break
            if _are_a_pair(one, other):
                second.add(max(one, other))
    return [particle for particle in particles if particle.box not in second]


def _are_a_pair(one: Box, other: Box) -> bool:
    width = max(one.width, other.width)
    return (
        abs(one.width - other.width) <= 2
        and abs(one.height - other.height) <= 2
        and width <= max(one.height, other.height) + 1
        and abs(one.x - other.x) <= FURTHEST_APART * width
    )
