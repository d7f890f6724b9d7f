"""Finds a step in one reading, against a prediction of how it should have changed."""

from flightwatch.detection.checks.gauge import RESIDUAL_SCALE, Gauge


class Step:
    __slots__ = ("_expected", "_follows_in_s", "_gauge", "_last_size", "residual")

    def __init__(self, value: float, gauge: Gauge, follows_in_s: float) -> None:
        self._expected, self._gauge, self._follows_in_s = value, gauge, follows_in_s
        self._last_size = self.residual = 0.0

    def judge(self, value: float, change: float, dt: float, leeway: float, now: float) -> float:
        if dt > 1.5:
            self._expected = value
            return 0.0
        off = value - self._expected - change
        size = abs(off) / leeway
        evidence = self._gauge.read(
            size if size < self._last_size else self._last_size, now
        )  # one is a spike
        self._last_size = size
        limit = self._gauge.limit
        self._expected += change + off * dt / (dt + (self._follows_in_s if size < 0.7 * limit else 4.0))
        self.residual = RESIDUAL_SCALE * off / (leeway * limit)
        return evidence
