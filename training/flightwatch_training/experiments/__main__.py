"""Run one experiment and print its tables."""

import importlib
from pathlib import Path

import click
import torch

from flightwatch.errors import FlightwatchError
from flightwatch_training.experiments.runner import Run

EXPERIMENTS = {
    "wtdan": "wtdan.transfer",
    "injected-replay": "wtdan.injected_replay",
    "simulator-faults": "wtdan.simulator_faults",
    "autoencoder": "autoencoder.paper",
}
"""By name: a module of this package with `report(run: Run) -> str`, which returns Markdown."""

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("name", type=click.Choice(list(EXPERIMENTS)))
@click.option("--data", type=FOLDER, envvar="FLIGHTWATCH_DATA", required=True, show_envvar=True)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="build/experiments")
@click.option("--model", type=FOLDER, help="The bundle to judge, in place of the shipped one.")
@click.option("--quick", is_flag=True, help="Exercise every step in seconds. The figures mean nothing.")
@click.option("--threads", type=click.IntRange(min=1), default=1, show_default=True)
def main(name: str, data: Path, out: Path, model: Path | None, quick: bool, threads: int) -> None:
    """Run the experiment NAME. It resumes from what is under --out: delete that to start afresh."""
    torch.set_num_threads(threads)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    run = Run(data, out / (f"{name}-quick" if quick else name), quick, device, model)
    experiment = importlib.import_module(f"flightwatch_training.experiments.{EXPERIMENTS[name]}")
    try:
        run.out.mkdir(parents=True, exist_ok=True)
        report = experiment.report(run)
    except (FlightwatchError, OSError) as error:
        raise click.UsageError(str(error)) from error
    (run.out / "report.md").write_text(report + "\n")
    click.echo(report)


if __name__ == "__main__":
    main()
