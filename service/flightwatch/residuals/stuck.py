"""How unlikely it is that a working sensor has stood still for so long."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import ClassVar

from flightwatch.residuals.residual import HOVER, IN_THE_AIR, Need, Residual
from flightwatch.vehicle.vehicle import WINGED

CERTAIN = 21.0
"""nats. A working sensor does this less than once in a billion hops."""
_AFTERWARD_S = 10.0
"""For how long there are readings after a surprise, so that an alert can close."""
_LEAST_CHANCE = 0.01
"""Of one axis repeating by luck."""
_NOISE_SAMPLES = 30
_COUNTS = 0.75
_QUIETER = 4.0
"""With the rest this much quieter than when it stopped, it is the engine that has stopped."""
_STIR_HOPS = 10


@dataclass
class _Habit:
    """How often a reading repeats. Some sensors are held between updates, or coarse."""

    run: int = 0
    longest: int = 0
    repeats: int = 0
    was_noisy: bool = False
    surprise: float = 0.0

    def move(self) -> None:
        if self.surprise < CERTAIN:
            self.repeats, self.longest = self.repeats + self.run, max(self.longest, self.run)
        self.run, self.surprise = 0, 0.0

    def stand(self, seen: int, least_chance: float) -> None:
        self.run += 1
        chance = min((self.repeats + 1) / (seen - self.run + 1) + least_chance, 1.0)
        surprise = min(-math.log(chance) * self.run, CERTAIN * self.run / (3 * self.longest + 2))
        self.surprise = surprise * (self.run > 1 and self.was_noisy)


class _Stuck(Residual):
    """In nats, for each channel. A sensor that has stood from the start, or has no noise, shows no habit.

    It is then judged by the motion that it should have felt: `due` is the most that it can miss.
    """

    unit = "nat"
    noun: ClassVar[str]
    due: ClassVar[float]
    stir: ClassVar[float] = 0.0
    """A step that is well clear of the resolution."""

    def start(self) -> None:
        self._track = self.tracks[self.needs[0].stream]
        self._whole, self._axes = _Habit(), [_Habit() for _ in self.channels]
        self._seen, self._is_standing, self._surprised_at = 0, False, -math.inf
        self._missed = self._stirred = self._noise = 0.0

    def motion_step(self) -> float:
        """How far the sensor should have moved since the hop before."""
        return self.motion.turning * min(self._track.elapsed, 1.0)

    def update(self, now: float) -> bool:
        track = self._track
        self._seen += 1
        was_standing, self._is_standing = self._is_standing, 0.0 in track.steps
        if not (was_standing or self._is_standing or now - self._surprised_at < _AFTERWARD_S):
            return False
        if not (self.phase.is_flying and any(track.last)):  # one that is not fitted reads 0
            return False
        is_constant = not track.has_moved and self._seen > 1
        self.obstacle = f"the {self.noun}'s reading does not change" if is_constant else ""
        clear = 1 - self.phase.nearness
        whole = self._judge_whole(clear)
        self.values = tuple([max(whole, clear * self._judge_axis(axis)) for axis in range(len(self._axes))])
        if max(self.values) > CERTAIN / 4:
            self._surprised_at = now
        return True

    def part(self, channel: str) -> str:
        return self.noun

    def _judge_whole(self, clear: float) -> float:
        whole = self._whole
        if any(self._track.steps):
            whole.move()
            self._missed = 0.0
            return 0.0
        if whole.run == 1:
            # Rotors shake a real IMU at every sample, but a compass or a barometer may be nearly quiet.
            size_of = median if self._track.stream.subsystem == "imu" else max
            whole.was_noisy = any(self._is_noisy(axis, size_of) for axis in range(len(self._axes)))
        whole.stand(self._seen, 0.0)
        self._missed += self.motion_step()
        return max(
            clear * whole.surprise,
            CERTAIN * min(self._missed / self.due, whole.run / (3 * whole.longest + 10)),
        )

    def _judge_axis(self, axis: int) -> float:
        """One axis that stands alone is believed only if it was clear of its resolution, like the rest."""
        track, habit = self._track, self._axes[axis]
        if track.steps[axis]:
            habit.move()
        elif any(track.steps):
            if habit.run == 1:
                habit.was_noisy = self._is_noisy(axis, median)
                self._noise = self._stirred
            self._stirred += (max(track.steps) / track.count - self._stirred) / min(habit.run + 1, _STIR_HOPS)
            if self._stirred < max(self.stir**2, self._noise / _QUIETER) and habit.surprise < CERTAIN:
                habit.longest = max(habit.longest, habit.run + 1)
            habit.stand(self._seen, _LEAST_CHANCE)
        return habit.surprise

    def _is_noisy(self, axis: int, size_of: Callable[[list[float]], float]) -> bool:
        """Noise goes to and fro by more than a count. A reading that only follows motion may rest."""
        recent = self._track.recent
        count = min(len(recent), 2 * self._track.count + _NOISE_SAMPLES)
        samples = [recent[-age][axis] for age in range(1, count + 1)]
        steps = [later - earlier for later, earlier in pairwise(samples) if later != earlier]
        reversals = sum(first * second < 0 for first, second in pairwise(steps))
        return (
            reversals > max(2, len(steps) / 4)
            and size_of([abs(step) for step in steps]) > _COUNTS * self.stir
        )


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
