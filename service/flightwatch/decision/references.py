"""What a residual should read: first what healthy vehicles give, and then what this one has been giving."""

import math
from collections.abc import Sequence
from operator import sub

import numpy as np

from flightwatch.decision.rule import Rule

_SETTLING_S = 4.0
"""After this long in the air, half of what differs between vehicles has been learnt."""
_SIGMAS = 2.0
_DRIFT_S = 600.0
"""Over this long, a vehicle's response to a condition may change as much as it differs between vehicles."""


def _unsettled(rule: Rule, learnt_s: float) -> float:
    return rule.spread / (1 + (learnt_s / (_SETTLING_S + rule.pace_s)) ** 2)


class Level:
    """The mean of the recent past. Each condition is the most that it could add, in the residual's unit."""

    def __init__(self, rule: Rule, width: int) -> None:
        self._rule, self._width = rule, width
        self._mean: list[float] = []
        self._learnt_s = 0.0
        self._unknown = rule.spread

    def compare(self, level: list[float]) -> tuple[Sequence[float], float]:
        """The deviation of the values, and how much of one the reference cannot vouch for."""
        if not self._mean:
            self._mean = [0.0] * self._width + level[self._width :] if self._rule.is_anchored else level
        deviation = list(map(sub, level, self._mean))
        if len(deviation) == self._width:
            return deviation, self._unknown
        return deviation[: self._width], self._unknown + math.hypot(*deviation[self._width :])

    def learn(self, level: list[float], dt: float, limit: float) -> None:
        rule = self._rule
        self._learnt_s += dt
        gain = dt / min(self._learnt_s, rule.follow_s + dt)
        self._mean = [mean + gain * (value - mean) for mean, value in zip(self._mean, level, strict=True)]
        self._unknown = _unsettled(rule, self._learnt_s)

    def save(self) -> list[float]:
        return [self._learnt_s, *self._mean]

    def load(self, state: list[float], size: int) -> None:
        if len(state) == size + 1:
            self._learnt_s, *self._mean = state
            self._unknown = _unsettled(self._rule, self._learnt_s)


class Regression:
    """The values as linear functions of the conditions, learnt by a Kalman filter from the rule's priors.

    At conditions that this flight has not yet met it vouches for little, so they need no allowance.
    """

    def __init__(self, rule: Rule, width: int) -> None:
        self._rule, self._width = rule, width
        means, spreads = zip((0.0, rule.spread / _SIGMAS), *rule.priors, strict=True)
        self._weights = np.tile(means, (width, 1))
        self._covariance = np.diag(np.square(spreads))
        self._drift = self._covariance / _DRIFT_S
        self._drift[0, 0] = (rule.tolerance / rule.follow_s) ** 2
        self._is_placed = rule.is_anchored
        self._unknown = self._learnt_s = 0.0

    def compare(self, level: list[float]) -> tuple[Sequence[float], float]:
        inputs = np.array([1.0, *level[self._width :]])
        deviation = list(map(sub, level, self._weights.dot(inputs).tolist()))
        if not self._is_placed:
            self._weights[:, 0] += deviation
            self._is_placed, deviation = True, [0.0] * self._width
        if not self._unknown or math.hypot(*deviation) > self._rule.tolerance / 3:  # else it cannot matter
            # The filter takes its errors to be independent, which those of the first seconds are not.
            spread = _SIGMAS * math.sqrt(abs(self._covariance.dot(inputs).dot(inputs)))
            self._unknown = max(spread, _unsettled(self._rule, self._learnt_s))
        return deviation, self._unknown

    def learn(self, level: list[float], dt: float, limit: float) -> None:
        inputs = np.array([1.0, *level[self._width :]])
        self._learnt_s += dt
        lever = self._covariance.dot(inputs)
        gain = lever / (float(lever.dot(inputs)) + limit * self._rule.tolerance / dt)
        self._weights += (level[: self._width] - self._weights.dot(inputs))[:, None] * gain
        self._covariance += self._drift * dt - gain[:, None] * lever

    def save(self) -> list[float]:
        return [*self._weights.ravel().tolist(), *self._covariance.ravel().tolist()]

    def load(self, state: list[float], size: int) -> None:
        count = self._weights.size
        if len(state) == count + self._covariance.size:
            self._weights = np.reshape(state[:count], self._weights.shape)
            self._covariance = np.reshape(state[count:], self._covariance.shape)
            self._is_placed = True
            self._learnt_s = self._rule.follow_s
