"""The airspeed sensor against the speed over the ground."""

import math

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import NOT_MULTIROTOR, Check, Need
from flightwatch.residuals.gauge import Gauge
from flightwatch.residuals.kalman import Kalman
from flightwatch.residuals.step import Step
from flightwatch.telemetry.streams import GRAVITY
from flightwatch.vehicle.vehicle import Vehicle

_AIR_DENSITY = 1.225
_LEAST_SPEED = 8.0
"""Below this a pitot tube reads mostly noise."""


def _pitot_speed(pascals: float) -> float:
    return math.sqrt(2 * abs(pascals) / _AIR_DENSITY)


class AirspeedStep(Check):
    subsystem = "airspeed"
    airframes = NOT_MULTIROTOR
    needs = (Need("pitot", 1.5, 4), Need("accel", 1.5, 4), Need("attitude", 1.5, 2))

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._pitot, self._accel, self._attitude = (flight.tracks[need.stream] for need in self.needs)
        self._symptom = Symptom("airspeed_step", ("airspeed",), residuals=("airspeed",))
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals("airspeed")
        self._usual_speed, self._usual_lift, self._gust = _pitot_speed(self._pitot.value[0]), -GRAVITY, 0.0
        self._step = Step(self._usual_speed, Gauge(1.1, 2.8), 0.07)

    def update(self, now: float) -> None:
        speed, dt = _pitot_speed(self._pitot.value[0]), min(self._pitot.elapsed, 2.0)
        push, _, lift = self._accel.value
        gain = dt / (dt + 0.5)
        self._usual_speed += gain / 10 * (speed - self._usual_speed)
        # A real gust changes the wing's lift as well.
        self._usual_lift += gain * (lift - self._usual_lift)
        self._gust = max(abs(lift - self._usual_lift), self._gust * (1 - gain))
        if not self.phase.is_clear or self._usual_speed < _LEAST_SPEED:
            dt = 2.0
        change = (push - GRAVITY * math.sin(self._attitude.value[1])) * dt
        # A gust that grew while samples were missed looks like a step.
        leeway = 0.7 + 3 * dt + 20 * self._pitot.missed_s + 0.6 * self._gust
        self._symptom.evidence = self._step.judge(speed, change, dt, leeway, now)
        self.flight.ring.put(self._rows, (self._step.residual,))


class AirspeedAgainstWind(Check):
    """A Kalman filter learns the wind as the plane turns. What no wind explains is the sensor's error."""

    subsystem = "airspeed"
    airframes = NOT_MULTIROTOR
    needs = (Need("pitot", 0.8, 4), Need("velocity", 0.8, 2))

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._pitot, self._velocity = flight.tracks["pitot"], flight.tracks["velocity"]
        self._symptom = Symptom("airspeed_drift", ("airspeed",))
        self.symptoms = (self._symptom,)
        self._gauge = Gauge(4.5, 3.0, delay_s=6)
        self._filter = Kalman((0.0, 0.0, 1.0), (6.0, 6.0, 0.2), (0.14, 0.14, 0.001), noise=2.0)
        """The wind to the north and the east, and the sensor's scale."""
        self._then = now
        self._error = 0.0

    def update(self, now: float) -> None:
        if now - self._then < 0.95:
            return
        self._then = now
        wind_north, wind_east, scale = self._filter.state.tolist()
        north, east, down = self._velocity.value
        north, east = north - wind_north, east - wind_east
        through_air = math.hypot(north, east, down)
        if not self.phase.is_clear or through_air < _LEAST_SPEED or self.phase.speed < 3:
            self.rest()
            return
        slope = (-north * scale / through_air, -east * scale / through_air, through_air)
        error = _pitot_speed(self._pitot.value[0]) - scale * through_air
        self._error += 0.4 * (self._filter.weigh(error, slope, self._symptom.evidence < 0.7) - self._error)
        self._symptom.evidence = self._gauge.read(abs(self._error), now)
