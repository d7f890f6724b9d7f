"""A small Kalman filter, for the few constants that a check must learn in flight."""

from collections.abc import Sequence

import numpy as np


class Kalman:
    def __init__(
        self, state: Sequence[float], spreads: Sequence[float], wander: Sequence[float], noise: float
    ) -> None:
        """All are standard deviations: of the first guess, of its change in a step, and of a measurement."""
        self.state = np.array(state)
        self._covariance = np.diag(np.square(spreads))
        self._wander = np.diag(np.square(wander))
        self._noise = noise * noise

    def weigh(self, error: float, slope: Sequence[float], may_learn: bool) -> float:
        """The error of a prediction, scaled down by as much as the state is unsure along `slope`."""
        spread = self._covariance.dot(slope)
        variance = float(spread.dot(slope)) + self._noise
        if may_learn:
            gain = spread / variance
            self.state += gain * error
            self._covariance += self._wander - spread[:, None] * gain
        return error * float((self._noise / variance) ** 0.5)
