"""One residual with its monitors, and their rows in the ring buffer."""

import math
from collections.abc import Mapping, Sequence

from flightwatch.decision.monitor import Monitor
from flightwatch.decision.rule import Rule
from flightwatch.inference.ring import Ring
from flightwatch.telemetry.streams import MAX_OUTPUTS
from flightwatch.telemetry.tracks import HOP_S, Values
from flightwatch.vehicle.vehicle import Vehicle

RESIDUAL_PREFIX = "residual."
"""In the ring buffer: `residual.NAME.0`, and so on, are a residual's values as they are."""
DEVIATION_PREFIX = "deviation."
"""`deviation.RULE` is what a rule sets against its limit."""
SLOW_PACE_S = 2.0
"""A rule this slow reads the average that the residual's first rule keeps, once a second."""
_BATCH_S = 0.5
"""Readings that are near the last level are judged together, after this long. Any other is judged at once."""


class Lane:
    def __init__(
        self,
        key: str,
        rules: Sequence[Rule],
        vehicle: Vehicle,
        ring: Ring,
        saved: Mapping[str, list[float]],
        judges: bool = True,
    ) -> None:
        self.key = key
        self.residual = residual = rules[0].residual(vehicle)
        self.pace = vehicle.tracks[residual.needs[0].stream] if residual.needs else None
        self.monitors = [Monitor(rule, residual, saved.get(f"{key}/{rule.name}")) for rule in rules]
        self.due = self.read_at = -math.inf
        self.is_stirring = False
        self._ring, self._rows = ring, slice(0)
        self._is_plain = not rules[0].pace_s
        self._fast: list[tuple[Monitor, int]] = []
        self._slow: list[tuple[Monitor, int]] = []
        self._slow_s, self._slow_stirs = 0.0, False
        self._batch: list[Values] = []
        self._batch_s = self._batch_doubt = self._calm_within = self._longest_s = 0.0
        self._calm_level: Sequence[float] = ()
        for monitor in self.monitors if judges else ():
            name = DEVIATION_PREFIX + monitor.rule.name
            is_slow = monitor.rule.pace_s >= SLOW_PACE_S and monitor is not self.monitors[0]
            row = ring.add_channel(name, residual.unit, 0.0)
            (self._slow if is_slow else self._fast).append((monitor, row))
            for symptom in monitor.symptoms:
                symptom.row = name

    def take(self, now: float) -> None:
        """Takes the residual's new reading."""
        residual = self.residual
        values, dt, self.read_at = residual.values, now - self.read_at, now
        if dt > self._longest_s:
            dt = self._stands_for(dt)
        if self._is_plain:
            if self.is_stirring or self.monitors[0].size or any(values):
                self._judge(now, dt, values, residual.doubt)
            return
        self._ring.put(self._rows if self._rows.stop else self._join_ring(), values)
        is_calm = self._calm_within and math.dist(values, self._calm_level) < self._calm_within
        if is_calm:
            self._batch.append(values + residual.conditions)
            self._batch_s += dt
            self._batch_doubt += residual.doubt
        if self._batch and (not is_calm or self._batch_s >= _BATCH_S - HOP_S / 2):
            count = len(self._batch)
            mean = [sum(column) / count for column in zip(*self._batch, strict=True)]
            self._judge(now, self._batch_s, mean, self._batch_doubt / count, count)
            self._batch, self._batch_s, self._batch_doubt = [], 0.0, 0.0
        if not is_calm:
            self._judge(now, dt, values + residual.conditions, residual.doubt)

    def _stands_for(self, elapsed_s: float) -> float:
        """Missing data adds no evidence: a reading never stands for much longer than its stream's period."""
        period = HOP_S if self.pace is None else min(max(self.pace.period, HOP_S), 1.0)
        self._longest_s = 2 * (self.residual.every_s + period)
        return min(elapsed_s, self._longest_s) if elapsed_s < math.inf else self._longest_s / 2

    def _judge(self, now: float, dt: float, reading: Sequence[float], doubt: float, count: int = 1) -> None:
        row, first, stirs, calm_within = self._ring.row, self.monitors[0], False, math.inf
        for monitor, place in self._fast:
            stirs |= monitor.step(now, dt, reading, doubt, count)
            row[place] = monitor.size
            if monitor.headroom < calm_within:
                calm_within = monitor.headroom
        self._calm_level = first.level[: len(self.residual.values)]
        self._calm_within = calm_within if first.level else 0.0
        self._slow_s += dt
        if self._slow and self._slow_s >= 2 * _BATCH_S - HOP_S and first.level:
            self._slow_stirs = False
            for monitor, place in self._slow:
                self._slow_stirs |= monitor.step(now, self._slow_s, first.level, first.doubt, count)
                row[place] = monitor.size
            self._slow_s = 0.0
        self.is_stirring = stirs or self._slow_stirs

    def _join_ring(self) -> slice:
        # Motors may be found to be more than was thought, and their rows must stay side by side.
        residual = self.residual
        width = MAX_OUTPUTS if self.monitors[0].rule.by_motor else len(residual.values)
        names = [f"{RESIDUAL_PREFIX}{residual.name}.{place}" for place in range(width)]
        self._rows = self._ring.add_channels(names, residual.unit, (residual.values * width)[:width])
        return self._rows
