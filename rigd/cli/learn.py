"""Commands that train, score and apply models."""

import math
from dataclasses import asdict, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from rigd.cli.options import (
    ConfigOption,
    DbOption,
    Format,
    FormatOption,
    ModelOption,
    SinceOption,
    TimezoneOption,
    UntilOption,
    settings_from,
)
from rigd.cli.output import note, print_record, print_rows, progress
from rigd.errors import RigdError

if TYPE_CHECKING:
    from rigd.classifier.model import Model
    from rigd.classifier.recipe import Recipe
    from rigd.settings import Settings

commands = typer.Typer()


class Classifier(StrEnum):
    KNN = "knn"
    NETWORK = "network"


Source = Annotated[
    Path,
    Argument(
        metavar="SOURCE", help="A folder with one sub-folder a class, or a reviewed database."
    ),
]
PixelOption = Annotated[
    float | None,
    Option(metavar="MM", help="Pixel size of image files. [default: from the settings, 0.1]"),
]
FeaturesOption = Annotated[
    str | None, Option(metavar="NAMES", help="Descriptors, such as outline or lbp,gtdm_m.")
]
ClassifierOption = Annotated[Classifier, Option(help="kNN, or the 1994 paper's network.")]
KOption = Annotated[str, Option("--k", metavar="N|search", help="Neighbours that vote.")]
RawOption = Annotated[
    bool, Option("--raw", help="Leave the descriptors unscaled, as the 2012 paper does.")
]


@commands.command()
def train(
    source: Source,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Where to save it. [default: in service]")
    ] = None,
    features: FeaturesOption = None,
    classifier: ClassifierOption = Classifier.KNN,
    k: KOption = "search",
    pca: Annotated[
        float | None, Option(metavar="SHARE", help="Keep this share of the variance, such as 0.99.")
    ] = None,
    hidden: Annotated[int, Option(min=1, max=1000, help="The network's hidden nodes.")] = 10,
    raw: RawOption = False,
    force: Annotated[
        bool, Option("--force", help="Replace the current model whatever the evidence.")
    ] = False,
    pixel_mm: PixelOption = None,
    config: ConfigOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Train a model on labelled crops, and score it on held-out ones."""
    settings = _settings_for(source, config)
    pixel_mm, share = _pixel_mm(pixel_mm, settings), _share(pca)
    recipe = replace(_recipe(features, classifier, k, raw), pca_share=share, hidden_nodes=hidden)

    from rigd.cli.scores import print_training
    from rigd.learning import history, training
    from rigd.learning.contest import contest
    from rigd.learning.examples import read_examples

    out = out or settings.model_path
    replaced = history.model_at(out)
    current = replaced or _model(None, settings)
    examples = read_examples(source, pixel_mm, progress).learnable()
    trained = training.train(examples, recipe, progress)
    result = contest(examples, trained.chances, current)
    goes_live = settings.model_path.resolve() == out.resolve()
    guarded = goes_live or (replaced and source.is_file())  # trials on a folder may well be worse
    if guarded and result and not result.new_wins and not force:
        print_training(trained.score, result, current.name, False, output_format)
        raise RigdError(
            f"{current.name} stays, as {result.reason}: label more crops,"
            " or save it anyway with --force"
        )
    kept = history.install(trained.model, out)
    print_training(trained.score, result, current.name, True, output_format)
    note(f"Saved {out}." + (f" The model before it is now {kept}." if kept else ""))


@commands.command()
def models(
    put_back: Annotated[
        str | None, Option(metavar="ID", help="Put this one in service again, or `shipped`.")
    ] = None,
    db: DbOption = None,
    config: ConfigOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """List the model in service and those before it, or put one of them back."""
    from rigd.learning import history
    from rigd.times import format_time

    path = settings_from(config, db).model_path
    if put_back is not None:
        history.put_back(path, put_back)
    rows = [
        model._asdict() | {"replaced": model.replaced_us and format_time(model.replaced_us)}
        for model in history.earlier_models(path)
    ]
    print_rows(rows, ("id", "in_service", "replaced", "labels", "balanced_accuracy"), output_format)


@commands.command()
def evaluate(
    source: Source,
    model: ModelOption = None,
    mistakes: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw and list the mistakes, surest first.")
    ] = None,
    pixel_mm: PixelOption = None,
    config: ConfigOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Score a model against labelled crops."""
    from rigd.cli.scores import print_score, show_mistakes
    from rigd.learning.examples import FEWEST_FAIR_PER_CLASS, read_examples
    from rigd.learning.scores import full_score

    if mistakes and (mistakes.suffix.lower() != ".png" or mistakes.exists()):
        raise RigdError(f"cannot draw the mistakes in {mistakes}: name a new .png file")
    settings = _settings_for(source, config)
    chosen = _model(model, settings)
    examples = read_examples(source, _pixel_mm(pixel_mm, settings), progress)
    hard = int((~examples.is_random).sum())
    if hard and examples.has_two_classes(examples.is_random, FEWEST_FAIR_PER_CLASS):
        examples = examples.chosen(examples.is_random)
        note(f"Scored on the {len(examples.items)} labels of the random queue alone.")
    elif hard:
        note(f"{hard} of these were picked as hard cases: a fair score needs the random queue.")
    chances = examples.chances_by(chosen, progress)
    seen = int(examples.seen_by(chosen).sum())
    about = {"model": chosen.name, "seen_in_training": seen}
    print_score(full_score(examples, chances) | about, output_format)
    if seen:
        note(f"The model was trained on {seen} of these crops, so this score flatters it.")
    if mistakes:
        show_mistakes(examples, chances, mistakes)


