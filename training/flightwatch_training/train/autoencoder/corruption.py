"""The damage that the autoencoder learns to undo: healthy windows with faults drawn into them."""

import math

import numpy as np
from numpy.typing import NDArray

from flightwatch.telemetry.tracks import GRID_RATE_HZ
from flightwatch_training.data.injection import (
    FAULT_KINDS,
    Fault,
    draw_length,
    draw_size,
    inject,
    log_uniform,
    unit_of,
)

OLDEST_ONSET = 450
"""In columns."""
HEALTHY_LEAD = 20
"""A channel with no norm must be seen healthy for this many columns before a fault can show."""
SIZES = (4.0, 80.0)
"""In units. They run past the usual ones, since a real fault can be gross."""
Z_SIZES = (3.0, 60.0)
"""Of a departure from a channel's norm."""
NOTICEABLE = 2.0
"""In units, or as a z-score."""
SHAKING_SHARE = 0.12
SHAKING = (1.5, 10.0)
"""In units: the spread of the noise that is added."""

Signal = NDArray[np.float32]


def draw_onset(filled: int, rng: np.random.Generator) -> int:
    """A column. Young faults are the likeliest: they are the ones that are still news."""
    return filled - int(log_uniform(rng, 1, min(OLDEST_ONSET, filled - HEALTHY_LEAD)))


def break_sensor(
    signal: Signal, fresh: NDArray[np.bool_], onset: int, least_unit: float, rng: np.random.Generator
) -> slice:
    """Damage `signal` in place, and return the columns in which that could show.

    The fault goes into the channel's own samples, which the grid then holds as it would in flight.
    """
    columns = np.append(np.flatnonzero(fresh), len(signal))
    samples, start = signal[columns[:-1]], int(np.searchsorted(columns, onset))
    if not 3 <= start < len(samples):
        return slice(0)
    unit, rest = max(least_unit, unit_of(samples)), len(samples) - start
    if rng.random() < SHAKING_SHARE:
        faulty, first, stop = samples.astype(np.float64), start, len(samples)
        faulty[start:] += rng.normal(0, unit * log_uniform(rng, *SHAKING), rest)
    else:
        fault = draw_lasting_fault(start, rest, GRID_RATE_HZ * len(samples) / len(signal), rng)
        faulty, first, stop = inject(samples, fault, unit), noticeable_from(fault), start + fault.length
    if np.array_equal(faulty.astype(np.float32), samples):
        return slice(0)
    signal[columns[start] :] = faulty[start - 1 + np.cumsum(fresh[columns[start] :])]
    return slice(*columns[np.minimum([first, stop], len(samples))])


def draw_lasting_fault(start: int, rest: int, rate_hz: float, rng: np.random.Generator) -> Fault:
    """Most real faults stay, so most of these last for all the `rest` of the samples."""
    kind = FAULT_KINDS[rng.integers(len(FAULT_KINDS))]
    length, size = draw_length(kind, rng, rate_hz), draw_size(kind, rng, SIZES)
    if kind == "drift":
        return Fault(kind, start, rest, size * (rest / length) ** 0.5)
    return Fault(kind, start, rest if kind != "instant" and rng.random() < 0.6 else min(length, rest), size)


def noticeable_from(fault: Fault) -> int:
    """To call a drift faulty before it has left the noise would teach the network to guess."""
    return fault.start + (
        int(fault.length * min(1, NOTICEABLE / abs(fault.size))) if fault.kind == "drift" else 0
    )


def leave_norm(
    signal: Signal, fresh: NDArray[np.bool_], onset: int, gain: float, rng: np.random.Generator
) -> slice:
    """A step, a ramp or a swing, in place, as a physical fault shows in a residual."""
    age = np.maximum.accumulate(np.arange(1, len(signal) - onset + 1) * fresh[onset:])
    departure = log_uniform(rng, *Z_SIZES) * np.minimum(1, age / log_uniform(rng, 0.5, 100))
    first = onset + int(np.searchsorted(departure, NOTICEABLE))
    if rng.random() < 0.3:
        departure *= np.cos(age * (2 * math.pi / log_uniform(rng, 10, 400)))
    signal[onset:] += departure * (math.copysign(1, rng.random() - 0.5) / gain)
    return slice(first, None)


def thin(fresh: NDArray[np.bool_], every: int) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """A slower link, with one sample in `every` columns: the column that each one holds, and the new mask."""
    kept = np.arange(fresh.shape[1]) // every * every
    arrived = np.cumsum(fresh, axis=1, dtype=np.int16)[:, ::every]
    slower = np.zeros_like(fresh)
    slower[:, ::every] = np.diff(arrived, prepend=0) > 0
    return kept, slower
