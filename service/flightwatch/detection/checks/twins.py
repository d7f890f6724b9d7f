"""One IMU against the other."""

from typing import ClassVar

from flightwatch.detection.checks.bias import Bias
from flightwatch.detection.checks.check import Check, Need
from flightwatch.detection.flight import Flight
from flightwatch.detection.symptom import Symptom

_STEP_S = 0.25


class _Twins(Check):
    subsystem = "imu"
    is_extra = True
    part: ClassVar[str]
    floors: ClassVar[tuple[float, float]]

    def __init__(self, flight: Flight, now: float) -> None:
        super().__init__(flight, now)
        self._second, self._first = (flight.tracks[need.stream] for need in self.needs)
        self._symptom = Symptom("imus_disagree", part=self.part)
        self.symptoms = (self._symptom,)
        self._axes = [Bias(*self.floors) for _ in range(3)]
        self._then = now

    def update(self, now: float) -> None:
        first, second, dt = self._first, self._second, now - self._then
        if dt < _STEP_S or abs(first.closed_at - second.closed_at) > 0.06:
            return
        self._then, dt = now, min(dt, 1.0)
        (x, y, z), (x2, y2, z2), (axis_x, axis_y, axis_z) = first.value, second.value, self._axes
        evidence = (
            axis_x.judge(x - x2, dt, 1.0, now),
            axis_y.judge(y - y2, dt, 1.0, now),
            axis_z.judge(z - z2, dt, 1.0, now),
        )
        worst = max(evidence)
        self._symptom.evidence = worst * self.phase.is_flying
        axis = evidence.index(worst)
        self._symptom.channels = (first.stream.channels[axis], second.stream.channels[axis])


class TwinAccels(_Twins):
    needs = (Need("accel2", 3, 3), Need("accel", 3, 3))
    part, floors = "accelerometers", (1.5, 1.0)


class TwinGyros(_Twins):
    needs = (Need("gyro2", 3, 3), Need("gyro", 3, 3))
    part, floors = "gyros", (0.1, 0.03)
