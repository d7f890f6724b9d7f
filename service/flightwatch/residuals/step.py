"""Finds a step in one reading, against a prediction of how it should have changed."""

from flightwatch.residuals.gauge import RESIDUAL_SCALE, Gauge


class Step:
    __slots__ = ("_expected", "_follows_in_s", "_gauge", "_is_held", "_last", "residual")

    def __init__(self, value: float, gauge: Gauge, follows_in_s: float) -> None:
        self._expected, self._gauge, self._follows_in_s = value, gauge, follows_in_s
        self._last = self.residual = 0.0
        self._is_held = False

    def judge(self, value: float, change: float, dt: float, leeway: float, now: float) -> float:
        if dt > 1.5:
            self._expected = value
            return 0.0
        off = value - self._expected - change
        size, last = abs(off) / leeway, self._last
        self._last = size
        # A spike is gone by the next reading, and a gust is still growing.
        evidence = self._gauge.read(size if size < last else max(0.0, 2 * last - size), now)
        limit = self._gauge.limit
        self._is_held = size > 0.7 * limit and (evidence > 0.8 if self._is_held else last < 0.75 * size)
        self._expected += change + off * dt / (dt + (4.0 if self._is_held else self._follows_in_s))
        self.residual = RESIDUAL_SCALE * off / (leeway * limit)
        return evidence
