"""Measure every speed target beside its peer, and print the table."""

import compileall
import importlib
import sys
from pathlib import Path

import click

import flightwatch

AREAS = ("replay", "formats", "live", "archive", "scaling", "commands", "training")
_VERDICTS = {True: "yes", False: "**no**", None: ""}


@click.command()
@click.argument("areas", nargs=-1, type=click.Choice(AREAS))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="FLIGHTWATCH_DATA",
    required=True,
    show_envvar=True,
)
@click.option("--quick", is_flag=True, help="Use smaller inputs.")
def main(areas: tuple[str, ...], data: Path, quick: bool) -> None:
    """Run the AREAS given, or all. The exit status is 1 if a target is missed."""
    compileall.compile_dir(Path(flightwatch.__file__).parent, quiet=1)  # as an installed peer has been
    click.echo("| what | flightwatch | peer | target | met |\n| --- | --- | --- | --- | --- |")
    missed = False
    for area in areas or AREAS:
        for row in importlib.import_module(f"benchmarks.{area}").rows(data, quick):
            click.echo(f"| {row.what} | {row.ours} | {row.peer} | {row.target} | {_VERDICTS[row.met]} |")
            missed |= row.met is False
    sys.exit(missed)


if __name__ == "__main__":
    main()
