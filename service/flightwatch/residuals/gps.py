"""Each GPS position against the one before and the receiver's own velocity."""

import math

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import Check, Need
from flightwatch.residuals.gauge import RESIDUAL_SCALE, Gauge
from flightwatch.vehicle.vehicle import Vehicle

_METRES_A_DEGREE = 111_319.0
_GOOD_FOR_S = 5.0
_CHANNELS = ("gps.latitude", "gps.longitude")


def is_good_fix(quality: tuple[float, ...]) -> bool:
    """Indoors, or under trees, a receiver wanders and drops out with nothing wrong. 0 stands for unknown."""
    fix, satellites, hdop = quality or (3, 0, 0)
    return fix >= 3 and not 0 < satellites < 7 and hdop < 2.2


class GpsJump(Check):
    subsystem = "gps"
    needs = (Need("gps", 0.8, 2), Need("gps_velocity", 0.8, 2))

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._gps, self._velocity = flight.tracks["gps"], flight.tracks["gps_velocity"]
        self._quality = flight.tracks["gps_quality"]
        self._symptom = Symptom("gps_jump", _CHANNELS, residuals=("gps",))
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals("gps")
        self._across, self._along = Gauge(2.2, 4.0), Gauge(2.2, 4.0)
        self._last_velocity = self._velocity.value
        self._poor_at = -math.inf
        self._jump = 0.0

    def hindrance(self, now: float) -> str:
        return "the fix is too poor to judge" if now - self._poor_at <= _GOOD_FOR_S else ""

    def update(self, now: float) -> None:
        gps, dt = self._gps, self._gps.elapsed
        north0, east0 = self._last_velocity
        self._last_velocity = north1, east1 = self._velocity.value
        was_good = now - self._poor_at > _GOOD_FOR_S
        if not is_good_fix(self._quality.value):
            self._poor_at = now
        if dt > 1.5 or not was_good or self.flight.stamp_slack_s > 1:
            self._symptom.evidence = 0.0
            return
        (latitude, longitude, _), (latitude0, longitude0, _) = gps.value, gps.previous
        north_speed, east_speed = (north0 + north1) / 2, (east0 + east1) / 2
        north = (latitude - latitude0) * _METRES_A_DEGREE - north_speed * dt
        east = (
            math.remainder(longitude - longitude0, 360) * _METRES_A_DEGREE * math.cos(math.radians(latitude))
        )
        east -= east_speed * dt
        size, speed = math.hypot(north, east), math.hypot(north_speed, east_speed)
        across = abs(north * east_speed - east * north_speed) / speed if speed > 1 else 0.0
        # A fix is not stamped when it was taken, which puts it early or late along the track.
        leeway = 1 + dt * (0.5 * math.hypot(north1 - north0, east1 - east0) + 2 * dt)
        bunched_s = 2 * (gps.period - dt) if dt < 0.6 * gps.period else 0.0  # the one before was held up
        slack_s = 0.3 * dt + self.flight.stamp_slack_s + bunched_s
        evidence = max(
            self._across.read(across / leeway, now),
            self._along.read(size / (leeway + speed * slack_s), now),
        )
        if evidence > self._jump:
            self._symptom.channels = _CHANNELS if abs(north) > abs(east) else _CHANNELS[::-1]
        self._symptom.evidence = self._jump = max(evidence, self._jump * (0.9 if self._jump >= 1 else 0.0))
        self.flight.ring.put(self._rows, (RESIDUAL_SCALE * self._jump,))
