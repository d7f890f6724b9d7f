"""Meeting the ground too hard: an impact, or a hard landing."""

import math
from collections import deque

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import Check, Need
from flightwatch.telemetry.streams import GRAVITY
from flightwatch.vehicle.vehicle import Vehicle

_HARD_LANDING_G = 2.3
"""Over 100 ms. Single samples pass this on healthy flights."""
_HARD_SINK = 1.4
_NEAR_GROUND_M = 3.0
_IMPACT_PEAK_G = 14.0
_IMPACT_MEAN_G = 4.0
_IMPACT_SPIN = 2.0


class Contact(Check):
    subsystem = "airframe"
    needs = (Need("accel", 3, 20),)

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._accel, self._gyro = flight.tracks["accel"], flight.tracks["gyro"]
        self._landing = Symptom("hard_landing", ("accel.z",))
        self._impact = Symptom("impact", ("accel.z", "accel.x", "accel.y"))
        self.symptoms = (self._landing, self._impact)
        self._is_jolted = False
        self._climbs: deque[float] = deque([0.0], 6)
        self._jolt: tuple[float, float] | None = None
        """When the newest hard stop was, and its evidence."""

    def update(self, now: float) -> None:
        accel, phase = self._accel, self.phase
        self._climbs.append(phase.climb)
        if self._jolt is not None:
            self._follow_jolt(now, *self._jolt)
        was_jolted, self._is_jolted = self._is_jolted, math.dist(accel.value, accel.previous) > 0.4 * GRAVITY
        if not (self._is_jolted or was_jolted):
            self._impact.evidence *= 0.9
            return
        window = max(1, round(0.1 / accel.period))
        recent = [
            accel.recent[-age] for age in range(1, min(len(accel.recent), accel.count + 3 * window) + 1)
        ]
        loads = [
            math.hypot(*map(sum, zip(*recent[age : age + window], strict=True))) / (window * GRAVITY)
            for age in range(len(recent))
        ]
        load, before = max(loads[: accel.count]), loads[min(len(loads) - 1, accel.count + 2 * window - 1)]
        # A pull-out builds up over tenths of a second, and a sensor's spike stops nothing and spins nothing.
        sink = -min(self._climbs)
        stop = min(
            load / _HARD_LANDING_G,
            (load - before) / 1.0,
            sink / _HARD_SINK if phase.knows_climb else math.inf,
        )
        if stop > 0.3 and (self._jolt is None or stop > self._jolt[1]):
            self._jolt = (now, stop)
        peak = max(math.hypot(*sample) for sample in accel.samples) / GRAVITY
        gyro = self._gyro.recent
        spins = [gyro[-age] for age in range(1, min(len(gyro), self._gyro.count + window) + 1)]
        spin = max((math.dist(rates, spins[-1]) for rates in spins), default=0.0)
        violence = min(max(peak / _IMPACT_PEAK_G, (load - before) / _IMPACT_MEAN_G), spin / _IMPACT_SPIN)
        self._impact.evidence = max(violence, self._impact.evidence * 0.9)

    def _follow_jolt(self, now: float, at: float, stop: float) -> None:
        """It was a touchdown if the ground was near, or if the vehicle then comes to rest."""
        phase = self.phase
        is_near = phase.knows_climb and phase.height_m is not None and abs(phase.height_m) < _NEAR_GROUND_M
        if now - at > 1.8:
            self._jolt, self._landing.evidence = None, 0.0
        elif is_near or not phase.is_flying:
            self._landing.evidence = stop
