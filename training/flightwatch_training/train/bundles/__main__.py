"""Rebuild the default bundle from the shared flights."""

from pathlib import Path

import click
import torch

from flightwatch.cli.progress import progress
from flightwatch.errors import FlightwatchError
from flightwatch.inference.bundle import CLASSIFIER_FILE, load_bundle
from flightwatch_models import DEFAULT_BUNDLE
from flightwatch_training.data.corpus import training_labels
from flightwatch_training.train.bundles.default import build_bundles, refit_rules
from flightwatch_training.train.wtdan.flights import training_signals
from flightwatch_training.train.wtdan.trainer import TRAINING_STEPS, train_classifier

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option("--data", type=FOLDER, envvar="FLIGHTWATCH_DATA", required=True, show_envvar=True)
@click.option("--out", type=click.Path(path_type=Path), default=DEFAULT_BUNDLE, help="By default, in place.")
@click.option(
    "--folds",
    type=click.Path(path_type=Path),
    default="build/folds",
    show_default=True,
    help="Where the folds' bundles go.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("--effort", type=click.FloatRange(0, 100), default=1.0, help="Scales the training steps.")
@click.option("--keep-wtdan", is_flag=True, help="Take the shipped WTDAN as it is.")
@click.option("--only-rules", is_flag=True, help="Keep both networks, and refit the rules' thresholds.")
def main(
    data: Path, out: Path, folds: Path, seed: int, effort: float, keep_wtdan: bool, only_rules: bool
) -> None:
    """Rebuild the default bundle from the flights under --data."""
    torch.set_num_threads(1)  # the result of a sum depends on how many threads share it
    try:
        labels = training_labels(data)
        if only_rules:
            load_bundle(out)
        elif keep_wtdan:
            build_bundles(labels, out, folds, (DEFAULT_BUNDLE / CLASSIFIER_FILE).read_bytes(), seed, effort)
        else:
            with progress("Training WTDAN") as report:
                steps = max(1, round(effort * TRAINING_STEPS))
                classifier = train_classifier(training_signals(data), seed, steps, report)
            build_bundles(labels, out, folds, classifier, seed, effort)
        refit_rules(labels, out, folds)
        click.echo(f"Wrote {load_bundle(out).name} to {out}")
    except FlightwatchError as error:
        raise click.UsageError(str(error)) from error


if __name__ == "__main__":
    main()
