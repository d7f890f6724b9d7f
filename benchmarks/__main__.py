"""Measure speed and memory beside their peers, and print the table of docs/performance.md."""

import compileall
import importlib
import sys
from pathlib import Path

import click

import flightwatch

MAIN_AREAS = ("replay", "bags", "summaries", "live")
AREAS = (*MAIN_AREAS, "formats", "archive", "scaling", "commands", "record", "bad_link", "training")


@click.command()
@click.argument("areas", nargs=-1, type=click.Choice(AREAS))
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="FLIGHTWATCH_DATA",
    required=True,
    show_envvar=True,
)
@click.option("--quick", is_flag=True, help="Use smaller inputs and, with no AREAS, only the main ones.")
def main(areas: tuple[str, ...], data: Path, quick: bool) -> None:
    """Run the AREAS given, or all. The exit status is 1 if a target is missed."""
    compileall.compile_dir(Path(flightwatch.__file__).parent, quiet=1)  # as an installed peer has been
    click.echo("| what | flightwatch | beside |\n| --- | --- | --- |")
    missed = []
    for area in areas or (MAIN_AREAS if quick else AREAS):
        for row in importlib.import_module(f"benchmarks.{area}").rows(data, quick):
            click.echo(f"| {row.what} | {row.ours} | {row.peer} |")
            if row.met is False:
                missed.append(row)
    for row in missed:
        click.echo(f"Missed its target of {row.target}: {row.what}", err=True)
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
