"""A recording's sensor channels, each as an array of its own samples."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from flightwatch.telemetry.samples import Sample
from flightwatch.telemetry.streams import STREAMS

Signal = NDArray[np.float64]

SENSOR_STREAMS = ("accel", "gyro", "mag", "baro", "airspeed")
MIN_LENGTH = 100
MAX_LENGTH = 10_000


def sensor_signals(
    samples: Iterable[Sample], start_s: float = -math.inf, end_s: float = math.inf
) -> dict[str, Signal]:
    """By channel, the usable signals between two of the vehicle's times, cut to MAX_LENGTH."""
    rows: dict[str, list[tuple[float, ...]]] = {name: [] for name in SENSOR_STREAMS}
    for time, name, values in samples:
        if name in rows and start_s <= time <= end_s:
            rows[name].append(values)
    signals: dict[str, Signal] = {}
    for name, readings in rows.items():
        stream = STREAMS[name]
        table = np.array(readings, dtype=np.float64).reshape(-1, len(stream.channels))
        table = table[(np.abs(table) <= stream.limit).all(axis=1)][:MAX_LENGTH]
        signals.update(zip(stream.channels, table.T.copy(), strict=True))
    return {channel: signal for channel, signal in signals.items() if is_usable(signal)}


def is_usable(signal: Signal, min_length: int = MIN_LENGTH) -> bool:
    """Long enough to hold a fault, and moving: an unfitted or stuck sensor is no example of a healthy one."""
    if len(signal) < min_length or not np.isfinite(signal).all():
        return False
    return bool(np.count_nonzero(np.diff(signal)) > 0.05 * len(signal))
