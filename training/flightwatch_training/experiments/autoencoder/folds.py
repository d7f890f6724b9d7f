"""The flights, and for each the bundle that never saw its group."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import onnxruntime

from flightwatch.evaluation.labels import UNKNOWN, Label
from flightwatch.inference.bundle import Bundle, load_bundle
from flightwatch.inference.patches import Floats
from flightwatch_training.data.corpus import FOLDS, fold_of, shared_labels
from flightwatch_training.data.material import Take, read_takes
from flightwatch_training.data.stretches import Stretch
from flightwatch_training.experiments.runner import Run
from flightwatch_training.train.autoencoder.trainer import score_stretch
from flightwatch_training.train.bundles.default import fold_folders

SEED = 0
DEFAULT_FOLDS = Path("build/folds")


@dataclass
class Folds:
    run: Run
    _takes: dict[Path, list[Take]] = field(default_factory=dict)
    _scores: dict[Path, list[tuple[Stretch, Floats]]] = field(default_factory=dict)

    @cached_property
    def bundles(self) -> list[Bundle]:
        """Those that `make bundle` leaves, or those under `--model`."""
        return [load_bundle(folder) for folder in fold_folders(self.run.bundle or DEFAULT_FOLDS)]

    def labels(self, *sets: str) -> list[Label]:
        labels = [label for label in shared_labels(self.run.data) if label.fault != UNKNOWN]
        labels = [label for label in labels if not sets or self.set_of(label) in sets]
        if not self.run.quick:
            return labels
        short = sorted(labels, key=lambda label: abs((label.airborne_s or 0) - 70))
        kinds = [(fold, is_faulty) for fold in range(FOLDS) for is_faulty in (True, False)]
        by_kind = {(fold_of(label), label.onset_s is not None): label for label in reversed(short)}
        return [by_kind[kind] for kind in kinds if kind in by_kind]

    def set_of(self, label: Label) -> str:
        return label.path.relative_to(self.run.data).parts[0]

    def bundle(self, label: Label) -> Bundle:
        return self.bundles[fold_of(label)]

    def session(self, label: Label) -> onnxruntime.InferenceSession:
        session = self.bundle(label).autoencoder
        assert session is not None
        return session

    def takes(self, label: Label) -> list[Take]:
        if label.path not in self._takes:
            self._takes[label.path] = read_takes(label, SEED)
        return self._takes[label.path]

    def stretches(self, label: Label) -> list[Stretch]:
        """As recorded."""
        return [take.stretch for take in self.takes(label) if not take.is_degraded]

    def scores(self, label: Label) -> list[tuple[Stretch, Floats]]:
        if label.path not in self._scores:
            session = self.session(label)
            self._scores[label.path] = [
                (each, score_stretch(session, each)) for each in self.stretches(label)
            ]
        return self._scores[label.path]
