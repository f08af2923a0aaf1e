"""Commands for setting up a camera."""

import typer

commands = typer.Typer()
