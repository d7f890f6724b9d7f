"""The accelerometer against the change in velocity."""

import math

from flightwatch.residuals.residual import Need, Residual
from flightwatch.telemetry.streams import GRAVITY

_SCALE_ERROR = 0.06
"""As a share of the acceleration, for the sensor's scale and the velocity's lag."""
_SKEW_S = 0.03
"""How far the stamps of the accelerometer and the attitude may be apart, besides half a sample."""
_JOLT = 0.15
_SNAPSHOTS_S, _BEAT_S = 0.125, 15.0
"""Samples further apart are snapshots of the vibration, whose beat with them may take this long."""
_OUTLIER = 5.0
_LONGEST_STEP_S = 0.8


class AccelAgainstVelocity(Residual):
    name, unit = "accel", "m/s2"
    needs = (Need("velocity", 1.5, 2), Need("accel", 3, 8), Need("attitude", 1.5, 2))
    channels = ("accel.x", "accel.y", "accel.z")
    compared_with = ("velocity.north", "velocity.east", "velocity.down")
    every_s = 0.15

    def start(self) -> None:
        self._velocity, self._accel = self.tracks["velocity"], self.tracks["accel"]
        self._gap = (0.0, 0.0, 0.0)
        self._then, self._shake = -math.inf, 0.0

    def update(self, now: float) -> bool:
        motion, accel, time = self.motion, self._accel, self._velocity.closed_at
        (north, east, down), (a_north, a_east, a_down) = motion.inertial, motion.acceleration
        v_north, v_east, v_down = self._velocity.value
        ahead = time - accel.closed_at - accel.period / 2
        north0, east0, down0 = self._gap
        self._gap = north, east, down = (
            north + ahead * a_north - v_north,
            east + ahead * a_east - v_east,
            down + ahead * a_down - v_down,
        )
        dt, is_whole, self._then = time - self._then, motion.broken_at < self._then, time
        if not (is_whole and dt < _LONGEST_STEP_S and self.phase.is_flying) or accel.is_overdue(now):
            return False
        self.values = motion.to_body((north - north0) / dt, (east - east0) / dt, (down - down0) / dt)
        swing = motion.turning * (_SKEW_S + accel.period / 2)
        self.doubt = GRAVITY * swing + (_SCALE_ERROR + accel.period) * math.hypot(a_north, a_east, a_down)
        # A jolt falls between two velocities. Few samples alias the vibration, at times to a steady offset.
        change = math.dist(accel.value, accel.previous or accel.value)
        self._shake = max(change, self._shake * (1 - dt / _BEAT_S)) if accel.period > _SNAPSHOTS_S else change
        self.doubt += max(_JOLT, 2 * accel.period) * self._shake
        return not self._is_outlier(self.values, _OUTLIER)
