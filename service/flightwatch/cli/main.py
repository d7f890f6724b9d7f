"""The `flightwatch` command."""

import gc
import importlib
import os
import sys
from pathlib import Path
from typing import NoReturn

import click

from flightwatch import __version__
from flightwatch.errors import FlightwatchError

COMMANDS = ("demo", "replay", "health", "repair", "inspect", "run", "check", "train", "evaluate")


class LazyCommands(click.Group):
    """Finds `flightwatch NAME` as `command` in the module of that name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"flightwatch.cli.{cmd_name}").command
        return command


@click.group(cls=LazyCommands, invoke_without_command=True)
@click.version_option(__version__, prog_name="flightwatch")
@click.pass_context
def cli(context: click.Context) -> None:
    """Watch a drone's telemetry, and say what is failing."""
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


def main() -> None:
    # Our matrices are small: BLAS threads would only spin on the companion computer's other cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Samples are millions of short-lived tuples with no cycles, which the collector would keep scanning.
    gc.set_threshold(50_000, 20, 20)
    if sys.stderr is None:  # started with it closed
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    try:
        sys.exit(cli(standalone_mode=False) or 0)
    except FlightwatchError as error:
        _fail(str(error))
    except click.ClickException as error:
        _fail(error.format_message())
    except OSError as error:  # such as a folder that may not be entered, or output to a full disk
        cause = error.strerror or str(error)
        _fail(f"{error.filename}: {cause}" if error.filename else cause)
    except click.Abort:
        sys.exit(130)


def _fail(cause: str) -> NoReturn:
    from flightwatch.reports.table import printable

    click.echo(f"flightwatch: {printable(' '.join(cause.split()))}", err=True)
    sys.exit(2)
