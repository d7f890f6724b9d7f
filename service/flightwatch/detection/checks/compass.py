"""The magnetic field against how the gyro says it should have turned."""

import math

from flightwatch.detection.checks.check import Check, Need
from flightwatch.detection.checks.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.detection.flight import Flight
from flightwatch.detection.symptom import Symptom

_CHANNELS = ("mag.x", "mag.y", "mag.z")
_LEAST_STEP_T = 2.4e-6
_FOLLOWS_IN_S = 0.3


class CompassStep(Check):
    """Follows the field closely, so that only a step stands out and a poor calibration does not."""

    subsystem = "compass"
    needs = (Need("mag", 1.5, 4), Need("gyro", 1.5, 8), Need("accel", 1.5, 4))

    def __init__(self, flight: Flight, now: float) -> None:
        super().__init__(flight, now)
        self._mag, self._gyro, self._accel = (flight.tracks[name] for name in ("mag", "gyro", "accel"))
        self._throttle = flight.tracks["throttle"]
        self._symptom = Symptom("compass_step", residuals=_CHANNELS)
        self.symptoms = (self._symptom,)
        self._row = flight.add_residuals(*_CHANNELS)
        self._gauge = Gauge(_LEAST_STEP_T, 2.5)
        self._expected, self._rates = self._mag.value, self._gyro.value
        self._leeway, self._last_size, self._power = 1.0, 0.0, 0.0

    def update(self, now: float) -> None:
        dt = self._mag.elapsed
        p0, q0, r0 = self._rates
        self._rates = p, q, r = self._gyro.value
        if dt > 1 or not self.phase.is_flying:
            self._expected, self._symptom.evidence = self._mag.value, 0.0
            return
        half = dt / 2
        p, q, r = (p + p0) * half, (q + q0) * half, (r + r0) * half
        x, y, z = self._expected
        x, y, z = x + r * y - q * z, y + p * z - r * x, z + q * x - p * y
        mag_x, mag_y, mag_z = self._mag.value
        off_x, off_y, off_z = mag_x - x, mag_y - y, mag_z - z

        # A compass lags the gyro, and feels the motors' current.
        power = self._throttle.value[0] if self._throttle.has_moved else self._accel.value[0] * 0.1
        self._power += dt / (dt + 0.5) * (power - self._power)
        leeway = 1 + math.hypot(p, q, r) * (1.5 / dt + 10) + 15 * abs(power - self._power)
        self._leeway = leeway = (
            leeway if leeway > self._leeway else self._leeway + dt / (dt + 0.4) * (leeway - self._leeway)
        )
        size = math.hypot(off_x, off_y, off_z) / leeway
        evidence = self._gauge.read(
            size if size < self._last_size else self._last_size, now
        )  # one is a spike
        self._last_size = size
        limit = self._gauge.limit
        if size < 0.7 * limit:
            gain = dt / (dt + _FOLLOWS_IN_S)
        else:
            gain = dt / (dt + 2) if evidence else 0.0
            self._symptom.channels = (
                max(zip((abs(off_x), abs(off_y), abs(off_z)), _CHANNELS, strict=True))[1],
            )
        self._symptom.evidence = evidence
        self._expected = (x + gain * off_x, y + gain * off_y, z + gain * off_z)
        scale = RESIDUAL_SCALE / (limit * leeway)
        self.flight.ring.put(self._row, (off_x * scale, off_y * scale, off_z * scale))
