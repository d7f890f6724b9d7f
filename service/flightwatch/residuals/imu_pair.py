"""One IMU against the other."""

import math
from typing import ClassVar

from flightwatch.residuals.residual import Need, Residual
from flightwatch.telemetry.streams import GRAVITY

_MISALIGNMENT = 0.04
"""rad, and as much again of scale."""


class _Pair(Residual):
    at_rest: ClassVar[float]

    def start(self) -> None:
        self._second, self._first = (self.tracks[need.stream] for need in self.needs)

    def update(self, now: float) -> bool:
        first, second = self._first, self._second
        if first.is_overdue(now) or not first.previous or not self.phase.is_flying:
            return False
        (x, y, z), (x2, y2, z2) = first.value, second.value
        self.values = (x - x2, y - y2, z - z2)
        skew = abs(first.centred_at - second.centred_at) / first.elapsed
        self.doubt = _MISALIGNMENT * abs(math.hypot(x, y, z) - self.at_rest) + skew * math.dist(
            first.value, first.previous
        )
        self.doubt += math.dist(first.last, first.value) * 0.7
        # A slow stream's samples are snapshots of the vibration, and too few to average it out.
        self.doubt += min(2 * second.period, 1.0) ** 2 * math.dist(
            second.value, second.previous or first.value
        )
        return True


class GyroPair(_Pair):
    name, unit, at_rest = "gyro_pair", "rad/s", 0.0
    needs = (Need("gyro2", 1.5, 1.5), Need("gyro", 1.5, 1.5))
    channels = ("gyro.x", "gyro.y", "gyro.z")
    compared_with = ("gyro2.x", "gyro2.y", "gyro2.z")


class AccelPair(_Pair):
    name, unit, at_rest = "accel_pair", "m/s2", GRAVITY
    needs = (Need("accel2", 1.5, 1.5), Need("accel", 1.5, 1.5))
    channels = ("accel.x", "accel.y", "accel.z")
    compared_with = ("accel2.x", "accel2.y", "accel2.z")
