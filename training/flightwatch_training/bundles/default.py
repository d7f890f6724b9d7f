"""Build the default bundle from labelled flights."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from flightwatch.cli.progress import progress
from flightwatch.errors import FlightwatchError
from flightwatch.evaluation.labels import Label
from flightwatch_training.autoencoder.trainer import TRAINING_STEPS as AUTOENCODER_STEPS
from flightwatch_training.autoencoder.trainer import train_autoencoder
from flightwatch_training.bundles.storing import check_destination, store_bundle
from flightwatch_training.calibration import calibrate_checks
from flightwatch_training.corpus import deal_folds, may_train, short_name
from flightwatch_training.flights import (
    Recorded,
    healthy_histories,
    healthy_signals,
    healthy_stretches,
    record_labelled,
)
from flightwatch_training.wtdan.trainer import TRAINING_STEPS as CLASSIFIER_STEPS
from flightwatch_training.wtdan.trainer import train_classifier

THRESHOLD_FOLDS = 5
"""One in this many groups is left out of the autoencoder's training, to set its thresholds."""


def build_bundle(
    labels: Sequence[Label],
    folder: Path,
    seed: int = 0,
    effort: float = 1.0,
    *,
    read: Callable[[Label], list[Recorded]] = record_labelled,
    classifier: bytes | None = None,
) -> str:
    """Train on those of `labels` that may train, and return the bundle's name.

    `effort` scales the number of training steps. Whoever builds several bundles can pass a `read` that
    remembers, and a `classifier` that is already trained.
    """
    check_destination(folder)
    labels = [label for label in labels if may_train(label)]
    flights = {}
    with progress("Reading flights") as report:
        for done, label in enumerate(labels, 1):
            flights[label.path] = read(label)
            report(done / len(labels))
    labels = [label for label in labels if healthy_stretches(flights[label.path])]
    if len({label.group for label in labels}) < 2:
        raise FlightwatchError("training needs healthy flights from two groups or more")

    first, *others = (
        [flight for label in fold for flight in flights[label.path]]
        for fold in deal_folds(labels, THRESHOLD_FOLDS, seed)
    )
    fitted = [flight for fold in others for flight in fold]
    with progress("Training the autoencoder") as report:
        steps = max(1, round(effort * AUTOENCODER_STEPS))
        trained = train_autoencoder(
            healthy_stretches(fitted), healthy_stretches(first), seed, steps, progress=report
        )
    if classifier is None:
        with progress("Training WTDAN") as report:
            steps = max(1, round(effort * CLASSIFIER_STEPS))
            classifier = train_classifier(healthy_signals(first + fitted), seed, steps, report)
    manifest = replace(
        trained.manifest("default", seed, sorted(map(short_name, labels))),
        thresholds=calibrate_checks(healthy_histories(first + fitted)),
    )
    return store_bundle(folder, manifest, trained.onnx, classifier)
