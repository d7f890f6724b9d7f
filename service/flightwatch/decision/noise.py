"""How restless a residual is on this vehicle, and so how wide its limit must be."""

import math
from collections.abc import Sequence
from operator import sub

from flightwatch.decision.measures import fall
from flightwatch.decision.rule import Rule

_MARGIN = 6.0
"""Times the deviation's jitter, which for white noise is 0.7 of its standard deviation."""
_MEMORY_S = 40.0
_EARLY_MEMORY = 0.4
"""As a share of the flight so far, since its first seconds are the roughest."""
_SLOW_PACE_S = 1.0
"""A rule slower than this is there for ramps."""


class Noise:
    def __init__(self, rule: Rule) -> None:
        self._rule = rule
        self.limit = rule.tolerance
        self._trend: Sequence[float] = ()
        self._lead: Sequence[float] = ()
        self._heard_s = self._variance = 0.0

    def learn(self, deviation: Sequence[float], unknown: float, dt: float, weight: float) -> None:
        """`unknown` is what the reference may yet be off by, which is no noise."""
        rule = self._rule
        size = self._jitter(deviation, dt) if rule.unrest is None else rule.unrest(deviation)
        self._heard_s = min(self._heard_s + dt * weight * _EARLY_MEMORY, _MEMORY_S)
        # One jolt, or the first moment of a fault, must not open the limit wide.
        square = min(max(size * size - unknown * unknown / 16, 0.0), self.limit * self.limit / 4)
        self._variance += (square - self._variance) * dt * weight / (self._heard_s + 1)
        self.limit = max(rule.tolerance, _MARGIN * math.sqrt(self._variance))

    def _jitter(self, deviation: Sequence[float], dt: float) -> float:
        """About a trend, so that a slow fault does not pass for noise."""
        rule, trend = self._rule, self._trend or deviation
        gain, is_slow = dt / (dt + max(rule.pace_s, dt)), rule.pace_s > _SLOW_PACE_S
        jitter = list(map(sub, deviation, trend))
        self._trend = [before + gain * step for before, step in zip(trend, jitter, strict=True)]
        if is_slow:  # a ramp keeps a steady lead over its trend
            lead = self._lead or [0.0] * len(jitter)
            jitter = list(map(sub, jitter, lead))
            self._lead = [before + gain * step for before, step in zip(lead, jitter, strict=True)]
        if rule.by_motor:
            return max(rule.by_motor(jitter, {}))
        if is_slow and rule.measure is fall:  # noise goes both ways, and the fault only one
            return math.sqrt(2) * min(fall(jitter), 0.0)
        return rule.measure(jitter)
