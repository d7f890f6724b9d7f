"""Faults in the own samples of a three-axis sensor: an axis that sticks, spikes or jumps."""

import math
from collections import deque
from itertools import pairwise
from typing import ClassVar

from flightwatch.decision.symptom import Symptom
from flightwatch.residuals.check import Check, Need
from flightwatch.residuals.stuck import Repeats
from flightwatch.vehicle.tracks import Values
from flightwatch.vehicle.vehicle import Vehicle

_SPIKE_STEPS = 7.0
"""In the channel's usual steps from one sample to the next."""
_SPIKES = 4
_STRONGEST_FIELD_T = 8e-5
_LEAST_JUMP_T = 3e-6
_SPIKES_WITHIN_S = 10.0


class _ThreeAxes(Check):
    stuck_symptom: ClassVar[str]
    spike_symptom: ClassVar[str]
    part: ClassVar[str]
    least_spike: ClassVar[float]

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._track = flight.tracks[self.needs[0].stream]
        self._stuck = Symptom(self.stuck_symptom, part=self.part)
        self._spike = Symptom(self.spike_symptom, part=self.part)
        self._spiking = Symptom(f"{self.spike_symptom}s", part=self.part)
        self.symptoms = (self._stuck, self._spike, self._spiking)
        self._rows = flight.add_residuals(*(f"steps.{name}" for name in self._track.stream.channels))
        self._whole = Repeats(0.0)
        self._repeats = (Repeats(0.01), Repeats(0.01), Repeats(0.01), self._whole)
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
        self.flight.ring.put(self._rows, (xx, yy, zz))  # the mean of a hop hides a spike from the autoencoder
        self._updates = updates = self._updates + 1
        if self._is_standing or not (xx and yy and zz):
            self._judge_repeats((xx, yy, zz, xx + yy + zz))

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

    def hindrance(self, now: float) -> str:
        return self._whole.hindrance(self._updates)

    def _judge_repeats(self, steps: tuple[float, float, float, float]) -> None:
        """The last of `steps` is of all three axes together."""
        self._is_standing = 0.0 in steps
        worst = 0.0
        for repeats, step in zip(self._repeats, steps):  # noqa: B905 - strict is slower
            if not step:
                worst = max(worst, repeats.stand(self._updates))
            elif repeats.run:
                repeats.move(self._updates)
        # On the ground, a still vehicle's readings may well repeat.
        self._stuck.evidence = worst if worst and self.phase.is_aloft else 0.0
        if self._stuck.evidence:
            runs = zip(self._repeats, self._track.stream.channels, strict=False)
            self._stuck.channels = tuple(
                name for axis, name in sorted(runs, key=lambda run: -run[0].run) if axis.run
            )

    def _find_jumps(self, now: float) -> None:
        """A jump comes out of quiet, where a manoeuvre builds up."""
        recent, usual = self._track.recent, [math.sqrt(step) + self.least_spike for step in self._steps]
        self._spike.evidence = 0.0
        if not self.phase.is_clear:  # the ground is bumpy
            return
        for age in range(2, min(self._track.count + 2, len(recent) - 1)):
            (x0, y0, z0), (x, y, z) = recent[-age - 1], recent[-age]
            if max(abs(x - x0) / usual[0], abs(y - y0) / usual[1], abs(z - z0) / usual[2]) <= _SPIKE_STEPS:
                continue
            earlier = [recent[-older] for older in range(age + 1, min(age + 8, len(recent) + 1))]
            steps = [
                max(step, abs(axis[0] - axis[1]) / 3, sum(abs(a - b) for a, b in pairwise(axis)) / len(axis))
                for step, axis in zip(usual, zip(*earlier, strict=True), strict=True)
            ]
            self._judge_jump(earlier[0], recent[-age], recent[1 - age], steps, now)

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

    def __init__(self, flight: Vehicle, now: float) -> None:
        super().__init__(flight, now)
        self._step = Symptom("compass_jump")
        self.symptoms += (self._step,)
        self._disturbed_at = now

    def update(self, now: float) -> None:
        _ThreeAxes.update(self, now)
        step = self._step
        if step.evidence:
            step.evidence = step.evidence * 0.95 if step.evidence > 0.1 else 0.0
        # A compass that has stalled, or sits in the motors' field, leaps with nothing new gone wrong.
        if self._whole.run > 1 or (
            math.hypot(*self._track.previous) > _STRONGEST_FIELD_T and not self._suspect
        ):
            self._disturbed_at = now

    def _judge_jump(
        self, before: Values, jumped: Values, after: Values, steps: list[float], now: float
    ) -> None:
        """A jump that stays is a fault too, for the field cannot turn that fast."""
        super()._judge_jump(before, jumped, after, steps, now)
        if (
            self._track.period > 0.15
            or math.hypot(*before) > _STRONGEST_FIELD_T
            or now - self._disturbed_at < 8
        ):
            return
        gyro = self.flight.tracks["gyro"]
        turned = 0.2 * max(math.hypot(*gyro.value), math.hypot(*gyro.previous)) * math.hypot(*before)
        sizes = [
            max(0.0, abs(value - old) - turned)
            / max(step, abs(new - value) / 2, _LEAST_JUMP_T / _SPIKE_STEPS)
            for old, value, new, step in zip(before, jumped, after, steps, strict=True)
        ]
        self._blame(self._step, sizes)
