"""One bundle for each fold, trained on the other folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from flightwatch.evaluation.labels import Label
from flightwatch.inference.bundle import MANIFEST_FILE, Bundle, load_bundle
from flightwatch_training.data.corpus import deal_folds
from flightwatch_training.data.material import REHEARSALS, Material, read_material
from flightwatch_training.train.bundles.default import build_bundle


@dataclass(frozen=True)
class Fold:
    bundle: Bundle
    trained: list[Label]
    """Every flight of the other folds, whether or not its licence let it train the bundle."""
    tested: list[Label]


def train_folds(labels: Sequence[Label], count: int, seed: int, effort: float, out: Path) -> list[Fold]:
    """A bundle that is already under `out` is used again."""
    by_path = {label.path: label for label in labels}

    @cache
    def read(path: Path) -> Material:
        return read_material(by_path[path], round(min(1, effort) * REHEARSALS))

    folds = []
    for number, tested in enumerate(deal_folds(labels, count, seed), 1):
        trained = [label for label in labels if label not in tested]
        folder = out / f"fold-{number}-of-{count}-seed-{seed}-effort-{effort:g}"
        if not (folder / MANIFEST_FILE).exists():
            build_bundle(trained, folder, seed, effort, read=lambda label: read(label.path))
        folds.append(Fold(load_bundle(folder), trained, tested))
    return folds
