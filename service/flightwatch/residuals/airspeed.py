"""The airspeed against the ground speed. Its conditions are the course, so that the wind can be learnt."""

import math

from flightwatch.residuals.residual import HOVER, IN_THE_AIR, Need, Residual
from flightwatch.vehicle.vehicle import WINGED

_SEA_LEVEL_PA, _SEA_LEVEL_DENSITY = 101325.0, 1.225
_DENSITY_EXPONENT = 0.81
"""Of the pressure, in the standard atmosphere."""
_LEAST_SPEED = 8.0
_AGREEMENT, _AGREEING_S = 0.1, 8.0
_CRUISE_MEMORY_S = 60.0


class WindTriangle(Residual):
    """As a share of the usual ground speed, so that one limit suits a glider and a jet."""

    name, unit = "airspeed", "share"
    needs = (Need("pitot", 0.8, 0.8), Need("velocity", 0.8, 1.5))
    channels = ("pitot",)
    compared_with = ("airspeed", "velocity.north", "velocity.east")
    airframes, regimes = WINGED, IN_THE_AIR - HOVER
    every_s = 0.15

    def start(self) -> None:
        self._cruise = self._age = self._agreed_s = 0.0
        self._is_calibrated = False

    def update(self, now: float) -> bool:
        pitot, velocity, baro = self.tracks["pitot"], self.tracks["velocity"], self.tracks["baro"].value
        north, east, down = velocity.value
        speed = math.hypot(north, east, down)
        if (
            velocity.is_overdue(now)
            or not self.phase.is_flying
            or speed < _LEAST_SPEED / (2 if self.vehicle.regime == "wing" else 0.7)
        ):
            return False
        dt = min(max(pitot.elapsed, self.every_s), 1.0)
        self._age = min(self._age + dt, _CRUISE_MEMORY_S)
        self._cruise += (max(speed, _LEAST_SPEED) - self._cruise) * dt / self._age
        pressure = baro[0] if baro and baro[0] > _SEA_LEVEL_PA / 4 else _SEA_LEVEL_PA
        density = _SEA_LEVEL_DENSITY * (pressure / _SEA_LEVEL_PA) ** _DENSITY_EXPONENT
        airspeed = math.sqrt(2 * abs(pitot.value[0]) / density)
        # Some sources give the pressure before calibration. Then the autopilot's airspeed has to do.
        if self.tracks["airspeed"].has_moved and not self._is_calibrated:
            (indicated,) = self.tracks["airspeed"].value
            flown_by = indicated * math.sqrt(_SEA_LEVEL_DENSITY / density)
            self._agreed_s += dt if abs(airspeed - flown_by) < _AGREEMENT * flown_by else -self._agreed_s
            self._is_calibrated, airspeed = self._agreed_s > _AGREEING_S, flown_by
        self.values = ((airspeed - speed) / self._cruise,)
        self.conditions = (north / speed, east / speed)
        # The wind dies away near the ground, and in a transition the nose need not point into it.
        self.doubt = self.phase.nearness / 2 + _AGREEMENT * (self.vehicle.regime == "transition")
        return True
