"""How fast a rotorcraft sinks with its throttle wide open."""

from flightwatch.residuals.residual import HOVER, Need, Residual
from flightwatch.telemetry.streams import GRAVITY

_WIDE_OPEN = 0.9
_RECOVERY_S = 2.0
"""A sink that the present thrust would stop within this long is only a pull-out."""


class SinkAtFullThrottle(Residual):
    name, unit = "lift", "m/s"
    needs = (Need("throttle", 0.8, 0.8), Need("velocity", 0.8, 0.8), Need("accel", 1.5, 1.5))
    channels = ("throttle",)
    compared_with = ("velocity.down", "accel.z")
    airframes, regimes = frozenset({"multirotor", "helicopter"}), HOVER  # a VTOL has two throttles
    every_s = 0.15

    def update(self, now: float) -> bool:
        phase = self.phase
        if phase.throttle < _WIDE_OPEN:
            self.values = (0.0,)
        else:
            spare = -self.tracks["accel"].value[2] - GRAVITY
            self.values = (max(0.0, -phase.climb - _RECOVERY_S * max(spare, 0.0)),)
        return phase.is_flying and phase.knows_climb
