"""The last step that a sensor took from one reading to the next. The air and the vehicle change more slowly."""

import math
from typing import ClassVar

from flightwatch.residuals.residual import HOVER, IN_THE_AIR, LOG_RATIO, Need, Residual
from flightwatch.vehicle.phase import pressure_height
from flightwatch.vehicle.vehicle import WINGED

_NOISE_STEPS = 4.0
_NOISE_MEMORY_S = 5.0
_FOLLOWED_S = 1.0
"""What the reading does for this long after a step is part of it, so one that goes straight back is none."""
_LONGEST_STEP_S = 1.0
_LEAST_PITOT_PA = 20.0


class _Jump(Residual):
    wanders = True
    least: ClassVar[float]
    fastest: ClassVar[float]
    """The smallest step, and the fastest that anything else moves the reading, in a second."""

    def start(self) -> None:
        self._track = self.tracks[self.needs[0].stream]
        self._jump, self._usual, self._jumped_at = 0.0, self.least, -math.inf

    def step(self, new: float, old: float, dt: float) -> float:
        raise NotImplementedError

    def update(self, now: float) -> bool:
        track, dt = self._track, self._track.elapsed
        if track.previous and dt < _LONGEST_STEP_S and not self.phase.nearness:
            step = self.step(track.value[0], track.previous[0], dt)
            if now - self._jumped_at < _FOLLOWED_S:
                self._jump += step
            elif abs(step) > max(self.least + self.fastest * dt, _NOISE_STEPS * self._usual):
                self._jump, self._jumped_at = step + self._jump * (step * self._jump < 0), now
            else:
                self._usual += (abs(step) - self._usual) * dt / _NOISE_MEMORY_S
        self.values = (self._jump,)
        return self.phase.is_flying


class BaroJump(_Jump):
    name, unit, least, fastest = "baro_jump", "m", 1.2, 4.0
    needs = (Need("baro", 4, 4),)
    channels, compared_with = ("baro",), ("gps.altitude", "height")

    def step(self, new: float, old: float, dt: float) -> float:
        return pressure_height(new) - pressure_height(old) - self.phase.climb * dt


class PitotJump(_Jump):
    """Of the airspeed, which goes with the root of the pressure."""

    name, unit, least, fastest = "pitot_jump", LOG_RATIO, 0.04, 0.15
    needs = (Need("pitot", 4, 4),)
    channels, compared_with = ("pitot",), ("airspeed", "accel.z")
    airframes, regimes = WINGED, IN_THE_AIR - HOVER

    def step(self, new: float, old: float, dt: float) -> float:
        return math.log(max(new, _LEAST_PITOT_PA) / max(old, _LEAST_PITOT_PA)) / 2
