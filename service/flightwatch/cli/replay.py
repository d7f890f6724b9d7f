"""`flightwatch replay`."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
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
    from flightwatch.config import Config
    from flightwatch.reports.report import ReportWriter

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
        from flightwatch.reports.html import check_destination

        check_destination(report)
    config = read_config(config_path, msg_paths)
    skipped: dict[str, str] = {}
    steps = plan(paths, model, config, with_plots=report is not None, on_skip=skipped.__setitem__)
    counts: Counter[str] = Counter()
    with _reporting(report, config, len(steps)) as writer:
        for result in results_of(steps, jobs, dask):
            counts[table.file_word(result)] += 1
            if result.error:
                click.echo(f"flightwatch: {table.printable(result.error)}", err=True)
            elif as_json:
                _print_json(result)
            else:
                click.echo(
                    table.recording_text(result.file, result.replays, config) + "\n" * (len(steps) > 1)
                )
            if writer:
                writer.add(result)
        if skipped and not as_json:
            click.echo(table.skipped_text(list(skipped)))
        if len(steps) > 1 and not as_json:
            click.echo(table.archive_text(counts))
        if writer and counts["unreadable"] < len(steps):
            writer.save(list(skipped.items()))
    return 2 if counts["unreadable"] else 0


@contextmanager
def _reporting(path: Path | None, config: "Config", recordings: int) -> Iterator["ReportWriter | None"]:
    if path is None:
        yield None
        return
    from flightwatch.reports.report import ReportWriter
    from flightwatch.reports.table import printable

    with closing(ReportWriter(path, config, recordings)) as writer:
        try:
            yield writer
        finally:
            if not writer.is_saved:
                stale = "; the one that is there is from an earlier run" * path.exists()
                click.echo(printable(f"flightwatch: no report was written to {path}{stale}"), err=True)


def results_of(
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
                click.echo(_CLEAR_LINE, nl=False, err=True)  # the result takes the progress line's place
            yield step


def _print_json(result: "FileResult") -> None:
    from flightwatch.reports.table import WORDS, printable
    from flightwatch.reports.verdict import NO_TELEMETRY, of_replay

    for vehicle in result.replays:
        for alert in vehicle.alerts:
            click.echo(json.dumps({"file": result.file, **alert.to_json()}))
    for verdict in [of_replay(vehicle) for vehicle in result.replays] or [NO_TELEMETRY]:
        if verdict.state in ("not_watching", "partial"):  # else no output would read as a healthy flight
            line = f"flightwatch: {result.file}: {WORDS[verdict.state]}. {verdict.summary}"
            click.echo(printable(line), err=True)
