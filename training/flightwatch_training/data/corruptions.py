"""Families of ways for a sensor to go wrong, as changes to its own samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flightwatch_training.data.injection import log_uniform

Table = NDArray[np.float64]
UNITS = (4.0, 40.0)
"""The range of sizes, in standard deviations of the healthy step from one sample to the next."""
HARMS = (1.0, 6.0)
"""The other range, in the smallest errors that matter to a pilot. Half of the sizes come from each."""
_VISIBLE_UNITS, _VISIBLE_HARM, _VISIBLE_ROUGHNESS = 3.0, 0.5, 2.5


@dataclass(frozen=True)
class Span:
    """The healthy samples that a fault is to change. Each table is (sample, axis)."""

    times_s: Table
    """From the fault's start."""
    values: Table
    past: Table
    """What came before, at much the same rate."""
    zero: Table
    """(axis,): about what it is scaled. A pressure or a position has no meaningful 0 nearby."""
    size: Table
    """(axis,): of either sign."""
    rng: np.random.Generator

    @property
    def share(self) -> Table:
        """(sample, 1): rises from 0 to 1."""
        return self.times_s[:, None] / max(float(self.times_s[-1]), 1e-3)

    def wave(self, shortest_s: float, longest_s: float) -> Table:
        period_s = log_uniform(self.rng, shortest_s, longest_s)
        return np.sin(2 * np.pi * self.times_s / period_s)[:, None]

    def sometimes(self, fewest_hz: float, most_hz: float) -> NDArray[np.bool_]:
        """(sample, 1): the first sample, and then some at random."""
        chance = log_uniform(self.rng, fewest_hz, most_hz) * np.diff(self.times_s, prepend=-np.inf)
        return (self.rng.random(len(chance)) < np.where(np.isinf(chance), 1, np.minimum(chance, 0.4)))[
            :, None
        ]

    def noise(self) -> Table:
        return self.rng.normal(size=self.values.shape)

    def earlier(self, ages: NDArray[np.intp] | int) -> Table:
        """Each sample's reading from so many samples before it."""
        places = len(self.past) + np.arange(len(self.values)) - ages
        return np.vstack((self.past, self.values))[np.maximum(places, 0)]  # type: ignore[no-any-return]

    def samples_in(self, shortest_s: float, longest_s: float) -> int:
        rate_hz = len(self.times_s) / max(float(self.times_s[-1]), 1e-3)
        return max(2, round(log_uniform(self.rng, shortest_s, longest_s) * rate_hz))


def _growing_noise(span: Span) -> Table:
    return span.values + span.size * span.noise() * np.minimum(span.share * log_uniform(span.rng, 1, 50), 1)


def _scale(span: Span) -> Table:
    return span.zero + (span.values - span.zero) * log_uniform(span.rng, 1.25, 4) ** np.sign(span.size)


def _clipped(span: Span) -> Table:
    limit = np.quantile(span.values, span.rng.uniform(0.03, 0.4), axis=0)
    return np.where(
        span.size > 0,
        np.minimum(span.values, limit),
        np.maximum(span.values, -limit + 2 * np.median(span.values, axis=0)),
    )


def _smoothed(span: Span) -> Table:
    width = span.samples_in(0.7, 4)
    sums = np.cumsum(np.vstack((span.past[:1].repeat(width, axis=0), span.past, span.values)), axis=0)
    return (sums[width:] - sums[:-width])[-len(span.values) :] / width


