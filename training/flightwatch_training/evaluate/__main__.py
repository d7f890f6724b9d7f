"""Retrain by group, and report what `flightwatch evaluate` does for each set of flights."""

import json
from collections.abc import Sequence
from pathlib import Path

import click
import torch

from flightwatch.cli.progress import progress
from flightwatch.config import Config
from flightwatch.errors import FlightwatchError
from flightwatch.evaluation.labels import Label
from flightwatch.evaluation.report import Scored, build_report, report_text, score_replays
from flightwatch.replay import replay_batches
from flightwatch.sources.recordings import read_recording
from flightwatch_training.data.corpus import shared_labels
from flightwatch_training.evaluate.folds import Fold, train_folds
from flightwatch_training.evaluate.thinning import thin

THINNINGS = {"10 Hz": (10.0, 0.0), "4 Hz": (4.0, 0.0), "4 Hz from 40 s on": (4.0, 40.0)}


@click.command()
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    envvar="FLIGHTWATCH_DATA",
    required=True,
    show_envvar=True,
)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="build/validation")
@click.option("--folds", "count", type=click.IntRange(min=2), default=3, show_default=True)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True)
@click.option("--effort", type=click.FloatRange(0, 100), default=1.0, help="Scales the training steps.")
@click.option("--compare", is_flag=True, help="Add the ablations, PCA and Half-Space Trees.")
@click.option("--thin", "thins", is_flag=True, help="Add the simulated flights at lower rates.")
def main(data: Path, out: Path, count: int, seed: int, effort: float, compare: bool, thins: bool) -> None:
    """Cross-validate by group. Writes report.json under --out, and the folds' bundles, which it reuses."""
    torch.set_num_threads(1)

    def set_of(label: Label) -> str:
        return label.path.relative_to(data).parts[0]

    try:
        out.mkdir(parents=True, exist_ok=True)
        labels = shared_labels(data)
        folds = train_folds(labels, count, seed, effort, out)
        sets = {name: [label for label in labels if set_of(label) == name] for name in map(set_of, labels)}
        scored = {name: _test(folds, own) for name, own in sets.items()}
        if thins:
            scored |= {f"sitl at {name}": _test(folds, sets["sitl"], how) for name, how in THINNINGS.items()}
        reports = {name: build_report(own) for name, own in scored.items()}
        (out / "report.json").write_text(json.dumps(reports, indent=1) + "\n")
        for name, report in reports.items():
            click.echo(f"## {name}\n\n{report_text(report)}\n")
        if compare:
            from flightwatch_training.evaluate import comparison

            others = comparison.compare(folds, data)
            for name, own in sets.items():
                table = {"flightwatch": [each.score for each in scored[name]]}
                table |= {
                    other: [each for each in all_sets if each.label in own]
                    for other, all_sets in others.items()
                }
                click.echo(f"## {name}, compared\n\n{comparison.comparison_table(table)}\n")
    except (FlightwatchError, OSError) as error:
        raise click.UsageError(str(error)) from error


def _test(
    folds: Sequence[Fold], labels: Sequence[Label], thinning: tuple[float, float] | None = None
) -> list[Scored]:
    scored = []
    with progress("Replaying") as show:
        for done, label in enumerate(labels, 1):
            bundle = next(fold.bundle for fold in folds if label in fold.tested)
            batches = read_recording(label.path, Config())
            replays = replay_batches(thin(batches, *thinning) if thinning else batches, bundle, Config())
            scored.append(score_replays(label, replays))
            show(done / len(labels))
    return scored


if __name__ == "__main__":
    main()
