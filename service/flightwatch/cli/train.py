"""`flightwatch train`."""

from importlib.util import find_spec
from pathlib import Path

import click

from flightwatch.cli.options import GivenPath, NumberRange, config_option, msg_path_option
from flightwatch.errors import FlightwatchError

TRAINING_PACKAGES = ("torch", "onnx", "onnxscript")


@click.command("train")
@click.argument("paths", nargs=-1, required=True, type=GivenPath(), metavar="PATH...")
@click.option("--out", required=True, type=GivenPath(), metavar="DIR", help="Where the bundle goes.")
@config_option
@msg_path_option
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="The same flights and seed give the same bundle.",
)
@click.option(
    "--effort",
    type=NumberRange(0, 100),
    default=1.0,
    metavar="X",
    help="Train X times as long as usual.",
)
@click.option("--trust", is_flag=True, help="Take every flight to be healthy, even one that looks faulty.")
def command(
    paths: tuple[Path, ...],
    out: Path,
    config_path: Path | None,
    msg_paths: tuple[Path, ...],
    seed: int,
    effort: float,
    trust: bool,
) -> int:
    """Make a bundle for one airframe from a few of its flights, unlabelled and in any format."""
    if not all(map(find_spec, TRAINING_PACKAGES)):
        raise FlightwatchError(
            "training needs PyTorch and ONNX: in flightwatch's clone, pip install '.[train]'"
        )
    from flightwatch.cli.configuring import read_config
    from flightwatch.reports.table import printable
    from flightwatch.sources.recordings import find_recordings

    def say(line: str) -> None:
        click.echo(printable(f"flightwatch: {line}"), err=True)

    config, recordings = read_config(config_path, msg_paths), find_recordings(paths)
    from flightwatch_training.train.bundles.airframe import train_for_airframe

    summary = train_for_airframe(recordings, out, config, say, seed=seed, effort=effort, trust=trust)
    lines = [
        f"Wrote the bundle {summary.name} to {out}",
        f"Flights: {summary.flights}, with {summary.airborne_s / 60:.1f} minutes in the air",
        f"Custom channels: {', '.join(summary.custom_channels) or 'none'}",
        f"Use it with --model {out}",
    ]
    click.echo("\n".join(map(printable, lines)))
    return 2 if summary.unreadable else 0
