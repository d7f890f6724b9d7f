"""The gyro against the turning of the attitude, and of the field."""

import math

from flightwatch.residuals.field import EARTH_FIELD_T
from flightwatch.residuals.residual import Need, Residual
from flightwatch.telemetry.tracks import Values

_SCALE_ERROR = 0.04
"""Of a gyro and its mounting, as a share of the rate of turn."""
_ALIASING = 0.6
"""1/s. Each second between samples hides this share of the turn."""
_CONING = 0.03
"""s. Rates do not simply add up over a step in which the axis moves."""
_SKEW = 0.15
"""As a share of the change from hop to hop: the two are not sampled, or filtered, together."""
_LARGEST_CORRECTION = 0.1
"""rad/s. Beyond this it is a jolt that the two caught differently, or plain to see in the attitude."""
_MISCALIBRATION = 0.3
"""Of a compass, as a share of the rate of turn."""
_OUTLIER = 0.3
_LONGEST_STEP_S = 0.8


class GyroAgainstAttitude(Residual):
    name, unit = "gyro", "rad/s"
    needs = (Need("gyro", 3, 8), Need("attitude", 1.5, 2))
    channels = ("gyro.x", "gyro.y", "gyro.z")
    compared_with = ("attitude.roll", "attitude.pitch", "attitude.yaw")

    def start(self) -> None:
        self._gyro, self._attitude = self.tracks["gyro"], self.tracks["attitude"]
        self._felt = (0.0, 0.0, 0.0)
        self._attitude_at = self._gyro_at = -math.inf
        self._reset_rad = 0.0

    def update(self, now: float) -> bool:
        gyro, attitude, motion = self._gyro, self._attitude, self.motion
        elapsed, self._gyro_at = gyro.closed_at - self._gyro_at, gyro.closed_at
        if elapsed > (gyro.count + 1.5) * gyro.period:
            self._attitude_at, elapsed = -math.inf, 0.0
        (x, y, z), (p, q, r) = self._felt, gyro.value
        self._felt = x, y, z = x + p * elapsed, y + q * elapsed, z + r * elapsed
        if attitude.closed_at == self._attitude_at:
            return False
        dt, self._attitude_at = attitude.closed_at - self._attitude_at, attitude.closed_at
        # What the gyro felt after that attitude belongs to the next step.
        beyond, (p, q, r) = gyro.closed_at - attitude.closed_at + gyro.period / 2, gyro.last
        self._felt = p, q, r = p * beyond, q * beyond, r * beyond
        was_reset, self._reset_rad = motion.reset_rad != self._reset_rad, motion.reset_rad
        if dt > _LONGEST_STEP_S or dt > attitude.elapsed + 1e-6 or was_reset or not self.phase.is_flying:
            return False
        about_x, about_y, about_z = motion.turned
        self.values = ((x - p - about_x) / dt, (y - q - about_y) / dt, (z - r - about_z) / dt)
        self.doubt = motion.turning * (_SCALE_ERROR + _ALIASING * gyro.period + _CONING * motion.turning)
        self.doubt += _SKEW * math.dist(gyro.value, gyro.previous)
        return not self._is_outlier(self.values, _OUTLIER)


class GyroAgainstRate(Residual):
    """What the autopilot takes off the gyro: its estimate of the bias, or the gap to the IMU in use."""

    name, unit = "gyro_correction", "rad/s"
    needs = (Need("gyro", 8, 8), Need("rate", 8, 8))
    channels = ("gyro.x", "gyro.y", "gyro.z")
    compared_with = ("rate.x", "rate.y", "rate.z")

    def start(self) -> None:
        self._gyro, self._rate = self.tracks["gyro"], self.tracks["rate"]

    def update(self, now: float) -> bool:
        if not (self._rate.count and self.phase.is_flying):
            return False
        (x, y, z), (p, q, r) = self._gyro.value, self._rate.value
        self.values = (x - p, y - q, z - r)
        self.doubt = _SKEW * (math.dist((x, y, z), self._gyro.previous or (x, y, z)) + self.phase.may_touch)
        self.doubt += max(math.hypot(*self.values) - _LARGEST_CORRECTION, 0.0)
        return not self._is_outlier(self.values, _OUTLIER)


class GyroAgainstField(Residual):
    """The gyro against the turning of the field, which shows a bias even while the estimator believes it."""

    name, unit = "gyro_field", "rad/s"
    needs = (Need("mag", 8, 8), Need("gyro", 8, 8))
    channels = ("gyro.x", "gyro.y", "gyro.z")
    compared_with = ("mag.x", "mag.y", "mag.z")
    every_s = 0.25

    def start(self) -> None:
        self._before: tuple[float, Values, Values] = (-math.inf, (), ())

    def update(self, now: float) -> bool:
        mag, motion = self.tracks["mag"], self.motion
        (then, field0, turned0), self._before = self._before, (now, mag.value, motion.felt)
        dt, strength = now - then, math.hypot(*mag.value)
        if dt > _LONGEST_STEP_S or motion.broken_at >= then or not (strength and self.phase.is_flying):
            return False
        if mag.value == field0:  # a stuck compass is no witness
            return False
        x, y, z = [(new + old) / (2 * strength) for new, old in zip(mag.value, field0, strict=True)]
        dx, dy, dz = [(new - old) / strength for new, old in zip(mag.value, field0, strict=True)]
        p, q, r = [new - old for new, old in zip(motion.felt, turned0, strict=True)]
        # Only the part of a turn that is across the field moves it.
        along = p * x + q * y + r * z
        rates = (
            p - along * x + y * dz - z * dy,
            q - along * y + z * dx - x * dz,
            r - along * z + x * dy - y * dx,
        )
        # A step in the compass lasts one reading, so a limit on each keeps it from adding up to a bias.
        scale = min(1.0, _OUTLIER * dt / (math.hypot(*rates) or 1.0)) / dt
        self.values = (rates[0] * scale, rates[1] * scale, rates[2] * scale)
        self.doubt = _MISCALIBRATION * motion.turning + _OUTLIER * self.phase.nearness
        # A turn keeps the field's strength. A compass that does not, or has the wrong one, is a poor witness.
        self.doubt += abs(strength - math.hypot(*field0)) / (strength * dt)
        self.doubt += _OUTLIER * (not EARTH_FIELD_T[0] < strength < EARTH_FIELD_T[1])
        return True
