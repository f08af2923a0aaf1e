"""The `rigd` command: its sub-commands, and how a mistake is reported."""

import logging
import os
import sys
from typing import Annotated, NoReturn

import typer

from rigd import __version__
from rigd.cli import (
    acquire,
    camera,
    counts,
    demo,
    exclude,
    instruments,
    learn,
    operate,
    simulate,
    web,
    zr,
)
from rigd.errors import RigdError

app = typer.Typer(add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)
for module in (
    demo,
    acquire,
    camera,
    operate,
    counts,
    exclude,
    instruments,
    zr,
    web,
    learn,
    simulate,
):
    app.add_typer(module.commands)


@app.callback(invoke_without_command=True)
def rigd(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Count snowflakes and graupel with a roof-top camera. Start with `rigd demo`."""
    if context.invoked_subcommand is None:
        print(f"rigd {__version__}" if version else context.get_help())


def main() -> NoReturn:
    # rigd's matrices are small: BLAS threads would only spin on the core that capture needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rigd").setLevel(logging.INFO)
    try:
        sys.exit(app(prog_name="rigd", standalone_mode=False))
    except RigdError as error:
        _fail(str(error))
    except typer.TyperException as error:
        _fail(f"{error.format_message()} See --help.", status=2)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str, status: int = 1) -> NoReturn:
    print("rigd:", *message.splitlines(), file=sys.stderr)
    sys.exit(status)
