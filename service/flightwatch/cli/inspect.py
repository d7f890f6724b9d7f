"""`flightwatch inspect`."""

import json
from pathlib import Path

import click

from flightwatch.cli.options import (
    GivenPath,
    config_option,
    json_option,
    model_option,
    msg_path_option,
)
from flightwatch.cli.progress import progress
from flightwatch.errors import SourceError


@click.command("inspect")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=GivenPath())
@model_option
@config_option
@msg_path_option
@json_option
def command(
    paths: tuple[Path, ...],
    model: Path | None,
    config_path: Path | None,
    msg_paths: tuple[Path, ...],
    as_json: bool,
) -> int:
    """Show a recording's channels, rates and gaps, what can be watched, and what to log to watch more."""
    from flightwatch.cli.configuring import read_config
    from flightwatch.inference.bundle import load_bundle
    from flightwatch.inspection.findings import inspect_recording
    from flightwatch.inspection.text import findings_text
    from flightwatch.reports.table import printable
    from flightwatch.sources.recordings import search

    config, bundle = read_config(config_path, msg_paths), load_bundle(model)
    status, separator = 0, ""
    files = search(paths)
    for skipped in files.skipped:
        click.echo(f"flightwatch: {printable(f'skipped {skipped.path}: {skipped.reason}')}", err=True)
    for path in files.recordings:
        try:
            with progress(str(path)) as show:
                vehicles = inspect_recording(path, bundle, config, show)
        except SourceError as error:
            click.echo(f"flightwatch: {printable(str(error))}", err=True)
            status = 2
            continue
        for found in vehicles:
            click.echo(json.dumps(found) if as_json else separator + findings_text(found))
            separator = "\n"
    return status