def _looped(span: Span) -> Table:
    length = span.samples_in(0.5, 5)
    return span.earlier(length * (1 + np.arange(len(span.values)) // length))


def _rotated(span: Span) -> Table:
    angle, (first, second) = span.rng.uniform(0.25, 1.6) * np.sign(span.size[0]), (span.values - span.zero).T
    cos, sin = np.cos(angle), np.sin(angle)
    return span.zero + np.column_stack((cos * first - sin * second, sin * first + cos * second))  # type: ignore[no-any-return]


Family = Callable[[Span], Table]
USUAL: dict[str, Family] = {
    "bias": lambda span: span.values + span.size,
    "drift": lambda span: span.values + 1.5 * span.size * span.share,
    "stuck": lambda span: span.values[:1] + 0 * span.values + span.size * span.rng.integers(2),
    "spike": lambda span: span.values + span.size * (span.times_s == span.times_s[0])[:, None],
}
"""The simulators make these too, so no network is without them."""
UNUSUAL: dict[str, Family] = {
    "growing noise": _growing_noise,
    "swapped axes": lambda span: span.zero + (span.values - span.zero)[:, ::-1],
    "wrong scale": _scale,
    "coarse steps": lambda span: np.round(span.values / (2 * span.size)) * 2 * span.size,
    "oscillation": lambda span: span.values + span.size * span.wave(0.15, 5),
    "repeated spikes": lambda span: (
        span.values + 2 * span.size * np.sign(span.noise()) * span.sometimes(0.7, 5)
    ),
    "inverted": lambda span: 2 * span.zero - span.values,
    "clipped": _clipped,
    "random walk": lambda span: (
        span.values + 2 * span.size * span.noise().cumsum(axis=0) / np.sqrt(span.samples_in(2, 10))
    ),
    "dropouts to zero": lambda span: span.values * ~span.sometimes(0.7, 8),
    "delayed": lambda span: span.earlier(span.samples_in(0.4, 3)),
    "stuttering": lambda span: span.earlier(np.arange(len(span.values)) % span.samples_in(1.5, 4)),
    "sluggish": _smoothed,
    "intermittent offset": lambda span: span.values + span.size * (span.wave(0.6, 6) >= 0),
    "rotated": _rotated,
    "looped": _looped,
    "reads zero": lambda span: 0 * span.values,
    "dead band": lambda span: np.where(
        np.abs(span.values - span.zero) < 2 * np.abs(span.size), span.zero, span.values
    ),
}
"""Dealt into folds in this order, to test each on a network that never saw it."""
FAMILIES = USUAL | UNUSUAL
OF_TWO_AXES = frozenset({"swapped axes", "rotated"})
TO_ZERO = frozenset({"dropouts to zero", "reads zero"})
GRADUAL = frozenset({"drift", "random walk", "growing noise"})


@dataclass(frozen=True)
class Corrupted:
    values: Table
    """(sample, axis), for every axis of the sensor."""
    faulty: list[int]
    """The axes that were changed enough to be called faulty."""
    touched: list[int]
    evident: int
    """The sample from which the change has been large enough."""


def corrupt(
    family: str,
    times_s: Table,
    values: Table,
    past: Table,
    harms: Sequence[float],
    rng: np.random.Generator,
    *,
    has_zero: bool = True,
    least_unit: float = 0.0,
) -> Corrupted | None:
    """None where the family does not suit the sensor, or changes too little, as a delay does in a hover.

    `harms` gives, for each axis, the smallest error that matters.
    """
    count, harm = values.shape[1], np.array(harms)
    if family in OF_TWO_AXES and count < 2:
        return None
    axes = rng.permutation(count)[: 2 if family in OF_TWO_AXES else count if rng.random() < 0.25 else 1]
    unit = np.maximum(
        np.diff(np.vstack((past, values)), axis=0).std(axis=0), np.maximum(least_unit, 1e-3 * harm)
    )
    size = unit * log_uniform(rng, *UNITS) if rng.random() < 0.5 else harm * log_uniform(rng, *HARMS)
    size *= rng.choice((-1, 1), count)
    zero = np.zeros(count) if has_zero else past[-1]
    changed = values.copy()
    changed[:, axes] = FAMILIES[family](
        Span(times_s - times_s[0], values[:, axes], past[:, axes], zero[axes], size[axes], rng)
    )

    error = np.abs(changed - values)
    least = np.minimum(_VISIBLE_UNITS * unit, np.maximum(_VISIBLE_HARM * harm, unit))
    is_large = (error.max(axis=0) if family == "spike" else np.sqrt(np.square(error).mean(axis=0))) >= least
    healthy_steps, steps = (np.abs(np.diff(table, axis=0)) for table in (values, changed))
    moves, healthy_moves = (steps > 0).mean(axis=0), (healthy_steps > 0).mean(axis=0)
    is_stilled = (healthy_moves > 0.3) & (
        (_VISIBLE_ROUGHNESS * steps.mean(axis=0) < healthy_steps.mean(axis=0))
        | (_VISIBLE_ROUGHNESS * moves < healthy_moves)
    )
    if not (faulty := np.flatnonzero(is_large | is_stilled).tolist()):
        return None
    evident = int((error >= least)[:, faulty].any(axis=1).argmax()) if family in GRADUAL else 0
    return Corrupted(changed, faulty, axes.tolist(), evident)
