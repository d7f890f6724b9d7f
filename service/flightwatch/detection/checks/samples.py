"""Faults that show in a sensor's own samples: a reading that sticks, and one that spikes."""

import math
from collections import deque
from typing import ClassVar

from flightwatch.detection.checks.check import NOT_MULTIROTOR, Check, Need
from flightwatch.detection.flight import Flight
from flightwatch.detection.symptom import Symptom
from flightwatch.detection.tracks import Values

_STUCK_NATS = 21.0
"""A run of repeats is a fault when a working sensor would make it less than once in e to this power."""
_SPIKE_STEPS = 7.0
"""In the channel's usual steps from one sample to the next."""
_SPIKES = 4
_STRONGEST_FIELD_T = 8e-5
_LEAST_JUMP_T = 3e-6
_SPIKES_WITHIN_S = 10.0


class Repeats:
    """How unlikely it is that a reading has stood still, given how often it does: some are held or coarse."""

    __slots__ = ("_least", "_longest", "_moves", "_repeats", "run")

    def __init__(self, least_chance: float) -> None:
        self._least = least_chance
        self._repeats = self._longest = self._moves = 0.0
        self.run = 0

    def stand(self, updates: int) -> float:
        """The reading did not change in the newest of `updates` updates. Returns the evidence."""
        self.run += 1
        seen = min(updates - self.run, 200)
        if seen < 10:
            return 0.0
        fade = 0.995 ** (updates - self.run - self._moves)
        chance = (self._repeats * fade + 1) / (seen + 1) + self._least
        surprise = -math.log(chance) * self.run / _STUCK_NATS
        return min(surprise, self.run / (3 * self._longest + 2))

    def move(self, updates: int) -> None:
        """Ends a run."""
        self._repeats = self._repeats * 0.995 ** (updates - self._moves) + self.run
        self._moves = updates
        self._longest = max(self._longest, self.run)
        self.run = 0


class _ThreeAxes(Check):
    stuck_symptom: ClassVar[str]
    spike_symptom: ClassVar[str]
    part: ClassVar[str]
    least_spike: ClassVar[float]

    def __init__(self, flight: Flight, now: float) -> None:
        super().__init__(flight, now)
        self._track = flight.tracks[self.needs[0].stream]
        self._stuck = Symptom(self.stuck_symptom, part=self.part)
        self._spike = Symptom(self.spike_symptom, part=self.part)
        self._spiking = Symptom(f"{self.spike_symptom}s", part=self.part)
        self.symptoms = (self._stuck, self._spike, self._spiking)
        self._row = flight.add_residuals(*(f"steps.{name}" for name in self._track.stream.channels))
        self._axes = [Repeats(0.01) for _ in range(3)]
        self._whole = Repeats(0.0)
        self._is_standing = False
        self._last = self._track.last
        self._updates = 0
        self._steps = (0.0, 0.0, 0.0)
        """The mean square step of each axis."""
        self._suspect = False
        self._spiked_at: deque[float] = deque([-math.inf] * _SPIKES, _SPIKES)

    def update(self, now: float) -> None:
        track = self._track
        x0, y0, z0 = self._last
        xx = yy = zz = 0.0
        for x, y, z in track.samples:
            xx += (x - x0) * (x - x0)
            yy += (y - y0) * (y - y0)
            zz += (z - z0) * (z - z0)
            x0, y0, z0 = x, y, z
        self._last = track.last
        self.flight.ring.put(self._row, (xx, yy, zz))  # the mean of a hop hides a spike from the autoencoder
        self._updates = updates = self._updates + 1
        if self._is_standing or not (xx and yy and zz):
            self._judge_repeats((xx, yy, zz))

        usual_x, usual_y, usual_z = self._steps
        count = track.count
        bar = count + 40.0
        was_suspect = self._suspect
        self._suspect = updates > 15 and (xx > bar * usual_x or yy > bar * usual_y or zz > bar * usual_z)
        if self._suspect or was_suspect:
            self._find_jumps(now)
            xx, yy, zz = min(xx, bar * usual_x), min(yy, bar * usual_y), min(zz, bar * usual_z)
        elif self._spike.evidence or self._spiking.evidence:
            self._spike.evidence = 0.0
            self._spiking.evidence *= now - self._spiked_at[-1] < _SPIKES_WITHIN_S
        gain = 1 / updates if updates < 200 else 0.005
        self._steps = (
            usual_x + gain * (xx / count - usual_x),
            usual_y + gain * (yy / count - usual_y),
            usual_z + gain * (zz / count - usual_z),
        )

    def _judge_repeats(self, steps: tuple[float, float, float]) -> None:
        self._is_standing = not all(steps)
        evidence = [0.0] * 4
        for index, (repeats, step) in enumerate(
            zip((*self._axes, self._whole), (*steps, any(steps)), strict=True)
        ):
            if not step:
                evidence[index] = repeats.stand(self._updates)
            elif repeats.run:
                repeats.move(self._updates)
        # On the ground, a still vehicle's readings may well repeat.
        self._stuck.evidence = max(evidence) if self._is_aloft() else 0.0
        if self._stuck.evidence:
            standing = sorted(
                (axis for axis in range(3) if not steps[axis]), key=lambda axis: -evidence[axis]
            )
            self._stuck.channels = tuple(self._track.stream.channels[axis] for axis in standing)

    def _is_aloft(self) -> bool:
        return self.phase.is_flying if self.flight.airframe == "multirotor" else self.phase.is_clear

    def _find_jumps(self, now: float) -> None:
        """A jump comes out of quiet, where a manoeuvre builds up."""
        recent, usual = self._track.recent, [math.sqrt(step) + self.least_spike for step in self._steps]
        self._spike.evidence = 0.0
        if not self.phase.is_clear:  # the ground is bumpy
            return
        for age in range(2, min(self._track.count + 2, len(recent) - 1)):
            samples = (recent[-age - 2], recent[-age - 1], recent[-age], recent[1 - age])
            steps = [
                max(step, abs(before - earlier) / 3)
                for earlier, before, step in zip(*samples[:2], usual, strict=True)
            ]
            self._judge_jump(samples[1], samples[2], samples[3], steps, now)

    def _judge_jump(
        self, before: Values, jumped: Values, after: Values, steps: list[float], now: float
    ) -> None:
        """A spike comes straight back."""
        sizes = [
            max(min(value - old, value - new), min(old - value, new - value)) / max(step, abs(new - old) / 2)
            for old, value, new, step in zip(before, jumped, after, steps, strict=True)
        ]
        if self._blame(self._spike, sizes):
            self._spiked_at.append(now)
            if now - self._spiked_at[0] < _SPIKES_WITHIN_S:
                self._spiking.evidence, self._spiking.channels = self._spike.evidence, self._spike.channels

    def _blame(self, symptom: Symptom, sizes: list[float]) -> bool:
        """A sensor's fault is on one axis, where a knock moves all three."""
        _, second, size = sorted(sizes)
        if size <= _SPIKE_STEPS or second >= size / 2:
            return False
        symptom.evidence = size / _SPIKE_STEPS
        symptom.channels = (self._track.stream.channels[sizes.index(size)],)
        return True


