"""`flightwatch evaluate`."""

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


@click.command("evaluate")
@click.argument("labels_path", type=GivenPath(), metavar="LABELS.csv")
@model_option
@config_option
@msg_path_option
@json_option
def command(
    labels_path: Path,
    model: Path | None,
    config_path: Path | None,
    msg_paths: tuple[Path, ...],
    as_json: bool,
) -> None:
    """Score detection on labelled recordings: faults found and named, delay, and false alarms an hour."""
    from flightwatch.cli.configuring import read_config
    from flightwatch.evaluation.labels import read_labels
    from flightwatch.evaluation.report import build_report, report_text, score_replays
    from flightwatch.inference.bundle import load_bundle
    from flightwatch.replay import replay

    labels = read_labels(labels_path)
    # Figures that left a recording out would flatter, so none are given.
    if missing := [label.path for label in labels if not label.path.exists()]:
        others = f", and {len(missing) - 1} more" if len(missing) > 1 else ""
        raise SourceError(f"{labels_path} lists {missing[0]}, which does not exist{others}")
    bundle, config = load_bundle(model), read_config(config_path, msg_paths)
    scored = []
    with progress(f"{len(labels)} recordings") as show:
        for done, label in enumerate(labels, 1):
            scored.append(score_replays(label, replay(label.path, bundle, config)))
            show(done / len(labels))
    report = {"bundle": bundle.name, **build_report(scored)}
    click.echo(json.dumps(report) if as_json else report_text(report))
