"""A benchmark's results, printed as rows of a Markdown table."""

from collections.abc import Iterable
from typing import NamedTuple


class Figure(NamedTuple):
    work: str
    measured: str
    target: str = ""
    met: bool | None = None


def report(figures: Iterable[Figure]) -> None:
    print("| Work | Measured | Target | Met |\n|---|---|---|---|")
    for work, measured, target, met in figures:
        verdict = "" if met is None else "yes" if met else "**no**"
        print(f"| {work} | {measured} | {target} | {verdict} |", flush=True)
