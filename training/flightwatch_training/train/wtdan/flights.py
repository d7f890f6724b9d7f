"""The flights that the shipped classifier learns from, as healthy signals."""

from pathlib import Path

from flightwatch.evaluation.labels import HEALTHY, Label, read_labels
from flightwatch_training.data.airborne import read_flight
from flightwatch_training.data.corpus import healthy_until_s
from flightwatch_training.data.signals import Signal, sensor_signals

SIMULATED_SETS = ("sitl", "hard", "px4")
LICENCES = frozenset({"MIT", "BSD-2-Clause", "BSD-3-Clause", "Apache-2.0"})


def classifier_labels(data: Path) -> list[Label]:
    """ALFA, and the healthy flights that are simulated or freely licensed.

    No part of a simulated flight with a fault is among them, since those test the classifier.
    """
    simulated = [label for name in SIMULATED_SETS for label in read_labels(data / name / "labels.csv")]
    field = [
        label for label in read_labels(data / "field/labels.csv") if label.columns["licence"] in LICENCES
    ]
    alfa = read_labels(data / "alfa/blind/labels.csv")
    return [*alfa, *(label for label in simulated + field if label.fault == HEALTHY)]


def flight_signals(label: Label) -> dict[str, Signal]:
    """By channel, the longest healthy stretch in the air."""
    flight = read_flight(label, healthy_until_s(label))
    return sensor_signals(flight.samples[flight.airborne])


def training_signals(data: Path) -> list[Signal]:
    return [signal for label in classifier_labels(data) for signal in flight_signals(label).values()]
