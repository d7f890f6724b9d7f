"""A spin that nobody asked for: with a rotor stopped, the others' torques no longer cancel."""

from flightwatch.residuals.residual import HOVER, Need, Residual
from flightwatch.vehicle.vehicle import LIFTED_BY_MOTORS

_RESPONSE_S = 0.7
_FULL_STICK = 3.0
"""rad/s. What a levelling mode may have asked for, where the target is not sent."""


class Spin(Residual):
    name, unit = "spin", "rad/s"
    needs = (Need("attitude", 0.8, 2),)
    channels = ("gyro.z",)
    compared_with = ("rate_target.z", "attitude.yaw")
    airframes, regimes = LIFTED_BY_MOTORS | {"helicopter"}, HOVER

    def start(self) -> None:
        self._asked = 0.0

    def update(self, now: float) -> bool:
        vehicle, target, dt = (
            self.vehicle,
            self.tracks["rate_target"],
            min(self.tracks["attitude"].elapsed, 1.0),
        )
        spin = vehicle.upright(*self.motion.rates)[2]
        is_told = target.has_moved and not target.is_overdue(now)
        asked = vehicle.upright(*target.value)[2] if is_told else 0.0
        self._asked += (asked - self._asked) * dt / (dt + _RESPONSE_S)
        self.values = (spin - min(max(spin, min(self._asked, 0.0)), max(self._asked, 0.0)),)
        self.doubt = 0.0 if is_told else _FULL_STICK
        return self.phase.is_flying and (is_told or vehicle.follows_targets)
