"""The domains, their split by recording, and the frozen test sets."""

import math
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from flightwatch.errors import FlightwatchError
from flightwatch.evaluation.labels import Label
from flightwatch_training.data.corpus import healthy_until_s, shared_labels
from flightwatch_training.experiments.flights import read_flight
from flightwatch_training.experiments.runner import Run
from flightwatch_training.train.wtdan.signals import Signal, sensor_signals
from flightwatch_training.train.wtdan.windows import Window, draw_windows, finished_fault

FOLDERS = {"alfa": "alfa/blind", "plane": "sitl/plane", "copter": "sitl/copter", "px4": "field/ulog"}
MAX_GROUPS = 24
TEST_WINDOWS = 2000

INERTIAL = tuple(f"{sensor}.{axis}" for sensor in ("accel", "gyro", "mag") for axis in "xyz")
EVERY_CHANNEL = (*INERTIAL, "baro", "airspeed")


@dataclass(frozen=True)
class Domain:
    fleet: str
    channels: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.fleet} {'+'.join(self.channels)}"

    def signals(self, run: Run, *, test: bool = False) -> list[Signal]:
        """Every third group of recordings is for testing alone, whatever the channel."""
        groups = _fleet(run.data, self.fleet, 3 if run.quick else MAX_GROUPS)
        flights = [
            flight for index, group in enumerate(groups) if (index % 3 == 1) == test for flight in group
        ]
        signals = [flight[channel] for flight in flights for channel in self.channels if channel in flight]
        if not signals:
            raise FlightwatchError(f"{run.data} has too few flights with {self}")
        return signals

    def test_set(self, run: Run) -> list[Window]:
        """Balanced, and the same for every method and seed."""
        rng = np.random.default_rng(zlib.crc32(str(self).encode()))
        signals = self.signals(run, test=True)
        return list(draw_windows(signals, 50 if run.quick else TEST_WINDOWS, finished_fault, rng))


@dataclass(frozen=True)
class Transfer:
    name: str
    source: Domain
    target: Domain

    @property
    def wide_source(self) -> Domain:
        """All that ALFA measures. Between sensors, every axis of the target's sensor is left out."""
        barred = {_sensor(name) for name in self.target.channels if self.target.fleet == self.source.fleet}
        return Domain("alfa", tuple(name for name in EVERY_CHANNEL if _sensor(name) not in barred))


def _sensor(channel: str) -> str:
    return channel.partition(".")[0]


def _between_sensors(fleet: str, pairs: str, prefix: str = "") -> list[Transfer]:
    sensors = {"A": "airspeed", "B": "accel.x", "C": "mag.y", "D": "gyro.z"}
    return [
        Transfer(f"{prefix}{a}→{b}", Domain(fleet, (sensors[a],)), Domain(fleet, (sensors[b],)))
        for a, b in map(list, pairs.split())
    ]


_PAPERS_AXES = ("accel.x", "mag.y", "gyro.z")
SENSOR_TRANSFERS = _between_sensors("alfa", "AB BC CD DA AC BD")
FURTHER_TRANSFERS = [
    *_between_sensors("plane", "AB DA AC", prefix="simulated "),
    Transfer("ALFA→copter", Domain("alfa", _PAPERS_AXES), Domain("copter", _PAPERS_AXES)),
    Transfer("ALFA→PX4", Domain("alfa", _PAPERS_AXES), Domain("px4", _PAPERS_AXES)),
]


@cache
def _fleet(data: Path, fleet: str, max_groups: int) -> list[list[dict[str, Signal]]]:
    """By group and flight, the signals by channel."""
    labels = [label for label in shared_labels(data) if label.path.is_relative_to(data / FOLDERS[fleet])]
    labels = [label for label in labels if _usable_until_s(label) > 0]
    groups = sorted({label.group for label in labels})[:max_groups]
    return [[_signals(label) for label in labels if label.group == group] for group in groups]


def _usable_until_s(label: Label) -> float:
    """Only two PX4 logs are labelled healthy, so those with no known fault count too."""
    return healthy_until_s(label) if label.is_faulty else math.inf


def _signals(label: Label) -> dict[str, Signal]:
    flight = read_flight(label, _usable_until_s(label))
    return sensor_signals(flight.samples[flight.airborne])
