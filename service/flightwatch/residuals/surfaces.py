"""A plane's control surfaces: does it roll and pitch as it is asked to, and fly straight through the air?"""

import math
from collections import deque

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import PLANE, Check, Need
from flightwatch.residuals.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.vehicle.vehicle import Vehicle

_WELL_TRIED = 0.3
"""rad2 s of roll error, a few turns, after which the usual response is known."""
_NOSE_DOWN = -0.13
_BRISK = 1.1
"""rad/s. A plane that turns this fast toward its target is at the autopilot's limit, and doing well."""


class _Response:
    """An autopilot turns at a rate in step with its error. This finds an error that gets no turn."""

    def __init__(self, floor: float, target: float) -> None:
        self._gauge = Gauge(floor, 1.5, delay_s=4)
        self._error = self._rate = self._lack = self.error = self.residual = 0.0
        self._rate_squared = self._error_by_rate = 0.0
        self._target = self._last_target = target
        self._surprise = self._trim = 0.0

    def judge(self, target: float, angle: float, rate: float, dt: float, now: float) -> float:
        seconds = (self._error_by_rate + 0.9e-3) / (self._rate_squared + 1e-3)
        error = (target + self._last_target) / 2 - (angle - rate * dt / 2)  # both half way through the step
        self.error, error = error, error - self._trim
        self._last_target = target
        if (rate if error > 0 else -rate) > _BRISK and abs(error) > abs(seconds * rate):
            error = seconds * rate
        slow, quick = dt / (0.6 + dt / 2), dt / (0.5 + dt / 2)
        # No plane follows a target that leaps.
        self._target += dt / (0.1 + dt) * (target - self._target)
        self._surprise += slow * (abs(target - self._target) - self._surprise)
        self._error = error = self._error + slow * (error - self._error)
        self._rate = rate = self._rate + quick * (rate - self._rate)
        unanswered = error - seconds * rate
        # A gust throws the plane off, and then it comes back. Neither is a surface that fails to answer.
        lack = min(unanswered if error > 0 else -unanswered, abs(error) + 0.03)
        self._lack += quick * (lack - self._surprise - self._lack)
        evidence = self._gauge.read(self._lack if self._lack > 0 else 0.0, now)
        if evidence < 0.4:
            self._trim += dt / 40 * unanswered
            self._rate_squared += dt / 40 * (rate * rate - self._rate_squared)
            self._error_by_rate += dt / 40 * (abs(error * rate) - self._error_by_rate)
        self.residual = RESIDUAL_SCALE * unanswered / self._gauge.limit
        return evidence


class _Authority:
    """One aileron of two that sticks halves the roll rate for a given error. This adds up the shortfall."""

    def __init__(self) -> None:
        self._gauge = Gauge(0.072, 1.7, delay_s=4)
        self._delayed = self._error = self._rate = self._fastest = self._shortfall = 0.0
        self._error_squared = self._error_by_rate = 0.0
        self._lessons: deque[tuple[float, float, float]] = deque()
        self._brisk_at = -math.inf

    def judge(self, error: float, rate: float, dt: float, now: float) -> float:
        gain = dt / (dt + 0.25)
        leap = abs(error - self._delayed)
        self._delayed += gain * (error - self._delayed)
        self._error = error = self._error + gain * (self._delayed - self._error)
        self._rate = rate = self._rate + gain * (rate - self._rate)
        response = (self._error_by_rate + 0.06) / (self._error_squared + 0.05)
        usual = error * response
        weight = max(-0.6, min(usual, 0.6))
        if abs(rate) > self._fastest:
            self._fastest = abs(rate)
        if abs(usual) > 1.4 * self._fastest:  # it may never have been able to
            usual = math.copysign(1.4 * self._fastest, usual)
        if abs(rate) > _BRISK or leap > 0.7:
            self._brisk_at = now
        shortfall = self._shortfall * (1 - dt / 10) + dt * weight * (0.82 * usual - rate)
        self._shortfall = shortfall = shortfall if shortfall > 0 and now - self._brisk_at > 2 else 0.0
        # The lags above suit neither a very crisp plane nor one that is always at its limit.
        trust = min(
            1.0,
            self._error_squared / _WELL_TRIED,
            (1.4 / max(response, 1.4)) ** 3,
            (self._fastest / 0.5) ** 2,
        )
        evidence = self._gauge.read(shortfall * trust, now)
        # The usual response is learnt late, so that a fault has time to show against it.
        self._lessons.append((now, dt * error * error, dt * error * rate))
        while now - self._lessons[0][0] > 8:
            _, error_squared, error_by_rate = self._lessons.popleft()
            if evidence < 1:
                self._error_squared += error_squared - self._error_squared * dt / 300
                self._error_by_rate += error_by_rate - self._error_by_rate * dt / 300
        return evidence


