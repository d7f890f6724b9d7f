"""The barometer against the climb rate and the GPS altitude."""

import math

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import Check, Need
from flightwatch.residuals.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.residuals.step import Step
from flightwatch.telemetry.streams import GRAVITY
from flightwatch.vehicle.phase import pressure_height
from flightwatch.vehicle.vehicle import Vehicle

_MEMORY_S = 15.0


class BaroStep(Check):
    subsystem = "barometer"
    needs = (Need("baro", 0.8, 4), Need("velocity", 0.8, 4, must_move=False))

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._baro = flight.tracks["baro"]
        self._symptom = Symptom("baro_step", ("baro",), residuals=("baro",))
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals("baro")
        self._step = Step(pressure_height(self._baro.value[0]), Gauge(1.35, 3.2), 0.3)
        self._climb = self._slow_climb = self.phase.climb

    def update(self, now: float) -> None:
        dt, phase = self._baro.elapsed, self.phase
        climb = (phase.climb + self._climb) / 2
        self._climb = phase.climb
        self._slow_climb += min(dt, 1.0) * (climb - self._slow_climb)
        leeway = 0.7 + 3 * dt + (0.15 + dt) * abs(climb - self._slow_climb) + 0.5 * dt * abs(climb)
        height = pressure_height(self._baro.value[0])
        # Near the ground the rotors' wash presses on the barometer.
        self._symptom.evidence = self._step.judge(
            height, climb * dt, dt if phase.is_clear else 9, leeway, now
        )
        self.flight.ring.put(self._rows, (self._step.residual,))


class HeightVote(Check):
    """Three measures of height drift apart slowly. The one that leaves the other two is at fault."""

    subsystem = "barometer"
    needs = (Need("gps", 0.8, 0.8), Need("baro", 0.8, 4), Need("velocity", 0.8, 4))

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._gps, self._baro = flight.tracks["gps"], flight.tracks["baro"]
        self._drift = Symptom("baro_drift", ("baro",), residuals=("baro_drift",))
        self._false_climb = Symptom("false_climb", ("accel.z", "velocity.down"))
        self.symptoms = (self._drift, self._false_climb)
        self._rows = flight.add_residuals("baro_drift")
        self._drift_gauge, self._climb_gauge = Gauge(2.0, 4.5, delay_s=10), Gauge(5.5, 3.5, delay_s=10)
        self._then = -math.inf
        self._climbed = 0.0
        self._usual: tuple[float, ...] = (0.0, 0.0, 0.0, 0.0)

    def update(self, now: float) -> None:
        phase, dt = self.phase, now - self._then
        self._climbed += phase.climb * min(self._gps.elapsed, 2.0)
        if dt < 0.35:
            return
        self._then = now
        measures = (
            pressure_height(self._baro.value[0]),
            self._gps.value[2],
            self._climbed,
            phase.speed**2 / (2 * GRAVITY),
        )
        if dt > 3 or not phase.is_clear:
            self._usual = measures
            self.rest()
            return
        baro, gps, climbed, ram = changes = [
            value - usual for value, usual in zip(measures, self._usual, strict=True)
        ]
        self._usual = tuple(
            [usual + change * dt / _MEMORY_S for usual, change in zip(self._usual, changes, strict=True)]
        )
        # The air is rarely at the standard temperature, and speed changes the pressure around the sensor.
        ram_share = 0.06 if self.flight.airframe == "plane" else 0.25
        leeway = 1 + 0.02 * abs(gps) + ram_share * abs(ram) + 0.1 * abs(phase.climb)
        # The autopilot's climb rate goes part of the way with a drifting barometer.
        drift = _shared(baro - gps, 1.5 * (baro - climbed)) / leeway
        self._drift.evidence = self._drift_gauge.read(abs(drift), now)
        self._false_climb.evidence = self._climb_gauge.read(
            abs(_shared(climbed - gps, climbed - baro)) / leeway, now
        )
        self.flight.ring.put(self._rows, (RESIDUAL_SCALE * drift / self._drift_gauge.limit,))


def _shared(one: float, other: float) -> float:
    """What two differences have in common."""
    return 0.0 if one * other <= 0 else one if abs(one) < abs(other) else other
