"""The command that fits Z–R relations."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from rigd.cli.counts import ForceOption, GapOption, OutageOption, ThresholdOption
from rigd.cli.instruments import with_instrument_options
from rigd.cli.options import (
    ConfigOption,
    DbOption,
    Format,
    FormatOption,
    SinceOption,
    UntilOption,
    settings_from,
)
from rigd.cli.output import note, print_rows

commands = typer.Typer()

DAY_MIN = 1440


@commands.command()
@with_instrument_options
def zr(
    *,
    db: DbOption = None,
    lag: Annotated[
        float,
        Option(
            min=-DAY_MIN,
            max=DAY_MIN,
            help="Minutes that snow takes from the radar's beam to the ground.",
        ),
    ] = 0,
    window: Annotated[
        int | None,
        Option(
            min=1,
            max=DAY_MIN,
            help="Minutes to average over. [default: 5, or what a coarse series needs]",
        ),
    ] = None,
    min_rate: Annotated[
        float, Option(min=0.001, help="Leave out windows under this, in mm/h.")
    ] = 0.1,
    min_sightings: Annotated[
        int, Option(min=1, help="Leave out windows with fewer classified sightings.")
    ] = 5,
    purity: Annotated[
        float, Option(min=0.51, max=1, help="Share that makes a window one type.")
    ] = 0.75,
    share_by: Annotated[
        Literal["number", "mass"], Option(help="Take that share of sightings, or of mass flux.")
    ] = "number",
    beta: Annotated[float | None, Option(min=0.5, max=5, help="Fix beta, and fit B alone.")] = None,
    error_ratio: Annotated[
        float, Option(min=0.01, max=100, help="Scatter of log Z over that of log R.")
    ] = 1,
    per_event: Annotated[bool, Option("--per-event", help="Fit each event by itself.")] = False,
    gap: GapOption = 60,
    threshold: ThresholdOption = 2,
    outage: OutageOption = None,
    since: SinceOption = None,
    until: UntilOption = None,
    timezone: Annotated[
        str | None, Option(metavar="ZONE", help="Zone of times that name none. [default: UTC]")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the fits, as .png, .svg or .pdf.")
    ] = None,
    force: ForceOption = False,
    output_format: FormatOption = Format.TABLE,
    config: ConfigOption = None,
    **instruments: Any,
) -> None:
    """Fit Z = B R^beta to your radar (dBZ) and gauge, for each type of snow."""
    from rigd.destination import new_file
    from rigd.instruments.gauge import read_gauge
    from rigd.instruments.radar import read_radar
    from rigd.instruments.source import sources
    from rigd.store.database import Database
    from rigd.times import span_between, zone
    from rigd.weather.events import EventRule
    from rigd.zr import relations
    from rigd.zr.fit import Method
    from rigd.zr.windows import Pairing

    settings = settings_from(config, db)
    database = Database(settings.store.path)
    span = span_between(since, until, zone(timezone or "UTC"))
    rule = EventRule(gap, threshold, outage)
    if len(given := sources(instruments, timezone)) < 2:
        raise typer.BadParameter("give both --radar and --gauge.")
    reflectivity, precipitation = read_radar(given["radar"]), read_gauge(given["gauge"])
    pairing = Pairing(window, lag, min_rate, min_sightings, purity, share_by)
    method = Method(beta, error_ratio)
    windows, events = relations.read_windows(
        database, settings, reflectivity, precipitation, pairing, span, rule
    )
    whole = relations.fit_relations(windows, method)
    rows = relations.rows_by_event(windows, events, method) if per_event else whole.rows()
    relations.require_a_fit(rows, windows)
    if plot:
        from rigd.plots.zr import draw_relations

        with new_file(plot, (".png", ".svg", ".pdf"), force) as target:
            draw_relations(whole).savefig(target)
    for line in (reflectivity.account, precipitation.account, *windows.notes, whole.verdict()):
        note(line)
    print_rows(rows, list(rows[0]), output_format)
