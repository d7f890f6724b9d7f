"""One replay of a recording gives everything that training takes from it."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch.alerts.alert import Alert
from flightwatch.config import Config
from flightwatch.history import History
from flightwatch.inference.autoencoder import MIN_FILLED
from flightwatch.inference.bundle import Bundle, Manifest
from flightwatch.replay import replay_batches
from flightwatch.telemetry.samples import RECORD_TIME, Airframe, Batch, Sample
from flightwatch.telemetry.streams import STREAMS
from flightwatch.telemetry.tracks import GRID_RATE_HZ, WINDOW
from flightwatch_training.data.signals import SENSOR_STREAMS, Signal, sensor_signals
from flightwatch_training.data.stretches import Stretch, stretches_of

LONGEST_SIGNAL = 30_000
"""Samples of one sensor that are taken from one flight."""


@dataclass(frozen=True)
class Recorded:
    """One vehicle in one recording. Times are those that alerts use."""

    airframe: Airframe
    history: History
    alerts: list[Alert]
    stretches: list[Stretch]
    readings: dict[str, NDArray[np.float64]]
    """By sensor stream: a row for each sample, with its time and then its values."""
    healthy_until_s: float = math.inf

    @property
    def healthy_stretches(self) -> list[Stretch]:
        parts = (stretch.before(self.healthy_until_s) for stretch in self.stretches)
        return [part for part in parts if len(part) >= MIN_FILLED]

    @property
    def healthy_signals(self) -> list[Signal]:
        flown = (self._sensor_samples(stretch) for stretch in self.healthy_stretches)
        return [signal for samples in flown for signal in sensor_signals(samples).values()]

    def _sensor_samples(self, stretch: Stretch) -> Iterator[Sample]:
        for name, table in self.readings.items():
            during = (stretch.times_s[0] <= table[:, 0]) & (table[:, 0] <= stretch.times_s[-1])
            for time, *values in table[during][:LONGEST_SIGNAL].tolist():
                yield time, name, tuple(values)


def rules_only() -> Bundle:
    return Bundle(Manifest("rules", 0, [], GRID_RATE_HZ, WINDOW, [], {}, {}, {}), None, None)


def record(batches: Iterable[Batch], config: Config, bundle: Bundle) -> list[Recorded]:
    readings: dict[str, dict[str, array[float]]] = {}
    replays = replay_batches(_tap(batches, readings), bundle, config, keep_grid=True)
    flights = []
    for replay, sensors in zip(replays, readings.values(), strict=True):
        assert replay.history.grid is not None
        stretches, replay.history.grid = stretches_of(replay.history.grid), None
        tables = {
            name: np.frombuffer(flat).reshape(-1, 1 + len(STREAMS[name].channels))
            for name, flat in sensors.items()
        }
        flights.append(Recorded(replay.status.airframe, replay.history, replay.alerts, stretches, tables))
    return flights


def healthy_stretches(flights: Iterable[Recorded]) -> list[Stretch]:
    return [stretch for flight in flights for stretch in flight.healthy_stretches]


def healthy_signals(flights: Iterable[Recorded]) -> list[Signal]:
    return [signal for flight in flights for signal in flight.healthy_signals]


def _tap(batches: Iterable[Batch], readings: dict[str, dict[str, "array[float]"]]) -> Iterator[Batch]:
    """Pass the batches on, and keep each vehicle's sensor samples in `readings`."""
    offsets_s: dict[str, float] = defaultdict(float)
    for batch in batches:
        if not batch.samples:
            continue
        sensors = readings.setdefault(batch.vehicle, {name: array("d") for name in SENSOR_STREAMS})
        offset_s = offsets_s[batch.vehicle]
        for time, name, values in batch.samples:
            if name in sensors:
                sensors[name].extend((time + offset_s, *values))
            elif name == RECORD_TIME:
                offset_s = values[0] - time
        offsets_s[batch.vehicle] = offset_s
        yield batch
