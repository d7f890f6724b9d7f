"""A plane's thrust: the power that the throttle draws, and the push that it gives."""

import math
from collections import deque

from flightwatch.detection.checks.check import PLANE, Check, Need
from flightwatch.detection.checks.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.detection.checks.throttle_fit import ThrottleFit
from flightwatch.detection.flight import Flight
from flightwatch.detection.symptom import Symptom
from flightwatch.telemetry.streams import GRAVITY


class EnginePower(Check):
    """A motor that stops, or sheds its propeller, draws less current for the same throttle."""

    subsystem = "propulsion"
    airframes = PLANE
    needs = (Need("current", 0.8, 0.8), Need("throttle", 1.5, 1.5))
    is_extra = True

    def __init__(self, flight: Flight, now: float) -> None:
        super().__init__(flight, now)
        self._current, self._throttle = flight.tracks["current"], flight.tracks["throttle"]
        self._symptom = Symptom("engine_power", ("current", "throttle"), residuals=("current",))
        self.symptoms = (self._symptom,)
        self._row = flight.add_residuals("current")
        self._fit = ThrottleFit(2.0)
        self._gauge = Gauge(0.18, 2.5)
        self._last_lack = 0.0

    def update(self, now: float) -> None:
        if not self.phase.is_clear:
            self._symptom.evidence = 0.0
            return
        amps, dt = max(self._current.value[0], 0.0) + 0.3, min(self._current.elapsed, 1.0)
        lack = (
            -self._fit.excess(amps, self._throttle.value[0], dt, self._symptom.evidence < 0.6)
            / self._fit.leeway
        )
        self._symptom.evidence = self._gauge.read(min(lack, 2 * self._last_lack), now)
        self._last_lack = lack
        self.flight.ring.put(self._row, (-RESIDUAL_SCALE * lack / self._gauge.limit,))


class EngineThrust(Check):
    """A lost engine is a sudden loss of forward acceleration, and of vibration, that nobody asked for."""

    subsystem = "propulsion"
    airframes = PLANE
    needs = (Need("accel", 3, 8),)

    def __init__(self, flight: Flight, now: float) -> None:
        super().__init__(flight, now)
        tracks = flight.tracks
        self._accel, self._vibration, self._throttle = (
            tracks["accel"],
            tracks["vibration"],
            tracks["throttle"],
        )
        self._target, self._height_error = tracks["attitude_target"], tracks["height_error"]
        self._airspeed_error = tracks["airspeed_error"]
        self._symptom = Symptom("engine_thrust", ("accel.x", "vibration.x"), residuals=("thrust",))
        self.symptoms = (self._symptom,)
        self._row = flight.add_residuals("thrust")
        self._age = 0.0
        self._push = self._recent_push = self._usual_push = 0.0
        self._drops: deque[tuple[float, float]] = deque()
        self._unrest = 0.0
        self._shake = self._recent_shake = 0.0
        self._usual_energy = self._usual_pitch = self._recent_throttle = 0.0

    def update(self, now: float) -> None:
        dt = self._accel.elapsed
        if dt > 1 or not self.phase.is_clear:
            self._age = self._symptom.evidence = 0.0
            return
        self._age = age = self._age + dt
        first = dt / age  # each mean starts as a plain average
        x, _, z = self._accel.value
        # Lift leans forward as the load rises, which the forward axis takes for thrust.
        self._push = push = self._push + max(dt / (dt + 0.11), first) * (
            x - 0.3 * (z / GRAVITY) ** 2 - self._push
        )
        self._recent_push += max(dt / (dt + 1), first) * (push - self._recent_push)
        self._usual_push += max(dt / 30, first) * (push - self._usual_push)
        drop = self._recent_push - push
        drops = self._drops
        drops.append((now, drop))
        while now - drops[0][0] > 0.75:
            self._unrest += max(dt / 4, first) * (drops.popleft()[1] ** 2 - self._unrest)

        if self._vibration.count:
            self._shake = math.log(abs(self._vibration.value[0]) + 0.02)
        self._recent_shake += max(dt / 2, first) * (self._shake - self._recent_shake)
        loss = drop + 0.45 * (self._usual_push - push) + 0.35 * (self._recent_shake - self._shake)
        loss -= 2.3 * math.sqrt(self._unrest) + self._asked_for(dt, first)
        self._symptom.evidence = evidence = loss / (0.7 + 4 * first / dt)
        self.flight.ring.put(self._row, (RESIDUAL_SCALE * evidence,))

    def _asked_for(self, dt: float, first: float) -> float:
        """How much of a loss the autopilot may itself have chosen."""
        if self._throttle.has_moved:
            throttle = self._throttle.value[0]
            self._recent_throttle = max(
                throttle, self._recent_throttle + dt / 8 * (throttle - self._recent_throttle)
            )
            return 20 * (self._recent_throttle - throttle) + 20 * max(0.0, 0.25 - throttle)
        if not (self._height_error.value and self._airspeed_error.value and self._target.value):
            return math.inf
        # With no throttle to read: it closes the throttle when the plane is too high or fast, or is to descend.
        wanted, pitch = (
            self._height_error.value[0] + 1.6 * self._airspeed_error.value[0],
            self._target.value[1],
        )
        gain = max(dt / 10, first)
        self._usual_energy += gain * (wanted - self._usual_energy)
        self._usual_pitch += gain * (pitch - self._usual_pitch)
        return 0.14 * max(0.0, self._usual_energy - wanted) + 3 * max(0.0, self._usual_pitch - pitch)
