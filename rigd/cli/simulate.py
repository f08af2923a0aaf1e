"""The command that renders test material."""

import typer

commands = typer.Typer()
