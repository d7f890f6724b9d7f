"""How the vehicle lies and turns, worked out once a hop for every residual to share."""

import math
from math import cos, sin

from flightwatch.telemetry.streams import GRAVITY
from flightwatch.telemetry.tracks import Track, Tracks

Vector = tuple[float, float, float]

_LONGEST_CARRY_S = 0.6
"""A rate of turn says little about the attitude further off than this."""
_RESET_RAD = 0.08
"""An attitude that steps this far beyond what the gyro felt has been reset by the estimator."""


class Motion:
    def __init__(self, tracks: Tracks) -> None:
        self._attitude, self._gyro, self._accel = tracks["attitude"], tracks["gyro"], tracks["accel"]
        self.rotation = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
        """Body to world, row by row. The last row is "down" in the body's frame."""
        self.turned: Vector = (0.0, 0.0, 0.0)
        """The rotation from the attitude before to the newest, in the body's frame."""
        self.rates: Vector = (0.0, 0.0, 0.0)
        self.felt: Vector = (0.0, 0.0, 0.0)
        """The integral of the gyro."""
        self.turning = 0.0
        """The size of `rates`."""
        self.reset_rad = 0.0
        """The sum of the estimator's resets of its attitude."""
        self.acceleration: Vector = (0.0, 0.0, 0.0)
        """In the world's frame, by the accelerometer."""
        self.inertial: Vector = (0.0, 0.0, 0.0)
        """Its integral: a velocity from an arbitrary origin."""
        self.broken_at = -math.inf
        """When that integral last missed a part."""

    def update(self, now: float) -> None:
        attitude, gyro, accel = self._attitude, self._gyro, self._accel
        feels = now - gyro.closed_at < _LONGEST_CARRY_S
        if gyro.count:
            self.rates = p, q, r = gyro.value  # type: ignore[assignment]
            dt, (x, y, z) = min(gyro.elapsed, _LONGEST_CARRY_S), self.felt
            self.felt = (x + p * dt, y + q * dt, z + r * dt)
        if attitude.count:
            self._turn(*attitude.value)
            (x, y, z), dt = self.turned, attitude.elapsed
            if not feels:
                self.rates = (x / dt, y / dt, z / dt)
            elif (
                excess := math.hypot(x, y, z) - 2 * max(self.turning, math.hypot(*self.rates)) * dt
            ) > _RESET_RAD:
                self.reset_rad += excess + _RESET_RAD
        self.turning = math.hypot(*self.rates)
        if accel.count:
            north, east, down = self.to_world(accel)
            self.acceleration = (north, east, down + GRAVITY)
            dt = accel.elapsed
            if dt > _LONGEST_CARRY_S or dt > (accel.count + 2.5) * accel.period or attitude.is_overdue(now):
                self.broken_at = now
            else:
                north0, east0, down0 = self.inertial
                self.inertial = (north0 + north * dt, east0 + east * dt, down0 + (down + GRAVITY) * dt)

    def to_world(self, track: Track) -> Vector:
        """A sensor's newest value, allowing for the turn between its time and the attitude's."""
        x, y, z = track.value
        lag = track.centred_at - self._attitude.closed_at
        if -_LONGEST_CARRY_S < lag < _LONGEST_CARRY_S:
            p, q, r = self.rates
            x, y, z = x + lag * (q * z - r * y), y + lag * (r * x - p * z), z + lag * (p * y - q * x)
        a, b, c, d, e, f, g, h, i = self.rotation
        return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z

    def to_body(self, north: float, east: float, down: float) -> Vector:
        a, b, c, d, e, f, g, h, i = self.rotation
        return (
            a * north + d * east + g * down,
            b * north + e * east + h * down,
            c * north + f * east + i * down,
        )

    def _turn(self, roll: float, pitch: float, yaw: float) -> None:
        sr, cr, sp, cp, sy, cy = sin(roll), cos(roll), sin(pitch), cos(pitch), sin(yaw), cos(yaw)
        a0, b0, c0, d0, e0, f0, g0, h0, i0 = self.rotation
        self.rotation = a, b, c, d, e, f, g, h, i = (
            cp * cy, sr * sp * cy - cr * sy, cr * sp * cy + sr * sy,
            cp * sy, sr * sp * sy + cr * cy, cr * sp * sy - sr * cy,
            -sp, sr * cp, cr * cp,
        )  # fmt: skip
        # The skew part of the old rotation's transpose times the new is the axis times the angle's sine.
        x = (c0 * b + f0 * e + i0 * h - b0 * c - e0 * f - h0 * i) / 2
        y = (a0 * c + d0 * f + g0 * i - c0 * a - f0 * d - i0 * g) / 2
        z = (b0 * a + e0 * d + h0 * g - a0 * b - d0 * e - g0 * h) / 2
        sine = math.hypot(x, y, z)
        trace = a0 * a + b0 * b + c0 * c + d0 * d + e0 * e + f0 * f + g0 * g + h0 * h + i0 * i
        scale = math.atan2(sine, (trace - 1) / 2) / sine if sine else 1.0
        self.turned = (x * scale, y * scale, z * scale)
