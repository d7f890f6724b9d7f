"""The magnetic field: it keeps its strength, and stays put in the world while the vehicle turns."""

import math
from collections.abc import Sequence

from flightwatch.residuals.residual import Need, Residual

EARTH_FIELD_T = (22e-6, 67e-6)
_STEEL_T = 25e-6
"""What reinforced concrete or a parked car adds, close to the ground."""
_MISCALIBRATION_T = 7e-6
"""The offset that a poor calibration leaves. It turns with the vehicle."""
_BRISK = 2.0
"""rad/s. Faster than this, the estimate of the attitude slips."""
_LATENCY_S = 0.06
_MOTOR_FIELD_T = 20e-6
"""What the power wiring may add between idle and full throttle."""
_AXES = ("mag.x", "mag.y", "mag.z")


class FieldStrength(Residual):
    """Its conditions are the field's direction, since an offset shows as a strength that depends on it."""

    name, unit = "field_strength", "T"
    needs = (Need("mag", 0.8, 1.5),)
    channels = _AXES
    every_s = 0.15

    def update(self, now: float) -> bool:
        x, y, z = self.tracks["mag"].value
        strength = math.hypot(x, y, z) or EARTH_FIELD_T[0] / 1000
        self.values = (strength,)
        self.conditions = (x / strength, y / strength, z / strength, self.phase.throttle)
        self.doubt = _STEEL_T * self.phase.nearness
        return self.phase.is_flying

    def blame(self, deviation: Sequence[float]) -> tuple[str, ...]:
        return super().blame(self.conditions)


class FieldBeyondEarth(Residual):
    """By how much the strength is outside what the Earth gives anywhere."""

    name, unit = "field_beyond_earth", "T"
    needs = (Need("mag", 0.8, 0.8),)
    channels = _AXES
    every_s = 0.45

    def update(self, now: float) -> bool:
        strength, (least, most) = math.hypot(*self.tracks["mag"].value), EARTH_FIELD_T
        self.values = (max(strength - most, (least - strength) * most / least, 0.0),)
        self.doubt = _STEEL_T * self.phase.nearness
        return True

    def blame(self, deviation: Sequence[float]) -> tuple[str, ...]:
        return super().blame(self.tracks["mag"].value)


class FieldInWorld(Residual):
    name, unit = "field", "T"
    needs = (Need("mag", 1.5, 1.5), Need("attitude", 1.5, 2))
    channels = _AXES
    compared_with = ("attitude.yaw",)
    wanders = True

    def start(self) -> None:
        self._mag, self._attitude = self.tracks["mag"], self.tracks["attitude"]
        self._slip = 0.0

    def update(self, now: float) -> bool:
        mag, attitude, motion = self._mag, self._attitude, self.motion
        if attitude.is_overdue(now):
            return False
        self.values = motion.to_world(mag)
        strength = math.hypot(*self.values)
        self._slip += max(motion.turning - _BRISK, 0.0) * min(mag.elapsed, 1.0)
        north_x, north_y, north_z, _, _, _, down_x, down_y, _ = motion.rotation
        offset = _MISCALIBRATION_T
        self.conditions = (
            offset * north_x, offset * north_y, offset * north_z, offset * down_x, offset * down_y,
            EARTH_FIELD_T[1] * motion.reset_rad + offset * self._slip, _MOTOR_FIELD_T * self.phase.throttle,
        )  # fmt: skip
        lag = _LATENCY_S + abs(mag.closed_at - attitude.closed_at) / 2
        self.doubt = strength * motion.turning * lag + _STEEL_T * self.phase.nearness
        return self.phase.is_flying

    def blame(self, deviation: Sequence[float]) -> tuple[str, ...]:
        return super().blame(self.motion.to_body(*deviation))
