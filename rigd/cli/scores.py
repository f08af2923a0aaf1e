"""How the learning commands print their scores."""

from pathlib import Path
from typing import TYPE_CHECKING

from rigd.classes import LABELS
from rigd.cli.options import Format
from rigd.cli.output import note, print_record, print_rows
from rigd.learning.examples import Examples
from rigd.learning.scores import SKILLS, Score
from rigd.records import Floats

if TYPE_CHECKING:
    from rigd.learning.contest import Contest


def print_score(score: Score, output_format: Format) -> None:
    if output_format is Format.JSON:
        print_record(score, output_format)
    elif output_format is Format.CSV:
        print_record({name: score[name] for name in score if name != "by_size"}, output_format)
    else:
        rows = [{"score": name} | _with_interval(score, name) for name in SKILLS]
        _print_table(f"{score['n']} crops, with 95% intervals", rows)
        confusion: list[Score] = [
            {"truth": truth} | {f"called {said}": score[f"{truth}_as_{said}"] for said in LABELS}
            for truth in LABELS
        ]
        _print_table("\nConfusion", confusion)
        sizes = [
            {"size_mm": part["size_mm"], "n": part["n"]}
            | _with_interval(part, "accuracy", "accuracy")
            | {f"pod_{label}": part[f"pod_{label}"] for label in LABELS}
            for part in score["by_size"]
        ]
        _print_table("\nBy maximum dimension", sizes)


def print_training(
    score: Score, contest: "Contest | None", current: str, saved: bool, output_format: Format
) -> None:
    if contest is None:
        print_score(score | {"saved": saved}, output_format)
        return
    sides = {"new": contest.new, "current": contest.current}
    shown = ("accuracy", "balanced_accuracy")
    beside = {f"{side}_{name}": sides[side][name] for side in sides for name in shown}
    about = {"current_model": current, "compared_on": contest.labels}
    print_score(score | about | beside | {"saved": saved, "reason": contest.reason}, output_format)
    if output_format is Format.TABLE:
        rows = [
            {"model": name, "accuracy": side["accuracy"]}
            | _with_interval(side, "balanced_accuracy", "balanced_accuracy")
            for name, side in zip(
                ("new (cross-validated)", f"current ({current})"), sides.values(), strict=True
            )
        ]
        _print_table(f"\nOn {contest.labels}", rows)


def print_comparison(examples: Examples, rows: list[Score], output_format: Format) -> None:
    if output_format is not Format.TABLE:
        print_rows(rows, list(rows[0]), output_format)
        return

    def show(title: str, table: str, columns: tuple[str, ...], most: int | None = None) -> None:
        if chosen := [row for row in rows if row["table"] == table][:most]:
            print(f"\n{title}")
            print_rows(chosen, ("features", *columns), output_format)

    counts, total = examples.counts, len(examples.items)
    commoner = max(counts, key=counts.__getitem__)
    print(f"{total} crops. Always answering {commoner} scores {counts[commoner] / total:.4g}.")
    show("The defaults of `rigd train`", "default", SKILLS)
    show("Each descriptor alone", "single", ("length", *SKILLS))
    show("The best pairs", "pair", ("length", *SKILLS[:2]), most=10)
    show("After PCA", "pca", ("pca", "length", *SKILLS[:2]))


def show_mistakes(examples: Examples, chances: Floats, path: Path) -> None:
    from rigd.learning.mistakes import mistakes, write_sheet

    if not (shown := mistakes(examples, chances)):
        note("There are no mistakes to draw.")
        return
    write_sheet(shown, path)
    note(f"{path} shows, row by row:")
    for number, example in enumerate(shown, start=1):
        note(f"{number:4}  {example.name}, labelled {example.label}")


def _with_interval(score: Score, name: str, heading: str = "value") -> Score:
    return {heading: score[name], "low": score[f"{name}_low"], "high": score[f"{name}_high"]}


def _print_table(title: str, rows: list[Score]) -> None:
    print(title)
    print_rows(rows, list(rows[0]), Format.TABLE)
