"""`flightwatch check`."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from flightwatch.cli.linking import SOURCES, link_options, read_link_options
from flightwatch.cli.options import config_option, model_option


@click.command("check", epilog=SOURCES)
@click.argument("address", metavar="SOURCE")
@model_option
@config_option
@link_options
@click.option(
    "--seconds",
    type=click.IntRange(1, 3600),
    default=20,
    show_default=True,
    help="The longest time to listen.",
)
def command(address: str, model: Path | None, config_path: Path | None, seconds: int, **link: Any) -> int:
    """The bench test: rates, coverage and the path to the pilot. Exits with 1 when not ready."""
    import logging

    from flightwatch.cli.configuring import read_config
    from flightwatch.inference.bundle import load_bundle
    from flightwatch.reports.table import printable
    from flightwatch.runtime.bench import run_bench_test
    from flightwatch.runtime.sources import open_source

    logging.getLogger("flightwatch").setLevel(logging.ERROR)  # the findings name each problem
    config, options, bundle = read_config(config_path), read_link_options(**link), load_bundle(model)
    with closing(open_source(address, config, options)) as source:
        click.echo(f"Listening to {printable(address)} for up to {seconds} s", err=True)
        findings = run_bench_test(source, bundle, config, seconds, options.passive)
    for line in findings.lines:
        click.echo(printable(line))
    click.secho("NOT READY" if findings.obstacles else "READY", fg="red" if findings.obstacles else "green")
    for obstacle in findings.obstacles:
        click.echo(f"  {printable(obstacle)}")
    return 1 if findings.obstacles else 0
