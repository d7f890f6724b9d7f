"""Three heights against each other: the barometer's, the GPS's and the integral of the climb rate."""

import math

from flightwatch.residuals.residual import Need, Residual
from flightwatch.telemetry.streams import GRAVITY
from flightwatch.vehicle.phase import pressure_height

_AIR_DENSITY_ERROR = 0.1
"""A metre of pressure height is longer or shorter by this share, between a hot day and a cold one."""
_LAG_S = 0.3
_AIRFLOW = {"hover": 0.6, "transition": 0.6, "wing": 0.1}
"""The share of the dynamic pressure that reaches a barometer."""
_LEAN_M = {"hover": 8.0, "transition": 8.0, "wing": 2.0}
"""For each radian of lean, which tells of a wind or of braking that the ground speed does not show."""
_GROUND_EFFECT_M = 4.0
_LONGEST_STEP_S = 1.3


class Heights(Residual):
    """Its values are the barometer less the integral, and the barometer less the GPS.

    Without a fix the integral stands in for the GPS.
    """

    name, unit = "heights", "m"
    needs = (Need("baro", 0.8, 0.8), Need("velocity", 0.8, 1.5))
    channels = ("baro", "baro")
    compared_with = ("baro", "gps.altitude", "height", "velocity.down")
    wanders = True

    def start(self) -> None:
        self._baro, self._gps, self._velocity = (
            self.tracks["baro"],
            self.tracks["gps"],
            self.tracks["velocity"],
        )
        self._integral = self._climb = self._slip = self._gps_offset = self._gps_excess = 0.0
        self._then = self._fix_at = -math.inf

    def update(self, now: float) -> bool:
        baro, gps, phase = self._baro, self._gps, self.phase
        if self._velocity.is_overdue(now):
            return False
        time, climb = baro.centred_at, phase.climb
        dt, self._then = time - self._then, time
        if dt < math.inf:
            self._integral += (climb + self._climb) / 2 * dt
            self._slip += (
                abs(climb - self._climb) * dt / 4 * (dt > 2 * baro.period)
                + max(0.0, dt - _LONGEST_STEP_S) ** 2
            )
        self._climb = climb
        if gps.closed_at > self._fix_at:
            excess = gps.value[2] + climb * (time - gps.closed_at) - self._integral
            if gps.closed_at - self._fix_at > 2 * _LONGEST_STEP_S:
                self._gps_offset = excess - self._gps_excess
            self._fix_at, self._gps_excess = gps.closed_at, excess - self._gps_offset
        excess = pressure_height(baro.value[0]) - self._integral
        self.values = (excess, excess - self._gps_excess)
        regime = self.vehicle.regime
        self.conditions = (
            _AIR_DENSITY_ERROR * self._integral,
            _LAG_S * climb,
            _AIRFLOW[regime] * phase.speed**2 / (2 * GRAVITY),
            _LEAN_M[regime] * self.motion.rotation[6],
            _LEAN_M[regime] * self.motion.rotation[7],
            self._slip,
        )
        self.doubt = _GROUND_EFFECT_M * phase.nearness
        return phase.is_flying
