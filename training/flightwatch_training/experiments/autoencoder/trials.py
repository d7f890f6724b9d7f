"""Healthy flights with one or two faults injected into the sensors' own samples, replayed to the grid."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from flightwatch.config import Config
from flightwatch.evaluation.labels import Label
from flightwatch.telemetry.samples import Batch
from flightwatch.telemetry.streams import STREAMS
from flightwatch_training.data.airborne import read_flight
from flightwatch_training.data.corpus import healthy_until_s, short_name
from flightwatch_training.data.flights import record
from flightwatch_training.data.injection import (
    FAULT_KINDS,
    Fault,
    FaultKind,
    channel_signal,
    draw_length,
    draw_size,
    inject_samples,
    unit_of,
)
from flightwatch_training.train.autoencoder.stretches import Stretch
from flightwatch_training.train.wtdan.signals import SENSOR_STREAMS, is_usable

JUDGED_S = (40.0, 60.0)
"""After take-off: when the window ends. Each fault runs until then."""
AFTER_SPIKE_S = 0.5
SENSORS = [channel for name in SENSOR_STREAMS for channel in STREAMS[name].channels]


@dataclass(frozen=True)
class Injected:
    channel: str
    kind: FaultKind
    size: float
    age_s: float


@dataclass(frozen=True)
class Trial:
    faults: list[Injected]
    stretch: Stretch
    """It ends with the window that is judged."""


def draw_trials(label: Label) -> Iterator[Trial]:
    """One for each kind of fault, and one with two faults of any kinds. They are the same on every run."""
    rng = np.random.default_rng(zlib.crc32(short_name(label).encode()))
    flight = read_flight(label, healthy_until_s(label))
    take_off_s = flight.samples[flight.airborne.start][0]
    stamps = np.maximum.accumulate([sample[0] for sample in flight.samples[: flight.airborne.stop]])
    latest_s = min(stamps[-1], take_off_s + JUDGED_S[1])
    if latest_s < take_off_s + JUDGED_S[0]:
        return
    early = flight.samples[: np.searchsorted(stamps, latest_s)]
    signals = {channel: channel_signal(early, channel) for channel in SENSORS}
    flown = {channel: values[times >= take_off_s] for channel, (times, values) in signals.items()}
    usable = [channel for channel, values in flown.items() if is_usable(values)]
    pair = [FAULT_KINDS[pick] for pick in rng.integers(len(FAULT_KINDS), size=2)]
    for kinds in [*([kind] for kind in FAULT_KINDS), pair]:
        end_s = rng.uniform(take_off_s + JUDGED_S[0], latest_s)
        samples, faults = early[: np.searchsorted(stamps, end_s)], []
        for kind, channel in zip(kinds, rng.permutation(usable).tolist(), strict=False):
            times = signals[channel][0]
            length = draw_length(kind, rng, len(flown[channel]) / (latest_s - take_off_s))
            start = int(np.searchsorted(times, end_s - AFTER_SPIKE_S * (kind == "instant"))) - length
            fault = Fault(kind, start, length, draw_size(kind, rng))
            samples = inject_samples(samples, channel, fault, unit_of(flown[channel]))
            faults.append(Injected(channel, kind, fault.size, float(end_s - times[start])))
        (replayed,) = record([Batch(flight.vehicle, samples)], Config(), {})
        if faults and replayed.stretches:
            yield Trial(faults, replayed.stretches[-1])
