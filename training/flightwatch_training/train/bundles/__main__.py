"""Rebuild the default bundle from the shared flights."""

from pathlib import Path

import click
import torch

from flightwatch.errors import FlightwatchError
from flightwatch_models import DEFAULT_BUNDLE
from flightwatch_training.data.corpus import training_labels
from flightwatch_training.train.bundles.default import build_bundle

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option("--data", type=FOLDER, envvar="FLIGHTWATCH_DATA", required=True, show_envvar=True)
@click.option("--out", type=click.Path(path_type=Path), default=DEFAULT_BUNDLE, help="By default, in place.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("--effort", type=click.FloatRange(0, 100), default=1.0, help="Scales the training steps.")
def main(data: Path, out: Path, seed: int, effort: float) -> None:
    """Rebuild the default bundle from the flights under --data."""
    torch.set_num_threads(1)  # the result of a sum depends on how many threads share it
    try:
        click.echo(f"Wrote {build_bundle(training_labels(data), out, seed, effort)} to {out}")
    except FlightwatchError as error:
        raise click.UsageError(str(error)) from error


if __name__ == "__main__":
    main()
