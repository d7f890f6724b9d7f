"""An inertial sensor against a second opinion: the other IMU, or the autopilot's own rates."""

import math
from typing import ClassVar

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.bias import Bias
from flightwatch.residuals.check import Check, Need
from flightwatch.vehicle.vehicle import Vehicle


class _Twins(Check):
    subsystem = "imu"
    is_extra = True
    symptom: ClassVar[str] = "imus_disagree"
    part: ClassVar[str]
    floors: ClassVar[tuple[float, float]]
    every_s: ClassVar[float] = 0.35
    within_s: ClassVar[float] = 0.06
    """How far apart two readings may have been taken."""

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._second, self._first = (flight.tracks[need.stream] for need in self.needs)
        self._symptom = Symptom(self.symptom, part=self.part)
        self.symptoms = (self._symptom,)
        self._axes = [Bias(*self.floors) for _ in range(3)]
        self._rate = flight.tracks["rate"]
        self._then = now

    def update(self, now: float) -> None:
        dt = now - self._then
        if dt < self.every_s:
            return
        first, second = self._first, self._second
        if abs(first.closed_at - second.closed_at) > self.within_s:
            return
        self._then, dt = now, min(dt, 1.0)
        (x, y, z), (x2, y2, z2), (axis_x, axis_y, axis_z) = first.value, second.value, self._axes
        # Readings that are taken apart differ, most of all in a turn.
        apart_s = min(self.within_s, first.period + second.period)
        leeway = (1 + 11 * apart_s) * (1 + (0.5 + 2 * apart_s) * math.hypot(*self._rate.value))
        evidence = (
            axis_x.judge(x - x2, dt, leeway, now),
            axis_y.judge(y - y2, dt, leeway, now),
            axis_z.judge(z - z2, dt, leeway, now),
        )
        worst = max(evidence)
        self._symptom.evidence = worst * self.phase.is_aloft
        axis = evidence.index(worst)
        self._symptom.channels = (first.stream.channels[axis], second.stream.channels[axis])


class TwinAccels(_Twins):
    needs = (Need("accel2", 0.8, 0.8), Need("accel", 0.8, 0.8))
    part, floors = "accelerometers", (2.0, 1.2)


class TwinGyros(_Twins):
    needs = (Need("gyro2", 0.8, 0.8), Need("gyro", 0.8, 0.8))
    part, floors = "gyros", (0.12, 0.04)


class GyroAgainstRate(_Twins):
    """These differ by the bias that the autopilot has estimated, or has escaped by changing its IMU."""

    needs = (Need("rate", 0.8, 0.8), Need("gyro", 0.8, 0.8))
    symptom, part, floors, every_s, within_s = "gyro_bias", "gyro", (0.07, 0.03), 0.35, 1.2
