"""The four sensor faults, injected into a healthy signal.

Sizes are in units: one unit is the standard deviation of the channel's healthy sample-to-sample differences.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from flightwatch.telemetry.samples import Sample
from flightwatch.telemetry.streams import CHANNELS

FaultKind = Literal["constant", "drift", "instant", "bias"]
FAULT_KINDS: tuple[FaultKind, ...] = get_args(FaultKind)

SIZES = (4.0, 40.0)
NOMINAL_RATE_HZ = 10.0
LENGTHS: dict[FaultKind, tuple[int, int]] = {
    "constant": (10, 50),
    "drift": (100, 200),
    "instant": (1, 1),
    "bias": (30, 100),
}
"""In samples at the nominal rate."""


@dataclass(frozen=True)
class Fault:
    """
    constant: the reading sticks at its value at `start`, plus `size`.
    drift: an offset that grows evenly to `size`.
    instant, bias: an offset of `size` on a signal that still moves.

    The reading is healthy again after `length` samples, which may lie past the signal's end.
    """

    kind: FaultKind
    start: int
    length: int
    size: float


def unit_of(healthy: NDArray[np.floating]) -> float:
    return float(np.std(np.diff(healthy)))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def draw_size(kind: FaultKind, rng: np.random.Generator, sizes: tuple[float, float] = SIZES) -> float:
    """Log-uniform, of either sign. Half of the stuck readings freeze where they are, with no jump."""
    if kind == "constant" and rng.random() < 0.5:
        return 0.0
    return math.copysign(log_uniform(rng, *sizes), rng.random() - 0.5)


def draw_length(kind: FaultKind, rng: np.random.Generator, rate_hz: float = NOMINAL_RATE_HZ) -> int:
    """As many seconds at any rate, but a spike is always one sample."""
    if kind == "instant":
        return 1
    shortest, longest = LENGTHS[kind]
    return max(2, round(int(rng.integers(shortest, longest + 1)) * rate_hz / NOMINAL_RATE_HZ))


def draw_fault(
    kind: FaultKind,
    samples: int,
    rng: np.random.Generator,
    *,
    rate_hz: float = NOMINAL_RATE_HZ,
    sizes: tuple[float, float] = SIZES,
    margin: int = 5,
) -> Fault:
    """A fault that starts and ends `margin` or more inside a signal of that many samples, cut to fit."""
    length = min(draw_length(kind, rng, rate_hz), samples - 2 * margin)
    if length < 1:
        raise ValueError(f"{samples} samples leave no room for a fault")
    start = int(rng.integers(margin, samples - margin - length + 1))
    return Fault(kind, start, length, draw_size(kind, rng, sizes))


def inject(signal: NDArray[np.floating], fault: Fault, unit: float | None = None) -> NDArray[np.float64]:
    """A faulty copy of `signal`. The unit is the signal's own unless it is given."""
    faulty = np.array(signal, dtype=np.float64)
    offset = fault.size * (unit_of(faulty) if unit is None else unit)
    span = faulty[fault.start : fault.start + fault.length]
    if fault.kind == "constant":
        span[:] = faulty[fault.start] + offset
    elif fault.kind == "drift":
        span += offset * np.arange(1, len(span) + 1) / fault.length
    else:
        span += offset
    return faulty


def channel_signal(
    samples: Sequence[Sample], channel: str
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The times and values of one channel's own samples. A `Fault` for `inject_samples` counts these."""
    places, column = _locate(samples, channel)
    times = np.array([samples[place][0] for place in places], dtype=np.float64)
    return times, np.array([samples[place][2][column] for place in places], dtype=np.float64)


def inject_samples(
    samples: Sequence[Sample], channel: str, fault: Fault, unit: float | None = None
) -> list[Sample]:
    """A copy of one vehicle's samples with the fault in one channel.

    Give the unit of the airborne part where the recording also holds time on the ground.
    """
    places, column = _locate(samples, channel)
    readings = inject(np.array([samples[place][2][column] for place in places]), fault, unit)
    faulty = list(samples)
    span = slice(fault.start, fault.start + fault.length)
    for place, reading in zip(places[span], readings[span].tolist(), strict=True):
        time, stream, values = samples[place]
        faulty[place] = (time, stream, (*values[:column], reading, *values[column + 1 :]))
    return faulty


def _locate(samples: Sequence[Sample], channel: str) -> tuple[list[int], int]:
    stream = CHANNELS[channel]
    column = stream.channels.index(channel)
    places = [
        i for i, (_, name, values) in enumerate(samples) if name == stream.name and len(values) > column
    ]
    return places, column
