"""A plane's control surfaces: does it roll and pitch as it is asked to, and fly straight through the air?"""

import math

from flightwatch.detection.checks.check import PLANE, Check, Need
from flightwatch.detection.checks.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.detection.flight import Flight
from flightwatch.detection.symptom import Symptom


class _Response:
    """An autopilot turns toward its target at a rate in step with the error. This finds error with no turn."""

    __slots__ = ("_age", "_error", "_error_by_rate", "_gauge", "_rate", "_rate_squared", "_trim", "residual")

    def __init__(self, floor: float, margin: float) -> None:
        self._gauge = Gauge(floor, margin, delay_s=4)
        self._error = self._rate = self._trim = self._age = self.residual = 0.0
        self._rate_squared, self._error_by_rate = 0.003, 0.003 * 0.9

    def judge(self, error: float, rate: float, dt: float, now: float) -> float:
        self._age += dt
        self._error += dt / (dt + 0.6) * (error - self._trim - self._error)
        self._rate += dt / (dt + 0.45) * (rate - self._rate)
        error, rate = self._error, self._rate
        seconds = self._error_by_rate / self._rate_squared
        unanswered = error - seconds * rate
        size = (unanswered if error > 0 else -unanswered) - 0.15 * abs(seconds * rate)
        evidence = self._gauge.read(size if size > 0 else 0.0, now)
        if evidence < 0.6:
            gain = dt / 40
            self._rate_squared += gain * (rate * rate + 1e-4 - self._rate_squared)
            self._error_by_rate += gain * (max(error * rate, 0.0) + 0.9e-4 - self._error_by_rate)
            self._trim += unanswered * dt / min(self._age + 2, 30.0)
        self.residual = RESIDUAL_SCALE * unanswered / self._gauge.limit
        return evidence


class AttitudeResponse(Check):
    subsystem = "control"
    airframes = PLANE
    needs = (Need("attitude", 1.5, 2), Need("attitude_target", 1.5, 2))

    def __init__(self, flight: Flight, now: float) -> None:
        super().__init__(flight, now)
        self._attitude, self._target = flight.tracks["attitude"], flight.tracks["attitude_target"]
        self._aileron = Symptom("aileron", ("attitude.roll", "gyro.x"), residuals=("attitude.roll",))
        self._elevator = Symptom("elevator", ("attitude.pitch", "gyro.y"), residuals=("attitude.pitch",))
        self.symptoms = (self._aileron, self._elevator)
        self._row = flight.add_residuals("attitude.roll", "attitude.pitch")
        self._roll, self._pitch = _Response(0.12, 2.0), _Response(0.11, 2.0)
        self._last_target = self._target.value

    def update(self, now: float) -> None:
        attitude, dt = self._attitude, self._attitude.elapsed
        roll_target0, pitch_target0 = self._last_target
        self._last_target = roll_target, pitch_target = self._target.value
        if dt > 1 or not (self.phase.is_clear and self.flight.follows_targets):
            self.rest()
            return
        (roll, pitch, _), (roll0, pitch0, _) = attitude.value, attitude.previous
        rolled = math.remainder(roll - roll0, math.tau)
        roll_error = (roll_target + roll_target0 + rolled) / 2 - roll
        pitch_error = (pitch_target + pitch_target0 - pitch - pitch0) / 2
        self._aileron.evidence = self._roll.judge(roll_error, rolled / dt, dt, now)
        self._elevator.evidence = self._pitch.judge(pitch_error, (pitch - pitch0) / dt, dt, now)
        self.flight.ring.put(self._row, (self._roll.residual, self._pitch.residual))


class Sideslip(Check):
    """A rudder that runs away swings the nose at once, and the side force follows."""

    subsystem = "control"
    airframes = PLANE
    needs = (Need("accel", 3, 8), Need("gyro", 3, 8))

    def __init__(self, flight: Flight, now: float) -> None:
        super().__init__(flight, now)
        self._accel, self._gyro = flight.tracks["accel"], flight.tracks["gyro"]
        self._symptom = Symptom("rudder", ("accel.y", "gyro.z"), residuals=("sideslip",))
        self.symptoms = (self._symptom,)
        self._row = flight.add_residuals("sideslip")
        self._gauge = Gauge(1.5, 2.0)
        self._side = self._usual_side = self._accel.value[1]
        self._yaw_rate = self._gyro.value[2]
        self._swing = self._rolling = 0.0

    def update(self, now: float) -> None:
        dt, side = min(self._accel.elapsed, 1.0), self._accel.value[1]
        roll_rate, _, yaw_rate = self._gyro.value
        self._usual_side += (
            dt / (dt + (1.5 if self._symptom.evidence < 0.7 else 30)) * (side - self._usual_side)
        )
        self._yaw_rate += dt / (dt + 1) * (yaw_rate - self._yaw_rate)
        self._rolling += dt / (dt + 1) * (abs(roll_rate) - self._rolling)
        force, last = side - self._usual_side, self._side
        self._side = force
        if abs(force) > abs(last):
            force = last if force * last > 0 else 0.0  # one is a spike
        # The air pushes against the way the nose swung. A sensor's bias comes with no swing.
        self._swing = max(abs(yaw_rate - self._yaw_rate), self._swing * (1 - dt / 4))
        size = min(abs(force), 12 * self._swing) / (1 + 2 * self._rolling)
        is_judged = self.phase.is_clear and self.flight.follows_targets
        self._symptom.evidence = self._gauge.read(size, now) if is_judged else 0.0
        self.flight.ring.put(self._row, (RESIDUAL_SCALE * math.copysign(self._symptom.evidence, force),))
