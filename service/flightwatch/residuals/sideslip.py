"""The side force on a wing-borne vehicle, which a jammed rudder keeps up."""

from flightwatch.residuals.residual import WING, Need, Residual
from flightwatch.vehicle.vehicle import WINGED

_ROLLING = 1.0
"""m/s2 for each rad/s: rolling into a turn makes any plane slip."""
_ON_WHEELS = _FULL_RUDDER = 3.0
_PILOTS_RUDDER = frozenset({"FBWA", "FBWB", "STABILIZE", "STABILIZED", "AUTOTUNE", "ALTCTL", "POSCTL"})


class SideForce(Residual):
    """Its conditions are the bank, the roll rate and the rudder: few planes turn without slipping."""

    name, unit = "side_force", "m/s2"
    needs = (Need("accel", 1.5, 8), Need("attitude", 1.5, 2))
    channels = ("accel.y",)
    compared_with = ("gyro.z", "attitude.roll")
    airframes, regimes = WINGED, WING

    def start(self) -> None:
        self._rudders = [number - 1 for number, role in self.vehicle.output_roles.items() if role == "rudder"]

    def update(self, now: float) -> bool:
        self.values = (self.tracks["accel"].value[1],)
        roll_rate = self.vehicle.upright(*self.motion.rates)[0]
        outputs, places = self.tracks["output"].value, self._rudders
        rudder = sum([outputs[place] - 0.5 for place in places if place < len(outputs)])
        self.conditions = (self.motion.rotation[7], roll_rate, rudder)
        self.doubt = _ROLLING * abs(roll_rate) + _ON_WHEELS * self.phase.nearness
        if not places and self.vehicle.mode in _PILOTS_RUDDER:
            self.doubt += _FULL_RUDDER
        return self.phase.is_flying and self.vehicle.follows_targets
