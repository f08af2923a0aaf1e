"""Commands that turn frames into a database."""

import typer

commands = typer.Typer()
