"""Loss of control: an attitude far from any that was asked for."""

import math

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import Check, Need
from flightwatch.residuals.gauge import RESIDUAL_SCALE
from flightwatch.vehicle.vehicle import Vehicle

_CHANNELS = ("attitude.roll", "attitude.pitch")


class Upset(Check):
    subsystem = "control"
    spans_outages = True
    needs = (Need("attitude", 0.8, 2),)

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._attitude, self._target = flight.tracks["attitude"], flight.tracks["attitude_target"]
        self._symptom = Symptom("loss_of_control", _CHANNELS)
        self.symptoms = (self._symptom,)
        self._rows = flight.add_residuals("upset")
        self._moved_at = -math.inf
        self._lasting = 0.0

    def hindrance(self, now: float) -> str:
        return "" if self.flight.follows_targets else "this flight mode has no attitude target"

    def update(self, now: float) -> None:
        flight, dt = self.flight, min(self._attitude.elapsed, 0.5)
        roll, pitch, _ = self._attitude.value
        if not flight.follows_targets:
            self._symptom.evidence = self._lasting = 0.0
            return
        if flight.airframe == "multirotor":
            size = math.acos(math.cos(roll) * math.cos(pitch)) / math.radians(85)
            target = self._target
            if target.count and target.value != target.previous:
                self._moved_at = now  # some firmware keeps sending a target that it no longer uses
            if now - self._moved_at < 0.3 and target.period < 0.3:
                roll_target, pitch_target = self._target.value
                # Being behind a target that has just moved is no upset: going beyond it, or away, is.
                size = max(size, math.hypot(_beyond(roll, roll_target), _beyond(pitch, pitch_target)) / 0.45)
            self._lasting += dt / (dt + 0.15) * (size - self._lasting)
        else:
            size = max(abs(roll) / math.radians(100), -pitch / math.radians(55), pitch / math.radians(75))
            self._lasting += dt / (dt + 0.3) * (size - self._lasting)
        self._symptom.evidence = self._lasting
        self._symptom.channels = _CHANNELS if abs(roll) > abs(pitch) else _CHANNELS[::-1]
        flight.ring.put(self._rows, (RESIDUAL_SCALE * self._lasting,))


def _beyond(angle: float, target: float) -> float:
    """How far an angle lies outside the span from level to its target."""
    return angle - min(max(angle, min(target, 0.0)), max(target, 0.0))
