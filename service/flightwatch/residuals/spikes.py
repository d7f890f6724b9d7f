"""Single samples that are far from both their neighbours."""

import math
from typing import ClassVar

from flightwatch.residuals.residual import Need, Residual

_MEMORY_S = 10.0
_STEPS = 7.0
"""How many of the channel's usual steps a spike must stand out by."""
_HABIT_HOPS = 200


class _Spikes(Residual):
    """For each channel, how many there were lately. Each fades over ten seconds."""

    unit = "spikes"
    noun: ClassVar[str]
    least: ClassVar[float]
    """The smallest spike that matters, in the sensor's unit."""

    def start(self) -> None:
        self._track = self.tracks[self.needs[0].stream]
        self._usual = self._then = self._hops = 0.0
        self._is_stirred = False
        self.values = (0.0, 0.0, 0.0)

    def update(self, now: float) -> bool:
        """Has a reading only while there is something to tell, since that is seldom."""
        track = self._track
        energy, bar = max(track.steps) / track.count, (_STEPS**2 * self._usual + self.least**2) / track.count
        was_stirred, self._is_stirred = self._is_stirred, energy > bar and self._hops > _HABIT_HOPS / 10
        self._hops = min(self._hops + 1, _HABIT_HOPS)
        self._usual += ((bar if self._is_stirred else energy) - self._usual) / self._hops
        if not (was_stirred or self._is_stirred or any(self.values)):
            return False
        fade, self._then = math.exp(-abs(now - self._then) / _MEMORY_S), now
        found = self._count() if (was_stirred or self._is_stirred) and not self.phase.nearness else (0, 0, 0)
        self.values = tuple(
            [new + (old * fade if old > 0.05 else 0.0) for old, new in zip(self.values, found, strict=True)]
        )
        return self.phase.is_flying

    def part(self, channel: str) -> str:
        return self.noun

    def _count(self) -> tuple[int, ...]:
        """A spike comes out of quiet and goes straight back, where a manoeuvre builds up."""
        recent, least = self._track.recent, _STEPS * math.sqrt(self._usual) + self.least
        counts = [0, 0, 0]
        for age in range(2, min(self._track.count + 2, len(recent) - 2)):
            around = zip(recent[-age - 2], recent[-age - 1], recent[-age], recent[1 - age], strict=True)
            for axis, (earlier, before, sample, after) in enumerate(around):
                unrest = abs(after - before) + abs(before - earlier)
                counts[axis] += min(abs(sample - before), abs(sample - after)) > max(least, 3 * unrest)
        return tuple(counts)


class AccelSpikes(_Spikes):
    name, noun, least = "accel_spikes", "accelerometer", 1.0
    needs = (Need("accel", 8, 8),)
    channels = ("accel.x", "accel.y", "accel.z")


class GyroSpikes(_Spikes):
    name, noun, least = "gyro_spikes", "gyro", 0.05
    needs = (Need("gyro", 8, 8),)
    channels = ("gyro.x", "gyro.y", "gyro.z")


class CompassSpikes(_Spikes):
    name, noun, least = "compass_spikes", "compass", 3e-6
    needs = (Need("mag", 8, 8),)
    channels = ("mag.x", "mag.y", "mag.z")
