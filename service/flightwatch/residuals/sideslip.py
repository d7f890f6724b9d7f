"""The side force on a wing-borne vehicle, which a jammed rudder keeps up."""

from flightwatch.residuals.residual import WING, Need, Residual
from flightwatch.vehicle.vehicle import WINGED

_ROLLING = 2.0
"""m/s2 for each rad/s: rolling into a turn makes any plane slip."""
_ON_WHEELS = 3.0


class SideForce(Residual):
    name, unit = "side_force", "m/s2"
    needs = (Need("accel", 1.5, 8),)
    channels = ("accel.y",)
    compared_with = ("gyro.z", "attitude.roll")
    airframes, regimes = WINGED, WING

    def update(self, now: float) -> bool:
        self.values = (self.tracks["accel"].value[1],)
        self.doubt = _ROLLING * self.motion.turning + _ON_WHEELS * self.phase.nearness
        return self.phase.is_flying and self.vehicle.follows_targets
