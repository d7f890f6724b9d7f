"""The gyro against the change in attitude, and the accelerometer against the change in velocity."""

import math
from math import cos, sin
from typing import ClassVar

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.bias import Bias
from flightwatch.residuals.check import Check, Need
from flightwatch.telemetry.streams import GRAVITY
from flightwatch.vehicle.tracks import Values
from flightwatch.vehicle.vehicle import Vehicle

_SHORTEST_STEP_S = 0.15
_LONGEST_STEP_S = 0.8
_STEEPEST_PITCH = 1.2


class _AgainstEstimate(Check):
    """Sums a sensor between two attitudes, and sets the sum against what the autopilot says happened."""

    subsystem = "imu"
    part: ClassVar[str]
    floors: ClassVar[tuple[tuple[float, float], ...]]

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._sensor, self._attitude = flight.tracks[self.needs[0].stream], flight.tracks["attitude"]
        self._symptom = Symptom(
            f"{self._sensor.name}_bias", part=self.part, residuals=self._sensor.stream.channels
        )
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals(*self._sensor.stream.channels)
        self._axes = [Bias(*floors) for floors in self.floors]
        self._sum_x = self._sum_y = self._sum_z = 0.0
        self._then = -math.inf
        self._angles: Values = (0.0, 0.0, 0.0)
        self._leeway = 1.0
        self._unevenness = 0.0
        """Of the estimate's arrival, as on a link that loses some. What is missed must be guessed."""

    def update(self, now: float) -> None:
        sensor = self._sensor
        x, y, z = sensor.value
        elapsed = sensor.elapsed if sensor.elapsed < _LONGEST_STEP_S else 0.0
        self._sum_x += x * elapsed
        self._sum_y += y * elapsed
        self._sum_z += z * elapsed
        time = self._attitude.closed_at
        dt = time - self._then
        if dt < _SHORTEST_STEP_S or self._awaits_estimate(time):
            if not elapsed:
                self._then = -math.inf
            return
        # Carry over what the sensor read after that attitude.
        beyond = sensor.closed_at - time + sensor.period / 2
        x, y, z = sensor.last
        sum_x, sum_y, sum_z = self._sum_x - x * beyond, self._sum_y - y * beyond, self._sum_z - z * beyond
        self._sum_x, self._sum_y, self._sum_z = x * beyond, y * beyond, z * beyond
        roll0, pitch0, yaw0 = self._angles
        self._angles = roll, pitch, yaw = self._attitude.value
        self._then = time
        rolled, pitched = math.remainder(roll - roll0, math.tau), pitch - pitch0
        yawed = math.remainder(yaw - yaw0, math.tau)
        x, y, z = self._expected(
            dt, roll - rolled / 2, pitch - pitched / 2, yaw - yawed / 2, rolled, pitched, yawed
        )
        turning = math.hypot(rolled, pitched, yawed) / dt
        if dt > _LONGEST_STEP_S or not elapsed or abs(pitch) > _STEEPEST_PITCH or not self.phase.is_aloft:
            self._symptom.evidence = 0.0
            return
        leeway = 1 + turning * (1.5 + 90 * sensor.period**2) + max(0.0, 3 * sensor.period - 0.3)
        leeway *= 1 + 2 * self._unevenness
        if not self.phase.is_clear:  # a leg may brush the ground
            leeway += 2
        self._leeway = leeway = (
            leeway if leeway > self._leeway else self._leeway + dt * (leeway - self._leeway)
        )
        axis_x, axis_y, axis_z = self._axes
        evidence = (
            axis_x.judge((sum_x - x) / dt, dt, leeway, now),
            axis_y.judge((sum_y - y) / dt, dt, leeway, now),
            axis_z.judge((sum_z - z) / dt, dt, leeway, now),
        )
        self._symptom.evidence = worst = max(evidence)
        self._symptom.channels = (sensor.stream.channels[evidence.index(worst)],)
        self.flight.ring.put(self._rows, (axis_x.residual, axis_y.residual, axis_z.residual))

    def _awaits_estimate(self, time: float) -> bool:
        return False

    def _expected(
        self, dt: float, roll: float, pitch: float, yaw: float, rolled: float, pitched: float, yawed: float
    ) -> Values:
        """The sensor's sum over a step, given the attitude half way and how it changed."""
        raise NotImplementedError


class GyroAgainstAttitude(_AgainstEstimate):
    needs = (Need("gyro", 3, 8), Need("attitude", 1.5, 2))
    # A compass that is disturbed, as indoors, swings the estimated heading for seconds on end.
    part, floors = "gyro", ((0.06, 0.008), (0.06, 0.008), (0.22, 0.1))

    def _expected(
        self, dt: float, roll: float, pitch: float, yaw: float, rolled: float, pitched: float, yawed: float
    ) -> Values:
        sin_roll, cos_roll, level_yawed = sin(roll), cos(roll), cos(pitch) * yawed
        return (
            rolled - sin(pitch) * yawed,
            cos_roll * pitched + sin_roll * level_yawed,
            cos_roll * level_yawed - sin_roll * pitched,
        )


class AccelAgainstVelocity(_AgainstEstimate):
    needs = (Need("accel", 3, 8), Need("attitude", 1.5, 2), Need("velocity", 1.5, 4))
    part, floors = "accelerometer", ((0.9, 0.3),) * 3

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._velocity = flight.tracks["velocity"]
        self._then_velocity = self._velocity.value

    def _awaits_estimate(self, time: float) -> bool:
        """In a manoeuvre, a velocity that is guessed far ahead looks like a bias."""
        track = self._velocity
        return not track.count and (self._unevenness > 0.1 or track.is_overdue(time))

    def _expected(
        self, dt: float, roll: float, pitch: float, yaw: float, rolled: float, pitched: float, yawed: float
    ) -> Values:
        track = self._velocity
        north, east, down = track.value
        if track.count:
            self._unevenness += 0.05 * (
                min(abs(track.elapsed / track.count / track.period - 1), 1.0) - self._unevenness
            )
        north0, east0, down0 = track.previous or track.value
        ahead = min((self._then - track.closed_at) / track.elapsed, 2.0)
        north, east, down = (
            north + ahead * (north - north0),
            east + ahead * (east - east0),
            down + ahead * (down - down0),
        )
        north0, east0, down0 = self._then_velocity
        self._then_velocity = (north, east, down)
        north, east, down = north - north0, east - east0, down - down0 - GRAVITY * dt
        sin_yaw, cos_yaw, sin_pitch, cos_pitch = sin(yaw), cos(yaw), sin(pitch), cos(pitch)
        forward, right = cos_yaw * north + sin_yaw * east, cos_yaw * east - sin_yaw * north
        under = sin_pitch * forward + cos_pitch * down
        sin_roll, cos_roll = sin(roll), cos(roll)
        return (
            cos_pitch * forward - sin_pitch * down,
            cos_roll * right + sin_roll * under,
            cos_roll * under - sin_roll * right,
        )
