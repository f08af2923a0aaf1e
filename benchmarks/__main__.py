"""Run every benchmark, or those named, and print one table."""

import importlib
import sys

from benchmarks.figures import report
from benchmarks.material import SEED

SPEED = ("pipeline", "live", "commands", "season", "web", "textures", "learning", "cameras")
ACCURACY = (
    "estimate",
    "counting",
    "motion",
    "roofs",
    "spectra",
    "zr",
    "accuracy",
    "learning_curve",
    "replacing",
    "brodatz",
)
GROUPS = {
    "speed": SPEED,
    "results": ACCURACY,
    "all": (*SPEED, *ACCURACY, "endurance", "winter", "gige"),
}

topics = [topic for name in sys.argv[1:] or ["speed"] for topic in GROUPS.get(name, [name])]
if unknown := set(topics) - set(GROUPS["all"]):
    sys.exit(f"no benchmark {unknown.pop()}: choose from {', '.join([*GROUPS, *GROUPS['all']])}")
print(f"RIGD_BENCHMARK_SEED={SEED}", file=sys.stderr)
report(
    figure
    for topic in topics
    for figure in importlib.import_module(f"benchmarks.{topic}").measure()
)
