"""The command that fits Z–R relations, and applies them."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from rigd.cli.instruments import with_instrument_options
from rigd.cli.options import (
    ConfigOption,
    ForceOption,
    Format,
    FormatOption,
    GapOption,
    OptionalTimezoneOption,
    OutageOption,
    SinceOption,
    ThresholdOption,
    UntilOption,
    settings_from,
)
from rigd.cli.output import note, print_rows
from rigd.errors import RigdError
from rigd.zr.options import Options, ShareBy
from rigd.zr.shields import TRANSFERS

commands = typer.Typer()

_FOR_THE_COMMAND = ("db", "apply", "save", "export", "plot", "force", "output_format", "config")


def _file(text: str) -> Any:
    return Option(metavar="FILE", help=text)


@commands.command()
@with_instrument_options
def zr(
    context: typer.Context,
    *,
    db: Annotated[
        list[Path] | None, _file("The database; repeat it for seasons. [default: the settings']")
    ] = None,
    apply: Annotated[Path | None, _file("Fit nothing: use these saved relations.")] = None,
    save: Annotated[Path | None, _file("Save the relations as .json, for --apply.")] = None,
    export: Annotated[Path | None, _file("Write every window as .csv.")] = None,
    plot: Annotated[Path | None, _file("Draw the result, as .png, .svg or .pdf.")] = None,
    force: ForceOption = False,
    output_format: FormatOption = Format.TABLE,
    lag: Annotated[
        float, Option(help="Minutes that snow takes from the radar's beam to the ground.")
    ] = Options.lag,
    window: Annotated[
        int | None, Option(help="Minutes to average over. [default: 5, or what a series needs]")
    ] = None,
    min_rate: Annotated[
        float, Option(help="Leave out windows under this, in mm/h.")
    ] = Options.min_rate,
    min_sightings: Annotated[
        int, Option(help="Leave out windows with fewer classified sightings.")
    ] = Options.min_sightings,
    min_clear: Annotated[
        float, Option(help="Leave out windows in which less of the view was clear.")
    ] = Options.min_clear,
    max_temperature: Annotated[
        float, Option(help="With --weather, leave out warmer windows, in °C.")
    ] = Options.max_temperature,
    shield: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="With --weather, correct the undercatch of such a gauge: "
            f"{', '.join(TRANSFERS)}, or your own a,b,c,cap.",
        ),
    ] = None,
    wind_height: Annotated[
        float, Option(help="Of the anemometer, in metres.")
    ] = Options.wind_height,
    purity: Annotated[float, Option(help="Share that makes a window one type.")] = Options.purity,
    share_by: Annotated[
        ShareBy, Option(help="Take that share of sightings, or of mass flux.")
    ] = Options.share_by,
    beta: Annotated[float | None, Option(help="Fix beta, and fit B alone.")] = None,
    error_ratio: Annotated[
        float | None,
        Option(help="Scatter of log Z over that of log R. [default: found with the camera]"),
    ] = None,
    per_event: Annotated[bool, Option("--per-event", help="Fit each event by itself.")] = False,
    gap: GapOption = Options.gap,
    threshold: ThresholdOption = Options.threshold,
    outage: OutageOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: OptionalTimezoneOption = None,
    config: ConfigOption = None,
    **instruments: Any,
) -> None:
    """Fit Z = B R^beta for each type of snow, or turn a radar's Z into snowfall.

    R is the gauge's, or without --gauge the camera's own.
    """
    from rigd.destination import FIGURE_SUFFIXES, new_file
    from rigd.zr.analysis import apply_saved, fit_radar
    from rigd.zr.relations import FURTHER_COLUMNS

    # Only what was typed: with --apply, the rest comes from the saved fit.
    given = {
        name: value
        for name, value in context.params.items()
        if name not in _FOR_THE_COMMAND
        and getattr(context.get_parameter_source(name), "name", "") == "COMMANDLINE"
    }
    if apply and save:
        raise RigdError("--apply fits nothing to --save: keep its rates with --export")
    settings = settings_from(config)
    databases = db or ([] if apply and not settings.store.path.exists() else [settings.store.path])

    # Every name is checked before the work, and no file appears unless all goes well.
    with ExitStack() as files:
        save, export, plot = (
            path and files.enter_context(new_file(path, suffixes, force))
            for path, suffixes in (
                (save, [".json"]),
                (export, [".csv"]),
                (plot, FIGURE_SUFFIXES),
            )
        )
        if apply:
            result = apply_saved(apply, databases, settings, given)
        else:
            result = fit_radar(databases, settings, given)
        if save:
            result.save_relations(save)
        if export:
            result.windows.write_csv(export)
        if plot:
            from rigd.plots.zr import draw_result

            draw_result(result).savefig(plot)

    for line in result.notes:
        note(line)
    columns = list(result.rows[0])
    if output_format is Format.JSON:
        print(result.as_json(result.rows))
    elif output_format is Format.TABLE and not apply:
        print_rows(result.rows, columns[: -len(FURTHER_COLUMNS)], output_format)
    else:
        print_rows(result.rows, columns, output_format)
