"""A vital over a vehicle's flights, and the steps and trends that would explain it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from flightwatch.vehicle.health.balance import Array

FIRST_FLIGHTS = 8
"""The first sound flights are kept until a repair, so that slow wear never becomes normal."""
LAST_FLIGHTS = 16
PRIOR_FLIGHTS = 4
"""The noise that is expected counts for as much as this many of the vehicle's own flights."""
_SHORTEST_TREND = 4


@dataclass
class Series:
    """Its length is bounded, so a flight costs the same however many came before."""

    numbers: list[int] = field(default_factory=list)
    rows: list[list[float]] = field(default_factory=list)
    sound: list[bool] = field(default_factory=list)
    """False for a flight with an alarm or a finding. It can show a change, but is never the reference."""

    def add(self, number: int, row: list[float], is_sound: bool) -> None:
        self.numbers.append(number)
        self.rows.append(row)
        self.sound.append(is_sound)
        leaving = len(self.rows) - LAST_FLIGHTS - 1
        if leaving >= 0 and (leaving >= FIRST_FLIGHTS or not self.sound[leaving]):
            del self.numbers[leaving], self.rows[leaving], self.sound[leaving]

    def keep_from(self, place: int) -> None:
        del self.numbers[:place], self.rows[:place], self.sound[:place]

    def reference(self) -> Array:
        return np.array(
            [row for row, is_sound in zip(self.rows, self.sound, strict=True) if is_sound][:FIRST_FLIGHTS]
        )


@dataclass(frozen=True)
class Changes:
    """Each row is one way in which the vitals may have changed, and each column is a vital."""

    starts: NDArray[np.intp]
    """The place in the series of the first flight that differs."""
    is_trend: NDArray[np.bool_]
    shapes: Array
    """For each flight: how much of the change had come by then."""
    used: Array
    """For each flight: 1 if it took part in the fit."""
    before: Array
    sizes: Array
    """By the newest flight."""
    errors: Array
    """The standard error of each size."""
    latest: Array
    """How far the newest flight itself is from `before`."""

    def flights(self, series: Series, way: int) -> int:
        """How many flights a trend has taken, or a step has lasted."""
        start = int(self.starts[way])
        return series.numbers[-1] - (
            series.numbers[start - 1] if self.is_trend[way] else series.numbers[start] - 1
        )


def fit_changes(series: Series, values: Array, expected_noise: Array, least_before: int) -> Changes | None:
    """Weighted least squares of a level plus a step or a ramp, for every flight at which one may start.

    `values` and `expected_noise` have a row for each flight of the series.
    """
    places, numbers, sound = np.arange(len(values)), np.array(series.numbers), np.array(series.sound)
    sound_before = sound.cumsum() - sound
    steps = places[sound_before >= least_before]
    trends = places[(sound_before >= 1) & (places <= len(values) - _SHORTEST_TREND)]
    starts = np.concatenate((steps, trends))
    if not len(starts):
        return None
    is_trend, is_after = np.arange(len(starts)) >= len(steps), places >= starts[:, None]
    origins = numbers[starts - 1, None]
    shapes = np.where(is_trend[:, None], (numbers - origins) / (numbers[-1] - origins), 1.0) * is_after
    used, weights = (is_after | sound).astype(float), expected_noise**-2.0
    centred = values - values[-1]
    total = used @ weights
    mean_shape, mean_value = shapes @ weights / total, used @ (weights * centred) / total
    leverage = np.square(shapes) @ weights - total * mean_shape**2
    sizes = (shapes @ (weights * centred) - total * mean_shape * mean_value) / leverage
    misfit = used @ (weights * centred**2) - total * mean_value**2 - leverage * sizes**2
    freedom = used.sum(axis=1, keepdims=True) - 2
    noise = np.sqrt((PRIOR_FLIGHTS + np.maximum(misfit, 0)) / (PRIOR_FLIGHTS + freedom))
    before = mean_value - sizes * mean_shape
    return Changes(
        starts, is_trend, shapes, used, before + values[-1], sizes, noise / np.sqrt(leverage), -before
    )
