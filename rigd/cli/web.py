"""The command that serves the page."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from rigd.cli.options import ConfigOption, DbOption, settings_from

commands = typer.Typer()


@commands.command()
def web(
    db: DbOption = None,
    port: Annotated[
        int | None,
        Option(metavar="N", min=0, max=65535, help="0 takes a free one. [default: 8080]"),
    ] = None,
    host: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Any but loopback needs a password. [default: 127.0.0.1]"),
    ] = None,
    password_file: Annotated[
        Path | None, Option(metavar="FILE", help="Holds the password that browsers must give.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Serve the page: watch the rig, browse events, and label crops."""
    from rigd.store.database import Database
    from rigd.web.server import serve

    settings = settings_from(config, db)
    if db:  # a mistyped name is refused; the settings' own database may be yet to come
        Database(db)
    options = {"host": host, "port": port, "password_file": password_file}
    given = {name: value for name, value in options.items() if value is not None}
    serve(settings.changed("web", **given), config)
