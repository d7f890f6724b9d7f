"""The last step that a sensor took from one reading to the next. Air and vehicle change more slowly."""

import math
from typing import ClassVar

from flightwatch.residuals.residual import HOVER, IN_THE_AIR, LOG_RATIO, Need, Residual
from flightwatch.telemetry.streams import GRAVITY
from flightwatch.vehicle.phase import pressure_height
from flightwatch.vehicle.vehicle import WINGED

_NOISE_STEPS = 5.0
_FELT_NOISE = 0.03
_NOISE_MEMORY_S = 5.0
_FOLLOWED_S = 1.0
"""A step counts only for as much of it as is still there after this long."""
_FADING_S = 5.0
_LONGEST_STEP_S = 1.0
_LEAST_PITOT_PA = 20.0
"""Below this a pitot reads mostly noise."""


class _Jump(Residual):
    wanders = True
    least: ClassVar[float]
    fastest: ClassVar[float]
    """The smallest step, and the fastest that anything else moves the reading, in a second."""

    def start(self) -> None:
        self._track = self.tracks[self.needs[0].stream]
        self._jump = self._before = self._step = self._net = 0.0
        self._usual, self._jumped_at = self.least, -math.inf

    def step(self, new: float, old: float, dt: float) -> float:
        raise NotImplementedError

    def update(self, now: float) -> bool:
        track, dt = self._track, self._track.elapsed
        if track.previous and dt < _LONGEST_STEP_S and not self.phase.nearness:
            step = self.step(track.value[0], track.previous[0], dt)
            since_s = now - self._jumped_at
            if since_s < _FOLLOWED_S:
                self._net += step
                if since_s < 1.5 * dt and self._track.count > 1:  # the mean of a hop may split a step in two
                    self._step = self._net
                self._jump = self._before + sorted((0.0, self._step, self._net))[1]
            elif abs(step) > max(self.least + self.fastest * dt, _NOISE_STEPS * self._usual):
                self._before = self._jump * (step * self._jump < 0)  # a step back undoes one
                self._step, self._net, self._jumped_at = step, step, now
                self._jump = self._before + step
            self._usual += (min(abs(step), 2 * self._usual + self.least) - self._usual) * dt / _NOISE_MEMORY_S
        self.values = (self._jump,)
        return self.phase.is_flying


class BaroJump(_Jump):
    name, unit, least, fastest = "baro_jump", "m", 1.2, 4.0
    needs = (Need("baro", 4, 4),)
    channels, compared_with = ("baro",), ("gps.altitude", "height")

    def start(self) -> None:
        super().start()
        self._over_gps: float | None = None

    def update(self, now: float) -> bool:
        """Such an error may fade. Only the GPS can tell, since the climb rate follows the barometer."""
        has_reading, gps = super().update(now), self.tracks["gps"]
        if self._track.previous and not gps.is_overdue(now):
            if self._jumped_at == now and not self._before:
                self._over_gps = pressure_height(self._track.previous[0]) - gps.value[2]
            elif self._over_gps is not None and now - self._jumped_at > _FADING_S:
                left = pressure_height(self._track.value[0]) - gps.value[2] - self._over_gps
                self.values = (sorted((0.0, self._jump, left))[1],)
        return has_reading

    def step(self, new: float, old: float, dt: float) -> float:
        return pressure_height(new) - pressure_height(old) - self.phase.climb * dt


class PitotJump(_Jump):
    """Of the airspeed, which goes with the root of the pressure."""

    name, unit, least, fastest = "pitot_jump", LOG_RATIO, 0.04, 0.15
    needs = (Need("pitot", 4, 4),)
    channels, compared_with = ("pitot",), ("airspeed", "accel.z")
    airframes, regimes = WINGED, IN_THE_AIR - HOVER

    def start(self) -> None:
        super().start()
        self._felt = 0.0

    def step(self, new: float, old: float, dt: float) -> float:
        if old < 2 * _LEAST_PITOT_PA and new < 2 * _LEAST_PITOT_PA:
            return 0.0
        step, accel = (
            math.log(max(new, _LEAST_PITOT_PA) / max(old, _LEAST_PITOT_PA)) / 2,
            self.tracks["accel"],
        )
        # The wing feels a real gust: the lift changes by twice the share that the airspeed does.
        felt = math.dist(accel.value, accel.previous) / GRAVITY if accel.previous else 0.0
        self._felt = max(felt, self._felt * (1 - dt))
        return math.copysign(max(abs(step) - max(self._felt - _FELT_NOISE, 0.0), 0.0), step)
