"""Commands that train, score and apply models."""

import typer

commands = typer.Typer()
