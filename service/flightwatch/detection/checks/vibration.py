"""Vibration against its own level and the throttle."""

from flightwatch.detection.checks.check import Check, Need
from flightwatch.detection.checks.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.detection.checks.throttle_fit import ThrottleFit
from flightwatch.detection.flight import Flight
from flightwatch.detection.symptom import Symptom

_CHANNELS = ("vibration.x", "vibration.y", "vibration.z")
_HARMFUL = 30.0
"""m/s2, from which ArduPilot warns of trouble with position hold."""
_MANY_TIMES = 2.5
_QUIET = 0.1
"""m/s2 that are added to each axis, so that a ratio of two small levels means nothing."""


class VibrationRise(Check):
    """Speed and wind also raise vibration, but slowly: a sudden rise counts, and a slow one only if large."""

    subsystem = "airframe"
    needs = (Need("vibration", 0.8, 1.5),)

    def __init__(self, flight: Flight, now: float) -> None:
        super().__init__(flight, now)
        self._vibration, self._throttle = flight.tracks["vibration"], flight.tracks["throttle"]
        self._symptom = Symptom("vibration", _CHANNELS, residuals=("vibration",))
        self.symptoms = (self._symptom,)
        self._row = flight.add_residuals("vibration")
        self._fit = ThrottleFit(2.0)
        self._gauge = Gauge(0.25, 2.2)
        self._recent = self._last_rise = 0.0
        self._usual: float | None = None
        self._lasting = 0.0

    def update(self, now: float) -> None:
        x, y, z = levels = self._vibration.value
        dt = min(self._vibration.elapsed, 1.0)
        if not self.phase.is_clear or min(levels) < 0:
            self._symptom.evidence = 0.0
            return
        level = ((x + _QUIET) * (y + _QUIET) * (z + _QUIET)) ** (1 / 3)
        throttle = self._throttle.value[0] if self._throttle.has_moved else 0.5
        excess = self._fit.excess(level, throttle, dt, self._symptom.evidence < 0.7)
        rise = (excess - self._recent) / self._fit.leeway
        sudden = self._gauge.read(min(rise, self._last_rise), now)
        if not self._throttle.has_moved and self.flight.airframe != "multirotor":
            sudden = min(sudden, max(levels) / (_HARMFUL / 2))  # the throttle may have opened
        self._last_rise = rise
        self._recent += (
            (excess - self._recent) * dt / (dt + (1.0 if rise < 0.6 * self._gauge.limit else 60.0))
        )

        usual = self._usual = self._usual or level
        self._usual += (level - usual) * dt / min(now - self.started_at + 1, 600.0)
        self._lasting += (
            (min(max(levels) / _HARMFUL, level / usual / _MANY_TIMES) - self._lasting) * dt / (dt + 2)
        )
        self._symptom.evidence = evidence = max(sudden, self._lasting)
        if evidence > 0.5:
            self._symptom.channels = tuple(
                name for _, name in sorted(zip(levels, _CHANNELS, strict=True), reverse=True)
            )
        self.flight.ring.put(self._row, (RESIDUAL_SCALE * rise / self._gauge.limit,))
