"""The command that fits Z–R relations."""

import typer

commands = typer.Typer()
