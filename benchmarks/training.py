"""One score of the autoencoder, and `flightwatch train` through the command."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.processes import FLIGHTWATCH, cpu_seconds
from benchmarks.rows import Row
from flightwatch.config import Config
from flightwatch.evaluation.labels import HEALTHY, read_labels
from flightwatch.inference.autoencoder import WindowScorer
from flightwatch.inference.bundle import load_bundle
from flightwatch.sources.recordings import read_recording
from flightwatch_models import DEMO_FLIGHT
from flightwatch_training.data.flights import record
from tests.cli.custom_flights import signals, write_csv

TRAINING_LIMIT_S = 300


def rows(data: Path, quick: bool) -> Iterator[Row]:
    yield _score()
    if quick:
        return
    labels = read_labels(data / "sitl/labels.csv")
    copters = [label for label in labels if label.fault == HEALTHY and label.path.parent.name == "copter"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield _train(
            "half an hour of simulated copter flights", [label.path for label in copters[:11]], folder
        )
        tables = [write_csv(folder / f"{seed}.csv", signals(seed, 300, 128)) for seed in range(6)]
        yield _train("half an hour of 128 custom channels", tables, folder)


def _score() -> Row:
    (flight,) = record(read_recording(DEMO_FLIGHT, Config()), Config(), {})
    stretch, scorer = flight.stretches[0], WindowScorer(load_bundle())
    windows = [stretch.window(end) for end in stretch.scored_ends] * 10
    start = time.process_time()
    for window in windows:
        scorer.score(*window)
    each_us = 1e6 * (time.process_time() - start) / len(windows)
    what = f"autoencoder, one score of {len(stretch.channels)} channels"
    return Row(what, f"{each_us:.0f} us", "", "", None)


def _train(what: str, files: list[Path], folder: Path) -> Row:
    cpu_s = cpu_seconds(*FLIGHTWATCH, "train", *files, "--out", folder / "bundle")
    return Row(
        f"train, {what}", f"{cpu_s:.0f} s of CPU", "", f"{TRAINING_LIMIT_S} s", cpu_s < TRAINING_LIMIT_S
    )
