"""The vibration, as a logarithm, against the throttle's."""

import math
from collections.abc import Sequence

from flightwatch.residuals.residual import LOG_RATIO, Need, Residual
from flightwatch.residuals.thrust import LOW_THROTTLE, ThrottleLag

_QUIET = 0.2
"""m/s2. Below this it is the sensor's own noise."""
_STOPPING = 3.0
"""With the throttle closed, a propeller may windmill or stop."""
_TURNING = 0.25
"""s. A manoeuvre's own accelerations pass for vibration."""


class Vibration(Residual):
    name, unit = "vibration", LOG_RATIO
    needs = (Need("vibration", 0.4, 0.8),)
    channels = ("vibration.x", "vibration.y", "vibration.z")
    compared_with = ("throttle",)
    differs_by_regime = True

    def start(self) -> None:
        self._lag = ThrottleLag()

    def update(self, now: float) -> bool:
        phase, lag = self.phase, self._lag
        if self.vehicle.regime != "hover" and not self.tracks["throttle"].value:
            self.obstacle = "without the throttle, an engine that starts looks like a fault"
            return False
        self.obstacle = ""
        lag.follow(now, phase.throttle)
        self.values = (math.log(math.hypot(*self.tracks["vibration"].value) + _QUIET),)
        self.conditions = (lag.logarithm,)
        self.doubt = 2 * lag.behind + _TURNING * self.motion.turning + phase.nearness
        if min(lag.setting, phase.throttle) < LOW_THROTTLE and self.vehicle.regime == "wing":
            self.doubt += _STOPPING
        return phase.is_flying and not (
            self.tracks["throttle"].value and self.tracks["throttle"].is_overdue(now)
        )

    def blame(self, deviation: Sequence[float]) -> tuple[str, ...]:
        return super().blame(self.tracks["vibration"].value)
