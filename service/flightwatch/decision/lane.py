"""One residual with its monitors, and their rows in the ring buffer."""

import math
from collections.abc import Mapping, Sequence

from flightwatch.decision.monitor import LESSON_S, Monitor
from flightwatch.decision.rule import Rule
from flightwatch.inference.ring import Ring
from flightwatch.telemetry.streams import MAX_OUTPUTS
from flightwatch.telemetry.tracks import HOP_S
from flightwatch.vehicle.vehicle import Vehicle

RESIDUAL_PREFIX = "residual."
"""In the ring buffer: `residual.NAME.0`, and so on, are a residual's values as they are."""
DEVIATION_PREFIX = "deviation."
"""`deviation.RULE` is what a rule sets against its limit."""
SLOW_PACE_S = 2.0
"""A rule this slow reads the residual's first rule's average, twice a second, to save time."""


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
        self._fast: list[tuple[Monitor, int]] = []
        self._slow: list[tuple[Monitor, int]] = []
        self._slow_s, self._slow_stirs = 0.0, False
        for monitor in self.monitors if judges else ():
            name = DEVIATION_PREFIX + monitor.rule.name
            is_slow = monitor.rule.pace_s >= SLOW_PACE_S and monitor is not self.monitors[0]
            (self._slow if is_slow else self._fast).append(
                (monitor, ring.add_channel(name, residual.unit, 0.0))
            )
            for symptom in monitor.symptoms:
                symptom.row = name

    def run(self, now: float) -> None:
        residual, ring = self.residual, self._ring
        self.due = now + residual.every_s
        if not residual.update(now):
            return
        # Missing data adds no evidence: a reading never stands for much longer than its stream's period.
        usual = residual.every_s + (
            HOP_S if self.pace is None or self.pace.period < HOP_S else min(self.pace.period, 1.0)
        )
        dt = min(now - self.read_at, 2 * usual if self.read_at > -math.inf else usual)
        self.read_at, reading, stirs = now, residual.values + residual.conditions, False
        for monitor, row in self._fast:
            stirs |= monitor.step(now, dt, reading, residual.doubt)
            ring.row[row] = monitor.size
        self._slow_s += dt
        if self._slow and self._slow_s >= LESSON_S - 0.01 and (first := self.monitors[0]).level:
            self._slow_stirs = False
            for monitor, row in self._slow:
                self._slow_stirs |= monitor.step(now, self._slow_s, first.level, first.doubt)
                ring.row[row] = monitor.size
            self._slow_s = 0.0
        self.is_stirring = stirs or self._slow_stirs
        if self.monitors[0].rule.pace_s:
            if not self._rows.stop:
                # Motors may be found to be more than was thought, and their rows must stay side by side.
                width = MAX_OUTPUTS if self.monitors[0].rule.by_motor else len(residual.values)
                names = [f"{RESIDUAL_PREFIX}{residual.name}.{place}" for place in range(width)]
                self._rows = ring.add_channels(names, residual.unit, (residual.values * width)[:width])
            ring.put(self._rows, residual.values)