@commands.command()
def compare(
    source: Source,
    features: FeaturesOption = None,
    classifier: ClassifierOption = Classifier.KNN,
    k: KOption = "25",
    raw: RawOption = False,
    pixel_mm: PixelOption = None,
    config: ConfigOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Cross-validate every descriptor, pair and PCA level on labelled crops."""
    from rigd.cli.scores import print_comparison
    from rigd.features.table import DESCRIPTORS
    from rigd.learning.compare import compare
    from rigd.learning.examples import read_examples

    recipe = _recipe(features or ",".join(DESCRIPTORS), classifier, k, raw)
    examples = read_examples(source, _pixel_mm(pixel_mm, settings_from(config)), progress)
    examples = examples.learnable()
    print_comparison(examples, compare(examples, recipe, progress), output_format)


@commands.command()
def classify(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Crops, or folders of them.")],
    model: ModelOption = None,
    pixel_mm: PixelOption = None,
    config: ConfigOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Label and size the particle in each image."""
    from rigd.learning.classify import ClassifiedFile, classify_files
    from rigd.learning.folders import images_at

    settings = settings_from(config)
    files, chosen = images_at(paths), _model(model, settings)
    found = classify_files(progress(files, "Classifying"), chosen, _pixel_mm(pixel_mm, settings))
    if rows := [row._asdict() for row in found]:
        print_rows(rows, ClassifiedFile._fields, output_format)
    if len(rows) < len(files):
        raise typer.Exit(1)


@commands.command()
def reclassify(
    db: DbOption = None,
    model: ModelOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: TimezoneOption = "UTC",
    config: ConfigOption = None,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Give stored crops a model's labels. People's labels stay. Stop and resume at will."""
    from rigd.learning import reclassify as job
    from rigd.store.database import Database
    from rigd.times import span_between, zone

    settings = settings_from(config, db)
    span = span_between(since, until, zone(timezone))
    database, chosen = Database(settings.store.path), _model(model, settings)
    outcome = job.reclassify(database, chosen, span, progress)
    print_record({"model": chosen.name} | asdict(outcome), output_format)


def _settings_for(source: Path, config: Path | None) -> "Settings":
    """A database that is named as the source has its own model beside it."""
    return settings_from(config, source if source.is_file() else None)


def _model(path: Path | None, settings: "Settings") -> "Model":
    """The model asked for, else the one that the daemon would use."""
    from rigd.classifier.model import load_model

    return load_model(path or settings.model_file)


def _recipe(features: str | None, classifier: Classifier, k: str, raw: bool) -> "Recipe":
    from rigd.classifier.recipe import Recipe
    from rigd.features.table import known

    if k != "search" and not (k.isdecimal() and int(k) > 0):
        raise RigdError(f"--k is {k!r}: give a whole number above 0, or `search`")
    recipe = Recipe(classifier=classifier.value, k=None if k == "search" else int(k))
    if features is not None:
        names = features.lower().replace(",", " ").replace("+", " ").split()
        recipe = replace(recipe, descriptors=known(names))
    return replace(recipe, standardise=False, learn_metric=False) if raw else recipe


def _share(share: float | None) -> float | None:
    if share is not None and not 0 < share <= 1:
        raise RigdError(f"--pca is {share:g}: give a share of the variance up to 1, such as 0.99")
    return share


def _pixel_mm(given: float | None, settings: "Settings") -> float:
    if given is not None and not 0 < given < math.inf:
        raise RigdError(f"--pixel-mm is {given:g}: give a pixel's size in millimetres, such as 0.1")
    return given or settings.optics.pixel_mm
