"""The `faceturn` command."""

import sys
from typing import Annotated

import typer

from app.commands import editing, exporting, measuring, train
from app.process import handle_termination, log_to_stderr, tune_process
from inference.core.errors import FaceturnError

cli = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS = (
    editing.edit,
    editing.rotate,
    editing.detect,
    exporting.sweep,
    exporting.offsets,
    exporting.gates,
    exporting.grid,
    train.prepare,
    train.train,
    measuring.evaluate,
    measuring.bench,
)
for command in _COMMANDS:
    cli.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"faceturn {version('faceturn')}")
        raise typer.Exit


@cli.callback()
def _about(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Turn the head in a photo. `faceturn [PHOTO]`, with no command, opens the editor."""


def main() -> None:
    tune_process()
    log_to_stderr()
    arguments = sys.argv[1:]
    known = {command.__name__ for command in _COMMANDS} | {"-h", "--help", "--version"}
    if not arguments or arguments[0] not in known:
        arguments.insert(0, "edit")
    try:
        with handle_termination(lambda number: sys.exit(128 + number)):
            cli(arguments, prog_name="faceturn")
    except FaceturnError as error:
        sys.exit(str(error))