class AttitudeResponse(Check):
    subsystem = "control"
    airframes = PLANE
    needs = (Need("attitude", 1.5, 2), Need("attitude_target", 1.5, 2))

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._attitude, self._target = flight.tracks["attitude"], flight.tracks["attitude_target"]
        self._aileron = Symptom("aileron", ("attitude.roll", "gyro.x"), residuals=("attitude.roll",))
        self._elevator = Symptom("elevator", ("attitude.pitch", "gyro.y"), residuals=("attitude.pitch",))
        self.symptoms = (self._aileron, self._elevator)
        self._rows = flight.add_residuals("attitude.roll", "attitude.pitch")
        roll_target, pitch_target = self._target.value
        self._roll, self._pitch = _Response(0.22, roll_target), _Response(0.2, pitch_target)
        self._authority = _Authority()

    def update(self, now: float) -> None:
        attitude, dt = self._attitude, self._attitude.elapsed
        if dt > 0.9 or not (self.phase.is_clear and self.flight.follows_targets):
            self.rest()
            return
        (roll, pitch, _), (roll0, pitch0, _) = attitude.value, attitude.previous
        roll_target, pitch_target = self._target.value
        roll_rate = math.remainder(roll - roll0, math.tau) / dt
        unanswered = self._roll.judge(roll_target, roll, roll_rate, dt, now)
        self._aileron.evidence = max(unanswered, self._authority.judge(self._roll.error, roll_rate, dt, now))
        self._elevator.evidence = self._pitch.judge(pitch_target, pitch, (pitch - pitch0) / dt, dt, now)
        if pitch_target > pitch > _NOSE_DOWN:
            self._elevator.evidence = 0.0  # no elevator holds up the nose of a plane that lacks power
        self.flight.ring.put(self._rows, (self._roll.residual, self._pitch.residual))


class Sideslip(Check):
    """A rudder that runs away swings the nose at once, and the side force follows."""

    subsystem = "control"
    airframes = PLANE
    needs = (Need("accel", 3, 8), Need("gyro", 3, 8))

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._accel, self._gyro = flight.tracks["accel"], flight.tracks["gyro"]
        self._symptom = Symptom("rudder", ("accel.y", "gyro.z"), residuals=("sideslip",))
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals("sideslip")
        self._gauge = Gauge(1.8, 2.0)
        self._usual_side = self._accel.value[1]
        self._forces: deque[float] = deque()
        self._yaw_rate = self._gyro.value[2]
        self._swing = self._rolling = 0.0

    def update(self, now: float) -> None:
        dt, side = min(self._accel.elapsed, 1.0), self._accel.value[1]
        roll_rate, _, yaw_rate = self._gyro.value
        self._usual_side += (
            dt / (dt + (2.5 if self._symptom.evidence < 0.7 else 30)) * (side - self._usual_side)
        )
        self._yaw_rate += dt / (dt + 1) * (yaw_rate - self._yaw_rate)
        self._rolling += dt / (dt + 1) * (abs(roll_rate) - self._rolling)
        force, forces = side - self._usual_side, self._forces
        forces.append(force)
        while len(forces) > (4 if dt < 0.15 else 2):
            forces.popleft()
        # The nose turns into a side gust within a few tenths of a second. A rudder keeps it out.
        force = max(0.0, min(forces)) + min(0.0, max(forces))
        # The air pushes against the way the nose swung. A sensor's bias comes with no swing.
        self._swing = max(abs(yaw_rate - self._yaw_rate), self._swing * (1 - dt / 4))
        size = min(abs(force), 12 * self._swing) / (1 + 2 * self._rolling)
        is_judged = self.phase.is_clear and self.flight.follows_targets
        self._symptom.evidence = self._gauge.read(size, now) if is_judged else 0.0
        self.flight.ring.put(self._rows, (RESIDUAL_SCALE * math.copysign(self._symptom.evidence, force),))
