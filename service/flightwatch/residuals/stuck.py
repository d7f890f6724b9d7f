"""How unlikely it is that a working sensor has stood still for so long."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import ClassVar

from flightwatch.residuals.residual import HOVER, IN_THE_AIR, Need, Residual
from flightwatch.vehicle.vehicle import WINGED

_AFTERWARD_S = 10.0
"""For how long there are readings once nothing stands still, so that an alert can close."""
_STIR_HOPS = 10
_NOISE_SAMPLES = 30
_COUNTS = 0.75
_LEAST_CHANCE = 0.01


class _Stuck(Residual):
    """In nats, for each channel. A sensor that has stood from the start shows no habit.

    It is then judged by the motion that it should have felt: `due` is the most that it can miss.
    """

    unit = "nat"
    noun: ClassVar[str]
    due: ClassVar[float]
    stir: ClassVar[float] = 0.0
    """A step of one axis that the others should feel too: a few times the resolution."""

    def start(self) -> None:
        self._track = self.tracks[self.needs[0].stream]
        width = len(self.channels)
        self._runs, self._longest, self._repeats = [0] * width, [0] * width, [0.0] * width
        self._missed, self._stirred = [0.0] * width, [0.0] * width
        self._seen = 0
        self._was_noisy = [False] * width
        self._is_standing, self._stood_at = False, -math.inf
        self.values = (0.0,) * width

    def motion_step(self) -> float:
        """How far the sensor should have moved since the hop before."""
        return self.motion.turning * min(self._track.elapsed, 1.0)

    def update(self, now: float) -> bool:
        track = self._track
        self._seen += 1
        if 0.0 in track.steps:
            self._stood_at = now
        elif now - self._stood_at > _AFTERWARD_S:
            return False
        if self._is_standing or 0.0 in track.steps:
            self._is_standing = 0.0 in track.steps
            is_whole = not any(track.steps) and len(track.steps) > 1
            self.values = tuple([self._surprise(axis, is_whole) for axis in range(len(track.steps))])
            is_constant = not track.has_moved and self._seen > 1
            self.obstacle = f"the {self.noun}'s reading does not change" if is_constant else ""
        return self.phase.is_flying and any(track.last)  # one that is not fitted reads 0

    def part(self, channel: str) -> str:
        return self.noun

    def blame(self, deviation: Sequence[float]) -> tuple[str, ...]:
        return tuple(
            sorted(super().blame(deviation), key=lambda name: -self._runs[self.channels.index(name)])
        )

    def _surprise(self, axis: int, is_whole: bool) -> float:
        run = self._runs[axis]
        if self._track.steps[axis] or not self.phase.is_flying:
            if run and self.values[axis] < self.certain:
                self._repeats[axis] += run
                self._longest[axis] = max(self._longest[axis], run)
            self._runs[axis], self._missed[axis] = 0, 0.0
            return 0.0
        self._stirred[axis] += (max(self._track.steps) / self._track.count - self._stirred[axis]) / min(
            run + 1, _STIR_HOPS
        )
        if (
            not is_whole and len(self._runs) > 1 and self._stirred[axis] < self.stir**2
        ):  # the other axes hardly move either
            if self.values[axis] < self.certain:  # so this is a habit
                self._runs[axis], self._longest[axis] = run + 1, max(self._longest[axis], run + 1)
            return self.values[axis]
        self._runs[axis] = run = run + 1
        if run == 2:
            self._was_noisy[axis] = self._is_noisy(axis)
        self._missed[axis] += self.motion_step()
        seen = self._seen - run
        chance = min((self._repeats[axis] + 1) / (seen + 1) + _LEAST_CHANCE * (not is_whole), 1.0)
        by_habit = min(-math.log(chance) * run, self.certain * run / (3 * self._longest[axis] + 2))
        by_motion = self.certain * min(self._missed[axis] / self.due, run / (3 * self._longest[axis] + 10))
        is_blind = is_whole or len(self._runs) == 1  # one axis alone may lie along the turn
        return max(
            by_habit * (1 - self.phase.nearness) * (run > 1 and self._was_noisy[axis]), by_motion * is_blind
        )

    def _is_noisy(self, axis: int) -> bool:
        """Noise goes to and fro by more than a count. A reading that only follows motion may rest."""
        recent = self._track.recent
        samples = [
            recent[-age][axis]
            for age in range(1, min(len(recent), 2 * self._track.count + _NOISE_SAMPLES) + 1)
        ]
        steps = [later - earlier for later, earlier in pairwise(samples) if later != earlier]
        reversals = sum(first * second < 0 for first, second in pairwise(steps))
        # One axis that stands alone is believed only if it was well clear of its resolution.
        size = (median if any(self._track.steps) else max)([0.0, *map(abs, steps)])
        return reversals > max(2, len(steps) / 4) and size > _COUNTS * self.stir

    certain: ClassVar[float] = 21.0
    """A working sensor does this less than once in a billion hops."""


class StuckAccel(_Stuck):
    name, noun, due, stir = "accel_repeats", "accelerometer", 0.3, 0.04
    needs = (Need("accel", 0.8, 0.8, must_move=False),)
    channels = ("accel.x", "accel.y", "accel.z")


class StuckGyro(_Stuck):
    name, noun, due, stir = "gyro_repeats", "gyro", 0.1, 0.003
    needs = (Need("gyro", 0.8, 0.8, must_move=False),)
    channels = ("gyro.x", "gyro.y", "gyro.z")

    def motion_step(self) -> float:
        attitude = self.tracks["attitude"]
        if not attitude.count:
            return 0.0
        return math.dist(
            self.motion.turned, [rate * min(attitude.elapsed, 1.0) for rate in self._track.value]
        )


class StuckCompass(_Stuck):
    name, noun, due, stir = "compass_repeats", "compass", 0.5, 2e-7
    needs = (Need("mag", 0.8, 0.8, must_move=False),)
    channels = ("mag.x", "mag.y", "mag.z")
    compared_with = ("attitude.yaw",)


class StuckBarometer(_Stuck):
    name, noun, due, stir = "baro_repeats", "barometer", 3.0, 2.0
    needs = (Need("baro", 0.8, 0.8, must_move=False),)
    channels = ("baro",)
    compared_with = ("gps.altitude",)

    def motion_step(self) -> float:
        return abs(self.phase.climb) * min(self._track.elapsed, 1.0)


class StuckPitot(_Stuck):
    name, noun, due = "pitot_repeats", "airspeed sensor", 2.0
    needs = (Need("pitot", 0.8, 0.8, must_move=False),)
    channels = ("pitot",)
    airframes, regimes = WINGED, IN_THE_AIR - HOVER
