"""A plane's engine: the push that it gives, and the current that it draws, for the throttle."""

import math

from flightwatch.residuals.residual import LOG_RATIO, WING, Need, Residual
from flightwatch.telemetry.streams import GRAVITY
from flightwatch.vehicle.vehicle import WINGED

_SPOOL_S = 0.35
_SPOOL_DOUBT = 8.0
"""m/s2 for the whole travel of the throttle, while the propeller is catching up."""
_ROLLING = 3.0
"""m/s2. Wheels, a hand or a catapult."""
LOW_THROTTLE = 0.15
_CRUISE = 18.0
"""m/s, of a typical plane. Only the priors depend on it."""
_SPEED_MEMORY_S = 6.0
_STALLING = 0.5
"""m/s2 for the square of the load beyond 1 g. Lift and drag are far from linear there."""
_AVIONICS_A = 0.3


class ThrottleLag:
    """The throttle as the propeller has followed it, and how far behind that is."""

    def __init__(self) -> None:
        self.setting = self.behind = 0.0
        self._then = -math.inf

    def follow(self, now: float, throttle: float) -> None:
        gain = 1 - math.exp((self._then - now) / _SPOOL_S)
        self._then, self.behind = now, max(abs(throttle - self.setting), self.behind * (1 - gain / 2))
        self.setting += gain * (throttle - self.setting)

    @property
    def logarithm(self) -> float:
        """0 at half throttle."""
        return math.log(2 * max(self.setting, LOW_THROTTLE))


class Thrust(Residual):
    """The forward force for each kilogram: thrust, less drag, and the part of the lift that leans forward."""

    name, unit = "thrust", "m/s2"
    needs = (Need("accel", 3, 8), Need("throttle", 1.5, 2, must_move=False))
    channels = ("accel.x",)
    compared_with = ("throttle", "airspeed")
    airframes, regimes = WINGED, WING

    def start(self) -> None:
        self._throttle, self._lag = self.tracks["throttle"], ThrottleLag()
        self._gained = 0.0

    def update(self, now: float) -> bool:
        throttle, lag, airspeed = self._throttle, self._lag, self.tracks["airspeed"]
        if throttle.is_overdue(now) or not self.phase.is_flying:  # the news of a cut may have been lost
            return False
        lag.follow(now, throttle.value[0])
        forward, _, down = self.vehicle.upright(*self.tracks["accel"].value)
        if airspeed.has_moved:
            pace = math.log(max(airspeed.value[0] / _CRUISE, 0.3))
        else:  # the speed that it has gained lately, from the accelerometer and gravity
            gaining = forward + GRAVITY * self.vehicle.upright(*self.motion.rotation[6:])[0]
            self._gained += (gaining - self._gained / _SPEED_MEMORY_S) * min(
                self.tracks["accel"].elapsed, 0.5
            )
            pace = self._gained / _CRUISE
        load, setting = -down / GRAVITY - 1, lag.setting - 0.5
        self.values = (forward,)
        self.conditions = (setting, setting * setting, load, load * load, pace, pace * pace)
        self.doubt = _SPOOL_DOUBT * lag.behind + _ROLLING * self.phase.nearness + _STALLING * load * load
        return min(lag.setting, throttle.value[0]) > LOW_THROTTLE


class EngineCurrent(Residual):
    """A motor that stops, or sheds its propeller, draws less. A logarithm, against the throttle's."""

    name, unit = "engine_current", LOG_RATIO
    needs = (Need("current", 0.8, 0.8), Need("throttle", 1.5, 1.5, must_move=False))
    channels = ("current",)
    compared_with = ("throttle",)
    airframes, regimes = WINGED, WING

    def start(self) -> None:
        self._lag = ThrottleLag()

    def update(self, now: float) -> bool:
        throttle, lag = self.tracks["throttle"], self._lag
        if throttle.is_overdue(now) or not self.phase.is_flying:
            return False
        lag.follow(now, throttle.value[0])
        self.values = (math.log(max(self.tracks["current"].value[0], 0.0) + _AVIONICS_A),)
        self.conditions = (lag.logarithm,)
        self.doubt = 2 * lag.behind / max(lag.setting, LOW_THROTTLE)
        return lag.setting > LOW_THROTTLE
