"""The `flightwatch` command."""

import gc
import importlib
import os
import sys

import click

from flightwatch import __version__
from flightwatch.errors import FlightwatchError

COMMANDS = ("demo", "replay", "inspect", "run", "check", "train", "evaluate")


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
    try:
        sys.exit(cli(standalone_mode=False) or 0)
    except (FlightwatchError, click.ClickException) as error:
        cause = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"flightwatch: {' '.join(cause.split())}", err=True)
        sys.exit(2)
    except click.Abort:
        sys.exit(130)
