"""The `rigd` command: its sub-commands, and how a mistake is reported."""

import logging
import os
import sys
from collections import Counter
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from rigd import __version__
from rigd.cli import (
    acquire,
    camera,
    counts,
    demo,
    exclude,
    instruments,
    learn,
    simulate,
    status,
    upkeep,
    web,
    zr,
)
from rigd.errors import RigdError
from rigd.heap import share_one_heap


class _Commands(TyperGroup):
    def get_command(self, ctx: Any, name: str) -> Any:
        """The list of commands gives each one's first line whole, where Typer would cut it off."""
        if command := super().get_command(ctx, name):
            command.short_help = (command.help or "").partition("\n")[0]
        return command

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Refuse a repeated option that takes one value, of which Typer would keep the last."""
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            own = command.context_class(command, parent=ctx, info_name=name)
            *_, given = command.make_parser(own).parse_args(list(rest))
            for option, times in Counter(given).items():
                if times > 1 and not option.multiple:
                    flags = " or ".join([*option.opts, *option.secondary_opts])
                    ctx.fail(f"{flags} is given {times} times, and `rigd {name}` takes one.")
        return name, command, rest


app = typer.Typer(
    cls=_Commands, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
for module in (
    demo,
    acquire,
    camera,
    status,
    upkeep,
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
    share_one_heap()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("rigd").setLevel(logging.INFO)
    try:
        sys.exit(app(prog_name="rigd", standalone_mode=False))
    except RigdError as error:
        _fail(str(error))
    except typer.TyperException as error:
        _fail(f"{error.format_message()} See --help.", exit_code=2)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str, exit_code: int = 1) -> NoReturn:
    print("rigd:", *message.splitlines(), file=sys.stderr)
    sys.exit(exit_code)
