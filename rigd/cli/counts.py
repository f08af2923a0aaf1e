"""Commands that take counts, series and plots out of a database."""

import typer

commands = typer.Typer()
