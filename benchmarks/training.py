"""`flightwatch train`, through the command."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import FLIGHTWATCH, cpu_seconds
from benchmarks.rows import Row
from flightwatch.evaluation.labels import HEALTHY, read_labels
from tests.cli.custom_flights import signals, write_csv

TRAINING_LIMIT_S = 300


def rows(data: Path, quick: bool) -> Iterator[Row]:
    labels = read_labels(data / "sitl/labels.csv")
    copters = [label for label in labels if label.fault == HEALTHY and label.path.parent.name == "copter"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield _train(
            "half an hour of simulated copter flights", [label.path for label in copters[:11]], folder
        )
        tables = [write_csv(folder / f"{seed}.csv", signals(seed, 300, 128)) for seed in range(6)]
        yield _train("half an hour of 128 custom channels", tables, folder)


def _train(what: str, files: list[Path], folder: Path) -> Row:
    cpu_s = cpu_seconds(*FLIGHTWATCH, "train", *files, "--out", folder / "bundle")
    return Row(
        f"train, {what}", f"{cpu_s:.0f} s of CPU", "", f"{TRAINING_LIMIT_S} s", cpu_s < TRAINING_LIMIT_S
    )
