"""`flightwatch replay`."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from flightwatch.cli.options import (
    GivenPath,
    config_option,
    json_option,
    model_option,
    msg_path_option,
)
from flightwatch.cli.progress import progress

if TYPE_CHECKING:
    from flightwatch.archive import FileResult, Task

_CLEAR_LINE = "\r\x1b[K"


@click.command("replay")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@model_option
@config_option
@msg_path_option
@json_option
@click.option(
    "--report",
    type=GivenPath(dir_okay=False),
    metavar="FILE.html",
    help="Also write one self-contained page with timelines and evidence.",
)
@click.option(
    "--jobs", "-j", type=click.IntRange(min=0), metavar="N", help="Replay N files at once; 0 for one a core."
)
@click.option("--dask", metavar="ADDRESS", help="Replay on the Dask cluster with this scheduler.")
def command(
    paths: tuple[str, ...],
    model: Path | None,
    config_path: Path | None,
    msg_paths: tuple[Path, ...],
    as_json: bool,
    report: Path | None,
    jobs: int | None,
    dask: str | None,
) -> int:
    """Find the faults in recorded flights: files, bag folders, or folders of logs."""
    from flightwatch.archive import plan
    from flightwatch.cli.configuring import read_config
    from flightwatch.reports import table

    if dask and jobs is not None:
        raise click.UsageError("--jobs and --dask contradict each other: give one of them")
    if report:
        from flightwatch.reports.report import check_destination, write_report

        check_destination(report)
    config = read_config(config_path, msg_paths)
    steps = plan(paths, model, config, with_plots=report is not None)
    outcomes = []
    for outcome in _outcomes(steps, jobs, dask):
        outcomes.append(outcome)
        if outcome.error:
            click.echo(f"flightwatch: {table.printable(outcome.error)}", err=True)
        elif as_json:
            _print_json(outcome)
        else:
            click.echo(table.recording_text(outcome.file, outcome.replays, config) + "\n" * (len(steps) > 1))
    if len(steps) > 1 and not as_json:
        click.echo(table.archive_text(Counter(map(table.file_word, outcomes))))
    if report and not all(outcome.error for outcome in outcomes):
        write_report(report, outcomes)
    return 2 if any(outcome.error for outcome in outcomes) else 0


def _outcomes(
    steps: Sequence["Task | FileResult"], jobs: int | None, dask: str | None
) -> Iterator["FileResult"]:
    from flightwatch.archive import Task, in_processes, on_cluster, replay_file

    tasks = [step for step in steps if isinstance(step, Task)]
    jobs = 1 if jobs is None else jobs or os.cpu_count() or 1
    elsewhere = None
    if dask:
        elsewhere = on_cluster(tasks, dask)
    elif min(jobs, len(tasks)) > 1:
        elsewhere = in_processes(tasks, jobs)
    with progress(f"{len(steps)} recordings" if len(steps) > 1 else steps[0].file) as show:

        def show_after(done: int, fraction: float) -> None:
            show((done + fraction) / len(steps))

        for done, step in enumerate(steps):
            if isinstance(step, Task):
                show_after(done, 0.0)
                step = next(elsewhere) if elsewhere else replay_file(step, partial(show_after, done))
            if sys.stderr.isatty():
                click.echo(_CLEAR_LINE, nl=False, err=True)  # the outcome takes the progress line's place
            yield step


def _print_json(outcome: "FileResult") -> None:
    from flightwatch.reports.table import WORDS, printable
    from flightwatch.reports.verdict import NO_TELEMETRY, of_replay

    for result in outcome.replays:
        for alert in result.alerts:
            click.echo(json.dumps({"file": outcome.file, **alert.to_json()}))
    for verdict in [of_replay(result) for result in outcome.replays] or [NO_TELEMETRY]:
        if verdict.state in ("not_watching", "partial"):  # else no output would read as a healthy flight
            line = f"flightwatch: {outcome.file}: {WORDS[verdict.state]}. {verdict.summary}"
            click.echo(printable(line), err=True)
