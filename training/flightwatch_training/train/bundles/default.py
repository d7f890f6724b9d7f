"""Build the default bundle from labelled flights, and for each fold a bundle that never saw that fold."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from flightwatch.cli.progress import progress
from flightwatch.config import Config
from flightwatch.decision.rules import RULES
from flightwatch.decision.signatures import SIGNATURES
from flightwatch.errors import FlightwatchError
from flightwatch.evaluation.labels import Label
from flightwatch.inference.bundle import (
    AUTOENCODER_FILE,
    CLASSIFIER_FILE,
    Manifest,
    load_bundle,
    open_session,
)
from flightwatch.replay import replay
from flightwatch.telemetry.tracks import GRID_RATE_HZ, WINDOW
from flightwatch_training.data.corpus import FOLDS, fold_of, healthy_until_s, may_train, short_name
from flightwatch_training.data.flights import rules_only
from flightwatch_training.data.material import Take, families_of_fold, read_takes
from flightwatch_training.train.autoencoder.dataset import FlightDataset
from flightwatch_training.train.autoencoder.thresholds import fit_window_thresholds, healthy_evidence
from flightwatch_training.train.autoencoder.trainer import TRAINING_STEPS, train_autoencoder
from flightwatch_training.train.bundles.signature import input_signature
from flightwatch_training.train.bundles.storing import check_destination, store_bundle
from flightwatch_training.train.calibration import fit_thresholds, healthy_peaks

FOLDS_FILE = "left_out.json"
"""Beside the folds' bundles: the groups and the families of corruption that each never saw."""


def fold_folders(folds: Path) -> list[Path]:
    """By `fold_of`: where the bundle is that never saw a flight."""
    return [folds / str(fold) for fold in range(FOLDS)]


def build_bundles(
    labels: Sequence[Label],
    out: Path,
    folds: Path,
    classifier: bytes,
    seed: int = 0,
    effort: float = 1.0,
    read: Callable[[Label, int], list[Take]] = read_takes,
) -> None:
    """Trains the autoencoders and sets their thresholds. `refit_rules` then sets those of the rules.

    Each flight is scored by the fold's network that never saw it. The default bundle's thresholds come from
    all those scores, and a fold's from the scores of the other folds. `effort` scales the training steps.
    """
    folders = [*fold_folders(folds), out]
    for folder in folders:
        check_destination(folder)
    labels = [label for label in labels if may_train(label)]
    if len({fold_of(label) for label in labels}) < FOLDS:
        raise FlightwatchError(f"too few groups of flights: each of the {FOLDS} folds needs one")
    flights = []
    with progress("Replaying flights") as report:
        for done, label in enumerate(labels, 1):
            if takes := read(label, seed):
                flights.append((label, takes))
            report(done / len(labels))
    with progress("Cutting windows") as report:
        dataset = FlightDataset(flights, seed, report)

    networks: list[bytes] = []
    left_outs = [*range(FOLDS), None]
    for number, left_out in enumerate(left_outs, 1):
        with progress(f"Training autoencoder {number} of {len(left_outs)}") as report:
            steps = max(1, round(effort * TRAINING_STEPS))
            start = networks[-1] if left_out is None else None
            networks.append(train_autoencoder(dataset.pools(left_out), seed, steps, report, start=start))
    sessions = [open_session(network) for network in networks[:FOLDS]]
    peaks = [(label, healthy_evidence(sessions[fold_of(label)], label, takes)) for label, takes in flights]
    signature = input_signature()
    for folder, network, left_out in zip(folders, networks, left_outs, strict=True):
        seen = [(label, each) for label, each in peaks if fold_of(label) != left_out]
        name = "default" if left_out is None else f"fold{left_out}"
        files = sorted(short_name(label) for label, _ in seen)
        thresholds = fit_window_thresholds(each for _, each in seen)
        manifest = Manifest(name, seed, files, GRID_RATE_HZ, WINDOW, [], {}, thresholds, {}, {}, signature)
        store_bundle(folder, manifest, network, classifier)
    unseen = [
        {
            "families": families_of_fold(fold),
            "groups": sorted({label.group for label in labels if fold_of(label) == fold}),
        }
        for fold in range(FOLDS)
    ]
    (folds / FOLDS_FILE).write_text(json.dumps(unseen, indent=1) + "\n")


def refit_rules(labels: Sequence[Label], out: Path, folds: Path) -> None:
    """Rewrites the rules' thresholds in the default bundle, and in those of the folds that are there."""
    labels = [label for label in labels if may_train(label)]
    flights = []
    with progress("Fitting the rules") as report:
        for done, label in enumerate(labels, 1):
            until_s = healthy_until_s(label)
            doubted = label.ignored + (label.subsystems if label.by_s is not None else ())
            ignored = [rule.name for rule in RULES if SIGNATURES[rule.fault].subsystem in doubted]
            for result in replay(label.path, rules_only(), Config()):
                healthy_s = sum(max(0.0, min(end, until_s) - start) for start, end in result.history.flights)
                flights.append((fold_of(label), healthy_peaks(result.history, until_s, ignored), healthy_s))
            report(done / len(labels))
    for left_out, folder in [*enumerate(fold_folders(folds)), (None, out)]:
        if left_out is None or folder.exists():
            seen = [(peaks, healthy_s) for fold, peaks, healthy_s in flights if fold != left_out]
            set_rule_thresholds(
                folder, fit_thresholds([peaks for peaks, _ in seen], sum(each for _, each in seen))
            )


def set_rule_thresholds(folder: Path, thresholds: dict[str, float]) -> None:
    manifest = load_bundle(folder).manifest
    manifest = replace(manifest, name=manifest.name.partition("-")[0], thresholds=thresholds, sha256={})
    store_bundle(
        folder, manifest, *((folder / name).read_bytes() for name in (AUTOENCODER_FILE, CLASSIFIER_FILE))
    )
