"""Vibration against its own level and the throttle."""

import math
from collections import deque

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import Check, Need
from flightwatch.residuals.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.residuals.throttle_fit import ThrottleFit
from flightwatch.vehicle.vehicle import Vehicle

_CHANNELS = ("vibration.x", "vibration.y", "vibration.z")
_HARMFUL = 30.0
"""m/s2, from which ArduPilot warns of trouble with position hold."""
_MANY_TIMES = 2.5
_QUIET = 0.05
"""m/s2 that are added to the level, so that a ratio of two small levels means nothing."""


class VibrationRise(Check):
    """Speed and wind also raise vibration, but slowly: a sudden rise counts, and a slow one only if large."""

    subsystem = "airframe"
    spans_outages = True
    needs = (Need("vibration", 0.8, 1.5),)

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._vibration, self._throttle = flight.tracks["vibration"], flight.tracks["throttle"]
        self._symptom = Symptom("vibration", _CHANNELS, residuals=("vibration",))
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals("vibration")
        self._fit = ThrottleFit(2.0)
        self._gauge = Gauge(0.26 if flight.airframe == "plane" else 0.5, 3.0, delay_s=4)
        self._recent: deque[tuple[float, float, float]] = deque()
        self._judged_at = now
        self._before: float | None = None
        """The level before a rise that still lasts."""
        self._usual = self._lasting = self._age = self._sudden = 0.0

    def update(self, now: float) -> None:
        x, y, z = levels = self._vibration.value
        dt = min(self._vibration.elapsed, 1.0)
        if not self.phase.is_clear or min(levels) < 0:
            self._symptom.evidence = 0.0
            self._recent.clear()
            return
        level = (x + y + z) / 3 + _QUIET
        # A multirotor's throttle hardly varies, and jitters when it shakes.
        is_throttled = self._throttle.has_moved and self.flight.airframe != "multirotor"
        throttle = self._throttle.value[0] if is_throttled else 0.5
        excess = self._fit.excess(level, throttle, dt, self._symptom.evidence < 0.7)
        if self._fit.leeway == math.inf:
            self._recent.clear()
            self._sudden = 0.0
        else:
            self._recent.append((now, excess, throttle))
        if self._recent and now - self._judged_at > 0.45:
            self._judged_at, self._sudden = now, self._judge_rise(now)
            if not self._throttle.has_moved and self.flight.airframe != "multirotor":
                self._sudden = min(self._sudden, max(levels) / (_HARMFUL / 2))  # the throttle may have opened

        self._age += dt
        self._usual += (level - self._usual) * dt / min(self._age, 600.0)
        self._lasting += (
            (min(max(levels) / _HARMFUL, level / self._usual / _MANY_TIMES) - self._lasting) * dt / (dt + 2)
        )
        self._symptom.evidence = evidence = max(self._sudden, self._lasting)
        if evidence > self._symptom.stirs_at:
            self._symptom.channels = tuple(
                name for _, name in sorted(zip(levels, _CHANNELS, strict=True), reverse=True)
            )
        self.flight.ring.put(self._rows, (RESIDUAL_SCALE * excess / (1 + self._fit.leeway),))

    def _judge_rise(self, now: float) -> float:
        """Two spells on either side of a short gap must each be level, and far apart."""
        recent = self._recent
        while now - recent[0][0] > 4.2:
            recent.popleft()
        before = [level for time, level, _ in recent if now - time > 2.1]
        after = [level for time, level, _ in recent if now - time < 1.4]
        if len(before) < 2 or len(after) < 2 or len(recent) < 6:
            return 0.0
        low, high = sum(before) / len(before), sum(after) / len(after)
        if self._before is not None and high - self._before > self._gauge.limit / 2:
            return (high - self._before) / self._gauge.limit
        sway = (max(before) - min(before) + max(after) - min(after)) / 4
        throttles = [throttle for _, _, throttle in recent]
        sway += 0.8 * math.log(max(throttles) / min(throttles))
        evidence = self._gauge.read(max(0.0, high - low - sway) / (0.8 + self._vibration.period), now)
        self._before = low if evidence >= 1 else None
        return evidence
