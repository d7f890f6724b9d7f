"""Which labelled flights may train a shipped model, and which parts of them are healthy."""

import math
import random
import zlib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from flightwatch.evaluation.labels import HEALTHY, Label, read_labels

SETS = ("alfa/blind", "sitl", "hard", "px4", "field", "long")
GENERATED = "generated"
"""Beside them, if it is there: flights made by `flightwatch_training.data.sitl`."""
FOLDS = 3
DEMO_GROUP = "copter/flight_061"

LABEL_LAG_S = 1.0
"""A fault may start a little before its label says."""
PRECURSOR_S = 10.0
"""A crash or a hard landing shows for this long before its onset."""


def shared_labels(data: Path) -> list[Label]:
    """Every labelled flight under the folder of flights, whether it may train or not."""
    return [label for name in SETS for label in read_labels(data / name / "labels.csv")]


def training_labels(data: Path) -> list[Label]:
    generated = data / GENERATED / "labels.csv"
    labels = shared_labels(data) + (read_labels(generated) if generated.exists() else [])
    return [label for label in labels if may_train(label)]


def may_train(label: Label) -> bool:
    return label.group != DEMO_GROUP and healthy_until_s(label) > 0


def is_simulated(label: Label) -> bool:
    return "magnitude" in label.columns


def fold_of(label: Label) -> int:
    """It depends on the group's name alone, so adding flights moves no group."""
    return zlib.crc32(label.group.encode()) % FOLDS


def healthy_until_s(label: Label) -> float:
    """The flight is known to be healthy from its start to this time, on the scale that alerts use."""
    if label.fault == HEALTHY:
        return math.inf
    if not label.is_faulty or label.onset_s is None:
        return 0.0
    return max(0.0, label.onset_s - (LABEL_LAG_S if label.by_s is None else PRECURSOR_S))


def short_name(label: Label) -> str:
    """The file and its folder, with nothing of the machine that it lies on."""
    return f"{label.path.parent.name}/{label.path.name}"


def deal_folds(labels: Sequence[Label], count: int, seed: int) -> list[list[Label]]:
    """Whole groups are dealt out in turn, one folder after another, so each fold has every kind of flight."""
    groups: dict[str, list[Label]] = defaultdict(list)
    for label in labels:
        groups[label.group].append(label)
    order = sorted(groups)
    random.Random(seed).shuffle(order)
    order.sort(key=lambda group: (groups[group][0].path.parent, groups[group][0].is_faulty))
    return [[label for group in order[fold::count] for label in groups[group]] for fold in range(count)]
