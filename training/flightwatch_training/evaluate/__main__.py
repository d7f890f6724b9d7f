"""Print the detection figures."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from flightwatch.cli.progress import progress
from flightwatch.errors import FlightwatchError
from flightwatch.evaluation.labels import UNKNOWN, read_labels
from flightwatch_training.data.corpus import SETS, fold_of
from flightwatch_training.evaluate.table import FRESH, mistakes, remarks, table
from flightwatch_training.evaluate.trials import SETTINGS, run_trial

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.option("--data", type=FOLDER, envvar="FLIGHTWATCH_DATA", required=True, show_envvar=True)
@click.option(
    "--folds",
    type=FOLDER,
    help="The folds' bundles, from `make bundle`. Without them the shipped one judges.",
)
@click.option(
    "--set", "sets", multiple=True, type=click.Choice([*SETS, FRESH]), help="By default, all that are there."
)
@click.option("--settings", is_flag=True, help="Also try other sensitivities, and each witness muted.")
@click.option("--jobs", type=click.IntRange(1), default=1, show_default=True)
def main(data: Path, folds: Path | None, sets: tuple[str, ...], settings: bool, jobs: int) -> None:
    """Score the flights under --data. The shipped bundle judges those in its folder `fresh`."""
    names = sets or [name for name in (*SETS, FRESH) if (data / name).is_dir()]
    try:
        with ProcessPoolExecutor(jobs) as pool, progress("Replaying flights") as report:
            futures = [
                pool.submit(
                    run_trial,
                    name,
                    label,
                    None if folds is None or name == FRESH else folds / str(fold_of(label)),
                    list(SETTINGS) if settings and name != FRESH else [],
                )
                for name in names
                for label in read_labels(data / name / "labels.csv")
                if label.fault != UNKNOWN
            ]
            trials = []
            for future in futures:
                trials.append(future.result())
                report(len(trials) / len(futures))
    except FlightwatchError as error:
        raise click.UsageError(str(error)) from error
    if folds is None:
        click.echo("Judged by the shipped bundle, which was fitted on all but the fresh flights.\n")
    for lines in (table(trials), remarks(trials), mistakes(trials)):
        click.echo("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
