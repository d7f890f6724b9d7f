"""Build the default bundle from labelled flights."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from flightwatch.cli.progress import progress
from flightwatch.errors import FlightwatchError
from flightwatch.evaluation.labels import Label
from flightwatch_training.data.corpus import may_train, short_name, split_for_thresholds
from flightwatch_training.data.flights import (
    healthy_histories,
    healthy_signals,
    healthy_stretches,
)
from flightwatch_training.data.material import REHEARSALS, Material, flights_of, lessons_of, read_material
from flightwatch_training.train.autoencoder.trainer import TRAINING_STEPS as AUTOENCODER_STEPS
from flightwatch_training.train.autoencoder.trainer import train_autoencoder
from flightwatch_training.train.bundles.storing import check_destination, store_bundle
from flightwatch_training.train.calibration import calibrate_checks
from flightwatch_training.train.wtdan.trainer import TRAINING_STEPS as CLASSIFIER_STEPS
from flightwatch_training.train.wtdan.trainer import train_classifier


def build_bundle(
    labels: Sequence[Label],
    folder: Path,
    seed: int = 0,
    effort: float = 1.0,
    *,
    read: Callable[[Label], Material] | None = None,
    classifier: bytes | None = None,
) -> str:
    """Train on those of `labels` that may train, and return the bundle's name.

    `effort` scales the number of training steps. Whoever builds several bundles can pass a `read` that
    remembers, and a `classifier` that is already trained.
    """
    check_destination(folder)
    labels = [label for label in labels if may_train(label)]
    read = read or partial(read_material, rehearsals=round(min(1, effort) * REHEARSALS))
    materials = {}
    with progress("Reading flights") as report:
        for done, label in enumerate(labels, 1):
            materials[label.path] = read(label)
            report(done / len(labels))
    labels = [label for label in labels if healthy_stretches(materials[label.path].flights)]
    if len({label.group for label in labels}) < 2:
        raise FlightwatchError("training needs healthy flights from two groups or more")

    fitted, left_out = (
        [materials[label.path] for label in part] for part in split_for_thresholds(labels, seed)
    )
    flights = flights_of(fitted + left_out)
    with progress("Training the autoencoder") as report:
        steps = max(1, round(effort * AUTOENCODER_STEPS))
        trained = train_autoencoder(
            lessons_of(fitted), healthy_stretches(flights_of(left_out)), seed, steps, progress=report
        )
    if classifier is None:
        with progress("Training WTDAN") as report:
            steps = max(1, round(effort * CLASSIFIER_STEPS))
            classifier = train_classifier(healthy_signals(flights), seed, steps, report)
    manifest = replace(
        trained.manifest("default", seed, sorted(map(short_name, labels))),
        thresholds=calibrate_checks(healthy_histories(flights)),
    )
    return store_bundle(folder, manifest, trained.onnx, classifier)