class AccelSamples(_ThreeAxes):
    subsystem = "imu"
    needs = (Need("accel", 0.8, 8),)
    stuck_symptom, spike_symptom, part, least_spike = "imu_stuck", "imu_spike", "accelerometer", 0.01


class GyroSamples(_ThreeAxes):
    subsystem = "imu"
    needs = (Need("gyro", 0.8, 8),)
    stuck_symptom, spike_symptom, part, least_spike = "imu_stuck", "imu_spike", "gyro", 0.001


class MagSamples(_ThreeAxes):
    subsystem = "compass"
    needs = (Need("mag", 0.8, 4),)
    stuck_symptom, spike_symptom, part, least_spike = "compass_stuck", "compass_spike", "compass", 5e-8

    def __init__(self, flight: Flight, now: float) -> None:
        super().__init__(flight, now)
        self._step = Symptom("compass_jump")
        self.symptoms += (self._step,)
        self._disturbed_at = now

    def update(self, now: float) -> None:
        self._step.evidence *= 0.95
        super().update(now)
        # A compass that has stalled, or sits in the motors' field, leaps with nothing new gone wrong.
        recent = self._track.recent
        if (
            self._whole.run > 1
            or math.hypot(*recent[-min(len(recent), self._track.count + 3)]) > _STRONGEST_FIELD_T
        ):
            self._disturbed_at = now

    def _judge_jump(
        self, before: Values, jumped: Values, after: Values, steps: list[float], now: float
    ) -> None:
        """A jump that stays is a fault too, for the field cannot turn that fast."""
        super()._judge_jump(before, jumped, after, steps, now)
        if self._track.period > 0.15 or now - self._disturbed_at < 8:
            return
        turned = (
            math.hypot(*self.flight.tracks["gyro"].value) * max(self._track.period, 0.1) * math.hypot(*before)
        )
        sizes = [
            max(0.0, abs(value - old) - turned)
            / max(step, abs(new - value) / 2, _LEAST_JUMP_T / _SPIKE_STEPS)
            for old, value, new, step in zip(before, jumped, after, steps, strict=True)
        ]
        self._blame(self._step, sizes)


class _OneAxis(Check):
    symptom: ClassVar[str]
    channel: ClassVar[str]
    part: ClassVar[str]

    def __init__(self, flight: Flight, now: float) -> None:
        super().__init__(flight, now)
        self._track = flight.tracks[self.needs[0].stream]
        self._stuck = Symptom(self.symptom, (self.channel,), self.part)
        self.symptoms = (self._stuck,)
        self._repeats = Repeats(0.02)
        self._last = self._track.last
        self._updates = 0

    def update(self, now: float) -> None:
        track = self._track
        self._updates += 1
        if track.last == self._last and track.samples.count(self._last) == track.count:
            self._stuck.evidence = self._repeats.stand(self._updates) * self.phase.is_clear
        elif self._repeats.run:
            self._repeats.move(self._updates)
            self._stuck.evidence = 0.0
        self._last = track.last


class BaroSamples(_OneAxis):
    subsystem = "barometer"
    needs = (Need("baro", 0.8, 4),)
    symptom, channel, part = "baro_stuck", "baro", "barometer"


class PitotSamples(_OneAxis):
    subsystem = "airspeed"
    airframes = NOT_MULTIROTOR
    needs = (Need("pitot", 0.8, 4),)
    symptom, channel, part = "airspeed_stuck", "airspeed", "airspeed sensor"
