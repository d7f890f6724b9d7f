"""The domains, their split by recording, and the frozen test sets."""

import math
import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np

from flightwatch.errors import FlightwatchError
from flightwatch.evaluation.labels import Label
from flightwatch_training.data.airborne import read_flight
from flightwatch_training.data.corpus import healthy_until_s, shared_labels
from flightwatch_training.data.signals import Signal, sensor_signals
from flightwatch_training.experiments.runner import Run
from flightwatch_training.train.wtdan.windows import Window, draw_windows, finished_fault

FOLDERS = {"alfa": "alfa/blind", "simulated": "sitl", "px4": "field/ulog"}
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
        groups = _fleet(run, self.fleet)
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


_SENSORS = {"A": "airspeed", "B": "accel.x", "C": "mag.y", "D": "gyro.z"}
_PAPERS_AXES = ("accel.x", "mag.y", "gyro.z")
SENSOR_TRANSFERS = [
    Transfer(f"{a}→{b}", Domain("alfa", (_SENSORS[a],)), Domain("alfa", (_SENSORS[b],)))
    for a, b in map(list, ("AB", "BC", "CD", "DA", "AC", "BD"))
]
SIMULATED_TO_REAL = [
    Transfer(f"simulated→{name}", Domain("simulated", _PAPERS_AXES), Domain(name.lower(), _PAPERS_AXES))
    for name in ("ALFA", "PX4")
]


@cache
def _fleet(run: Run, fleet: str) -> list[list[dict[str, Signal]]]:
    """By group and flight, the signals by channel."""
    folder = run.data / FOLDERS[fleet]
    labels = [label for label in shared_labels(run.data) if label.path.is_relative_to(folder)]
    labels = [label for label in labels if _usable_until_s(label) > 0]
    groups = sorted({label.group for label in labels})
    if fleet == "simulated":  # copters and planes in turn
        groups.sort(key=lambda group: group.rpartition("/")[2])
    return [
        [_signals(run, label) for label in labels if label.group == group]
        for group in groups[: 3 if run.quick else MAX_GROUPS]
    ]


def _usable_until_s(label: Label) -> float:
    """Only two PX4 logs are labelled healthy, so those with no known fault count too."""
    return healthy_until_s(label) if label.is_faulty else math.inf


def _signals(run: Run, label: Label) -> dict[str, Signal]:
    def read() -> dict[str, list[float]]:
        flight = read_flight(label, _usable_until_s(label))
        signals = sensor_signals(flight.samples[flight.airborne])
        return {channel: signal.tolist() for channel, signal in signals.items()}

    kept = run.cached(str(label.path.relative_to(run.data)), read)
    return {channel: np.array(signal) for channel, signal in kept.items()}
