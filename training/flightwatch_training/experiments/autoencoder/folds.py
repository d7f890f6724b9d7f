"""The flights, dealt into folds by group, and the autoencoder that each fold trains."""

import base64
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from flightwatch.evaluation.labels import Label
from flightwatch.inference.wavelets import LEVELS
from flightwatch_training.data.corpus import deal_folds, may_train, shared_labels, split_for_thresholds
from flightwatch_training.data.flights import healthy_stretches
from flightwatch_training.data.material import REHEARSALS, Material, flights_of, lessons_of, read_material
from flightwatch_training.experiments.runner import Run
from flightwatch_training.train.autoencoder.lessons import Lesson, Origin
from flightwatch_training.train.autoencoder.stretches import Stretch
from flightwatch_training.train.autoencoder.trainer import TRAINING_STEPS, Trained, train_autoencoder

FOLDS = 3
SEED = 0
QUICK_STEPS = 5
QUICK_FLIGHTS = ("copter/flight_005", "copter/flight_024", "copter/flight_027", "copter/flight_030")


@dataclass(frozen=True)
class Variant:
    name: str
    steps: int = TRAINING_STEPS
    levels: int = LEVELS
    denoising: bool = True
    origins: tuple[Origin, ...] = ("healthy", "rehearsed", "labelled")


SHIPPED = Variant("as shipped")


class Library:
    """Reads each flight once, and only if a result that needs it is not yet kept."""

    def __init__(self, run: Run) -> None:
        self._rehearsals = 1 if run.quick else REHEARSALS
        self._materials: dict[Path, Material] = {}

    def read(self, label: Label) -> Material:
        if label.path not in self._materials:
            self._materials[label.path] = read_material(label, self._rehearsals)
        return self._materials[label.path]

    def stretches(self, label: Label) -> list[Stretch]:
        return [stretch for flight in self.read(label).flights for stretch in flight.stretches]


@dataclass(frozen=True)
class Fold:
    number: int
    run: Run
    library: Library
    fitted: list[Label]
    calibrating: list[Label]
    tested: list[Label]

    @cached_property
    def lessons(self) -> list[Lesson]:
        return lessons_of(map(self.library.read, self.fitted))

    @cached_property
    def calibration(self) -> list[Stretch]:
        return healthy_stretches(flights_of(map(self.library.read, self.calibrating)))

    def trained(self, variant: Variant = SHIPPED) -> Trained:
        def train() -> dict[str, Any]:
            trained = train_autoencoder(
                [lesson for lesson in self.lessons if lesson.origin in variant.origins],
                self.calibration,
                SEED,
                QUICK_STEPS if self.run.quick else variant.steps,
                levels=variant.levels,
                denoising=variant.denoising,
                device=self.run.device,
            )
            return asdict(trained) | {"onnx": base64.b64encode(trained.onnx).decode()}

        kept = self.run.cached(f"network {variant.name} {self.number}", train)
        return Trained(base64.b64decode(kept.pop("onnx")), **kept)


def deal(run: Run) -> list[Fold]:
    """Over alfa/blind and sitl, whose onsets are exact. The quick run has one small fold."""
    labels = [label for label in shared_labels(run.data) if "licence" not in label.columns]
    library = Library(run)
    if run.quick:
        fitted, calibrating, *tested = (label for label in labels if label.group in QUICK_FLIGHTS)
        return [Fold(0, run, library, [fitted], [calibrating], tested)]
    folds = []
    for number, tested in enumerate(deal_folds(labels, FOLDS, SEED)):
        others = [label for label in labels if label not in tested and may_train(label)]
        folds.append(Fold(number, run, library, *split_for_thresholds(others, SEED), tested))
    return folds
