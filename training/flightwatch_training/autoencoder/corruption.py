"""The damage that the autoencoder learns to undo: healthy windows with faults drawn into them."""

import math

import numpy as np
from numpy.typing import NDArray

from flightwatch_training.injection import FAULT_KINDS, Fault, draw_length, draw_size, inject, unit_of

OLDEST_ONSET = 450
"""In columns."""
HEALTHY_LEAD = 20
"""A channel with no norm must be seen healthy for this many columns before a fault can show."""
SIZES = (4.0, 120.0)
"""In units. They run past the usual ones, since a real fault can be gross."""
Z_SIZES = (2.0, 60.0)
"""Of a departure from a channel's norm."""
SHAKING = (1.5, 10.0)
"""In units: the spread of the noise that is added."""

Signal = NDArray[np.float32]


def log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(low * (high / low) ** rng.random())


def draw_onset(filled: int, rng: np.random.Generator) -> int:
    """A column. Young faults are the likeliest: they are the ones that are still news."""
    return filled - int(log_uniform(1, min(OLDEST_ONSET, filled - HEALTHY_LEAD), rng))


def corrupt(
    signal: Signal, fresh: NDArray[np.bool_], norm: Signal, onset: int, rng: np.random.Generator
) -> tuple[Signal, slice] | None:
    """A faulty copy and its faulty columns, or None if a fault could not show in this signal.

    The fault goes into the channel's own samples, which the grid then holds as it would in flight.
    """
    columns = np.flatnonzero(fresh)
    start = int(np.searchsorted(columns, onset))
    if not 3 <= start < len(columns):
        return None
    samples = signal[columns]
    _, gain, least_unit = norm.tolist()
    if gain and rng.random() < 0.7:
        faulty, length = _leave_norm(samples, start, 1 / gain, rng), len(samples)
    else:
        faulty, length = _break_sensor(
            samples, start, max(least_unit, unit_of(samples)), len(samples) / len(signal), rng
        )
    if np.array_equal(faulty.astype(np.float32), samples):
        return None
    stop = columns[start + length] if start + length < len(columns) else len(signal)
    span = slice(int(columns[start]), int(stop))
    corrupted = signal.copy()
    corrupted[span] = faulty[start - 1 + np.cumsum(fresh[span])]
    return corrupted, span


def _break_sensor(
    samples: Signal, start: int, unit: float, samples_per_column: float, rng: np.random.Generator
) -> tuple[NDArray[np.float64], int]:
    rest = len(samples) - start
    if rng.random() < 0.12:
        faulty = samples.astype(np.float64)
        faulty[start:] += rng.normal(0, unit * log_uniform(*SHAKING, rng), rest)
        return faulty, rest
    kind = FAULT_KINDS[rng.integers(len(FAULT_KINDS))]
    length = draw_length(kind, rng, 10 * samples_per_column)
    size = draw_size(kind, rng, SIZES)
    if kind != "instant" and length < rest and (kind == "drift" or rng.random() < 0.7):
        size *= rest / length if kind == "drift" else 1
        length = rest  # most real faults stay
    return inject(samples, Fault(kind, start, length, size), unit), length


def _leave_norm(samples: Signal, start: int, unit: float, rng: np.random.Generator) -> NDArray[np.float64]:
    """A step, a ramp or a swing, as a physical fault shows in a residual."""
    age = np.arange(1, len(samples) - start + 1)
    departure = np.minimum(1, age / log_uniform(0.5, 40, rng))
    if rng.random() < 0.4:
        departure *= np.cos(age * (2 * math.pi / log_uniform(10, 400, rng)))
    size = math.copysign(log_uniform(*Z_SIZES, rng), rng.random() - 0.5)
    faulty = samples.astype(np.float64)
    faulty[start:] += unit * size * departure
    return faulty


def thin(values: Signal, fresh: NDArray[np.bool_], every: int) -> tuple[Signal, NDArray[np.bool_]]:
    """(channel, column) as a slower link would give them: one sample in `every` columns, held."""
    kept = np.arange(values.shape[1]) // every * every
    arrived = np.cumsum(fresh, axis=1, dtype=np.int16)[:, ::every]
    slower = np.zeros_like(fresh)
    slower[:, ::every] = np.diff(arrived, prepend=0) > 0
    return values[:, kept], slower
