"""The attitude against its target: how far it strays, and how briskly a wing answers."""

import math
from collections import deque
from typing import ClassVar

from flightwatch.residuals.residual import ANY_AIRFRAME, HOVER, WING, Need, Residual
from flightwatch.vehicle.vehicle import WINGED

_NO_TARGET = "this flight mode has no attitude target"
_CATCHING_UP_S = 2.0
_FOLLOWING_S = 1.5
"""Autopilots close an attitude error with a time constant of half a second to a second."""
_STEEPEST = {"hover": (1.05, 1.05), "transition": (1.3, 1.3), "wing": (1.3, 0.6)}
"""rad of roll and pitch. No levelling mode asks for more."""
_LARGEST_ERROR = 0.6
"""rad. Beyond it the controller asks for its top rate."""
_DIVING = 0.1
_CONTROL_LAG_S = 0.4


class Upset(Residual):
    """How far the attitude is outside everything from level to the recent targets."""

    name, unit = "upset", "rad"
    needs = (Need("attitude", 0.8, 2),)
    channels = ("attitude.roll", "attitude.pitch")
    compared_with = ("attitude_target.roll", "attitude_target.pitch")
    airframes = ANY_AIRFRAME - {"other"}

    def start(self) -> None:
        self._attitude, self._target = self.tracks["attitude"], self.tracks["attitude_target"]
        self._asked = (0.0, 0.0)
        self._moved_at = self._free_at = -math.inf

    def update(self, now: float) -> bool:
        vehicle, target = self.vehicle, self._target
        self.obstacle = "" if vehicle.follows_targets else _NO_TARGET
        if self.obstacle or (vehicle.airframe == "tailsitter" and vehicle.regime == "transition"):
            self._free_at = now
        if now - self._free_at < _CATCHING_UP_S:
            return False
        roll, pitch = vehicle.lean(*self._attitude.value[:2])
        if target.value != target.previous:
            self._moved_at = target.closed_at  # some firmware keeps sending a target that it no longer uses
        most_roll, most_pitch = _STEEPEST[vehicle.regime]
        if vehicle.regime == "hover" and now - self._moved_at < _CONTROL_LAG_S:
            fade = 1 - min(self._attitude.elapsed / _CATCHING_UP_S, 1.0)
            asked_roll, asked_pitch = vehicle.lean(*target.value)
            self._asked = most_roll, most_pitch = (
                max(abs(asked_roll), self._asked[0] * fade),
                max(abs(asked_pitch), self._asked[1] * fade),
            )
        elif pitch > 0 and vehicle.regime == "wing":
            most_pitch = most_roll  # a launch may climb steeply
        self.values = (max(abs(roll) - most_roll, 0.0), max(abs(pitch) - most_pitch, 0.0))
        return True


class _OfWing(Residual):
    needs = (Need("attitude", 1.5, 2), Need("attitude_target", 1.5, 2))
    airframes, regimes = WINGED, WING
    every_s = 0.15

    def _angles(self, now: float) -> tuple[tuple[float, float], tuple[float, float]] | None:
        """The attitude and its target, while the one should follow the other."""
        vehicle, target = self.vehicle, self.tracks["attitude_target"]
        self.obstacle = "" if vehicle.follows_targets else _NO_TARGET
        if self.obstacle or target.is_overdue(now) or not self.phase.is_flying:
            return None
        self.doubt = self.phase.nearness
        return vehicle.lean(*self.tracks["attitude"].value[:2]), vehicle.lean(*target.value)


class _Tracking(_OfWing):
    """How far the angle is outside the span of its recent targets."""

    unit = "rad"
    axis: ClassVar[int]

    def start(self) -> None:
        self._targets: deque[float] = deque()
        self._times: deque[float] = deque()

    def update(self, now: float) -> bool:
        if not (angles := self._angles(now)):
            return False
        angle, targets, times = angles[0][self.axis], self._targets, self._times
        if not times or now - times[-1] > _CATCHING_UP_S / 2:  # what was asked meanwhile is not known
            times.append(now)
            targets.append(angle)
        times.append(now)
        targets.append(angles[1][self.axis])
        while now - times[0] > _FOLLOWING_S:
            times.popleft()
            targets.popleft()
        self.values = (angle - min(max(angle, min(targets)), max(targets)),)
        return True


class RollTracking(_Tracking):
    name, axis = "roll_tracking", 0
    channels, compared_with = ("attitude.roll",), ("attitude_target.roll",)


class PitchTracking(_Tracking):
    name, axis = "pitch_tracking", 1
    channels, compared_with = ("attitude.pitch",), ("attitude_target.pitch",)

    def update(self, now: float) -> bool:
        if not super().update(now):
            return False
        # No elevator holds up the nose of a plane that lacks speed, but such a plane does not dive.
        if (
            self.vehicle.regime == "wing"
            and self.values[0] < 0
            and self.vehicle.upright(*self.motion.rotation[6:])[0] < _DIVING
        ):
            self.doubt -= self.values[0]
        return True


class SwashRollTracking(RollTracking):
    name, airframes, regimes = "swash_roll_tracking", frozenset({"helicopter"}), HOVER


class SwashPitchTracking(PitchTracking):
    name, airframes, regimes = "swash_pitch_tracking", frozenset({"helicopter"}), HOVER


class RollResponse(_OfWing):
    """The roll rate toward the target, and as its condition the error. Both count by the error's size."""

    name, unit = "roll_response", "rad/s"
    channels, compared_with = ("attitude.roll",), ("attitude_target.roll", "gyro.x")

    def start(self) -> None:
        self._roll = self._error = 0.0
        self._then = -math.inf

    def update(self, now: float) -> bool:
        if not (angles := self._angles(now)):
            return False
        (roll, _), (target, _) = angles
        time = self.tracks["attitude"].closed_at
        dt, rolled = time - self._then, math.remainder(roll - self._roll, math.tau)
        self._then, self._roll = time, roll
        if dt > 1:
            self._error = max(-_LARGEST_ERROR, min(target - roll, _LARGEST_ERROR))
            return False
        # An error counts once it has stood for a step, so that a blip of the target is not held against it.
        before, self._error = self._error, max(-_LARGEST_ERROR, min(target - roll, _LARGEST_ERROR))
        error = min(before, self._error, key=abs) if before * self._error > 0 else 0.0
        weight = error / _LARGEST_ERROR
        self.values, self.conditions = (weight * rolled / dt,), (weight * error,)
        return True
