"""The side force on a wing-borne vehicle, which a jammed rudder keeps up."""

from flightwatch.residuals.residual import WING, Need, Residual
from flightwatch.vehicle.vehicle import WINGED

_ROLLING = 1.0
"""m/s2 for each rad/s: rolling into a turn makes any plane slip."""
_ON_WHEELS = 3.0


class SideForce(Residual):
    """Its conditions are the bank and the roll rate: few planes turn without slipping."""

    name, unit = "side_force", "m/s2"
    needs = (Need("accel", 1.5, 8), Need("attitude", 1.5, 2))
    channels = ("accel.y",)
    compared_with = ("gyro.z", "attitude.roll")
    airframes, regimes = WINGED, WING

    def update(self, now: float) -> bool:
        self.values = (self.tracks["accel"].value[1],)
        roll_rate = self.vehicle.upright(*self.motion.rates)[0]
        self.conditions = (self.motion.rotation[7], roll_rate)
        self.doubt = _ROLLING * abs(roll_rate) + _ON_WHEELS * self.phase.nearness
        return self.phase.is_flying and self.vehicle.follows_targets
