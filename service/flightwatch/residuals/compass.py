"""The magnetic field against how the gyro says it should have turned, and against its own strength."""

import math
from collections import deque

import numpy as np

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import Check, Need
from flightwatch.residuals.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.residuals.kalman import Kalman
from flightwatch.vehicle.tracks import Values
from flightwatch.vehicle.vehicle import Vehicle

_CHANNELS = ("mag.x", "mag.y", "mag.z")
_LEAST_STEP_T = 2.0e-6
_UNKNOWN_POWER = 8.0
"""The leeway where nothing tells how much current the motors draw past the compass."""
_BLAMED_S = 8
_FOLLOWS_IN_S = 0.3


class CompassStep(Check):
    """Follows the field closely, so that only a step stands out and a poor calibration does not."""

    subsystem = "compass"
    needs = (Need("mag", 1.5, 4), Need("gyro", 1.5, 8), Need("accel", 1.5, 4))

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._mag, self._gyro, self._accel = (flight.tracks[name] for name in ("mag", "gyro", "accel"))
        self._throttle = flight.tracks["throttle"]
        self._symptom = Symptom("compass_step", _CHANNELS, residuals=_CHANNELS)
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals(*_CHANNELS)
        self._gauge = Gauge(_LEAST_STEP_T, 3.3)
        self._expected, self._rates = self._mag.value, self._gyro.value
        self._leeway, self._last_size, self._power = 1.0, 0.0, 0.0
        self._unrest = 0.0
        self._sizes = deque([0.0] * 4)
        self._usual_strength = math.hypot(*self._expected)

    def update(self, now: float) -> None:
        dt = self._mag.elapsed
        p0, q0, r0 = self._rates
        self._rates = p, q, r = self._gyro.value
        if dt > 1 or not self.phase.is_aloft:
            self._expected, self._symptom.evidence = self._mag.value, 0.0
            return
        jerk, half = math.hypot(p - p0, q - q0, r - r0), dt / 2
        p, q, r = (p + p0) * half, (q + q0) * half, (r + r0) * half
        x, y, z = self._expected
        x, y, z = x + r * y - q * z, y + p * z - r * x, z + q * x - p * y
        mag_x, mag_y, mag_z = self._mag.value
        off_x, off_y, off_z = mag_x - x, mag_y - y, mag_z - z

        # A compass lags the gyro, is never perfectly calibrated, and feels the motors' current.
        power = self._throttle.value[0] if self._throttle.has_moved else self._accel.value[0] * 0.2
        fade = dt / (dt + 0.4)
        self._power += fade * (power - self._power)
        leeway = 1 + math.hypot(p, q, r) * (1 / dt + 6) + 5 * jerk + 8 * abs(power - self._power)
        if leeway < self._leeway:
            leeway = self._leeway + fade * (leeway - self._leeway)
        self._leeway = leeway
        size = math.hypot(off_x, off_y, off_z) / leeway
        self._sizes.append(size)
        if self._symptom.evidence < 1:
            # A step comes out of calm. A field that already swells or sways is disturbed, not failing.
            strength = math.hypot(x, y, z)
            self._usual_strength += dt / 20 * (strength - self._usual_strength)
            unrest = (
                2.5 * self._sizes[0]
                + max(0.0, abs(strength - self._usual_strength) - 0.25 * self._usual_strength) * 4
            )
            self._unrest = max(unrest, self._unrest * (1 - dt / 3))
        self._sizes.popleft()
        lasting = size if size < self._last_size else self._last_size  # one alone is a spike
        self._last_size = size
        evidence = self._gauge.read(lasting, now)
        limit = self._gauge.limit
        if self._unrest > limit:
            limit = self._unrest
            evidence = lasting / limit
        gain = dt / (dt + _FOLLOWS_IN_S)
        if size >= 0.7 * limit:  # wait for the next reading, and then let go of a step slowly
            gain = dt / (dt + 2) if evidence > 0.7 else 0.0
        if evidence > self._symptom.stirs_at:
            self._symptom.channels = (
                max(zip((abs(off_x), abs(off_y), abs(off_z)), _CHANNELS, strict=True))[1],
            )
        self._symptom.evidence = evidence
        self._expected = (x + gain * off_x, y + gain * off_y, z + gain * off_z)
        scale = RESIDUAL_SCALE / (limit * leeway)
        self.flight.ring.put(self._rows, (off_x * scale, off_y * scale, off_z * scale))


class FieldStrength(Check):
    """However the vehicle turns, the field lies on a sphere. Its centre and radius are learnt in flight."""

    subsystem = "compass"
    needs = (Need("mag", 0.8, 4),)

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._mag, self._throttle = flight.tracks["mag"], flight.tracks["throttle"]
        self._symptom = Symptom("compass_strength", _CHANNELS, residuals=("mag",))
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals("mag")
        self._gauge = Gauge(0.04, 5.0, delay_s=6)
        self._unit = math.hypot(*self._mag.value) + _LEAST_STEP_T
        self._filter = Kalman(
            (0.0, 0.0, 0.0, 1.0), (0.3, 0.3, 0.3, 0.3), (1e-4, 1e-4, 1e-4, 2e-4), noise=0.015
        )
        self._then = now
        self._error = self._last = 0.0
        self._readings: deque[Values] = deque(maxlen=_BLAMED_S + 30)
        self._usual_throttle = self._throttle.value[0] if self._throttle.value else 0.0

    def update(self, now: float) -> None:
        if now - self._then < 0.95:
            return
        self._then = now
        if not self.phase.is_clear:  # the ground has iron in it
            self.rest()
            return
        centre_x, centre_y, centre_z, radius = self._filter.state.tolist()
        x, y, z = self._mag.value
        x, y, z = x / self._unit - centre_x, y / self._unit - centre_y, z / self._unit - centre_z
        strength = math.hypot(x, y, z) + 1e-9
        is_usual = abs(strength - radius) < 0.5 * self._gauge.limit or self._symptom.evidence < 0.3
        error = self._filter.weigh(
            strength - radius, (x / strength, y / strength, z / strength, 1.0), is_usual
        )
        throttle = self._throttle.value[0] if self._throttle.has_moved else self._usual_throttle
        self._usual_throttle += 0.05 * (throttle - self._usual_throttle)
        error /= 1 + 5 * abs(throttle - self._usual_throttle) if self._throttle.has_moved else _UNKNOWN_POWER
        self._error += 0.5 * ((error if abs(error) < abs(self._last) else self._last) - self._error)
        self._last = error
        was_firing = self._symptom.score >= 1
        self._symptom.evidence = self._gauge.read(abs(self._error), now)
        self._readings.append(self._mag.value)
        if self._symptom.evidence > self._symptom.stirs_at and not was_firing:
            self._symptom.channels = self._most_changed()
        self.flight.ring.put(self._rows, (RESIDUAL_SCALE * self._error / self._gauge.limit,))

    def _most_changed(self) -> tuple[str, ...]:
        """The axes, by how far each has lately leapt, and left the range that it kept to before."""
        readings = np.array(self._readings)
        split = max(1, len(readings) - _BLAMED_S)
        before, lately = readings[:split], readings[split - 1 :]
        beyond = np.maximum(lately - before.max(axis=0), before.min(axis=0) - lately).max(axis=0)
        return tuple(
            _CHANNELS[axis]
            for axis in np.argsort(-beyond - np.abs(np.diff(lately, axis=0)).max(axis=0, initial=0))
        )
