"""How a quantity follows the throttle on this vehicle."""

import math

_LEAST_THROTTLE = 0.12
_PRIOR_WEIGHT = 0.02


class ThrottleFit:
    """A power law, fitted as the flight goes: a line through the logarithms."""

    __slots__ = (
        "_age",
        "_covariance",
        "_last",
        "_mean",
        "_mean_throttle",
        "_prior",
        "_swing",
        "_variance",
        "leeway",
    )

    def __init__(self, prior_exponent: float) -> None:
        self._prior = prior_exponent
        self._age = self._mean = self._mean_throttle = self._variance = self._covariance = 0.0
        self._last = self._swing = 0.0
        self.leeway = 1.0
        """1 at a steady and familiar throttle."""

    def excess(self, value: float, throttle: float, dt: float, may_learn: bool) -> float:
        """The logarithm of the value over what this throttle has been giving."""
        level, setting = math.log(value), math.log(max(throttle, _LEAST_THROTTLE))
        if not self._age:
            self._mean, self._mean_throttle, self._last = level, setting, setting
        self._age += dt
        self._swing = max(abs(setting - self._last) / max(dt, 0.3), self._swing * (1 - min(dt, 1.0)))
        self._last = setting
        away, over = setting - self._mean_throttle, level - self._mean
        exponent = (self._covariance + _PRIOR_WEIGHT**2 * self._prior) / (self._variance + _PRIOR_WEIGHT**2)
        self.leeway = 1 + 3 * self._swing + 0.4 * abs(away) / (math.sqrt(self._variance) + 0.05)
        if throttle < _LEAST_THROTTLE:
            self.leeway = math.inf
        else:
            gain = dt / (min(self._age, 20.0) if may_learn else 600.0) / (1 + 3 * self._swing)
            self._mean += gain * over
            self._mean_throttle += gain * away
            self._variance += gain * (away * away - self._variance)
            self._covariance += gain * (away * over - self._covariance)
        return over - exponent * away
