"""Judges one axis of a residual that should hold a steady level."""

from flightwatch.residuals.gauge import RESIDUAL_SCALE, Gauge


class Bias:
    """Looks for a shift on two time scales: a large one within a second, and a small one within several."""

    __slots__ = (
        "_age",
        "_before",
        "_fast",
        "_fast_gauge",
        "_last",
        "_level",
        "_slow",
        "_slow_gauge",
        "residual",
    )

    def __init__(self, fast_floor: float, slow_floor: float) -> None:
        self._fast_gauge, self._slow_gauge = Gauge(fast_floor, 3.3), Gauge(slow_floor, 4.5, delay_s=8)
        self._last = self._before = self._fast = self._slow = self._level = self._age = 0.0
        self.residual = 0.0

    def judge(self, error: float, dt: float, leeway: float, now: float) -> float:
        """`leeway` is 1 in steady flight, and more where a manoeuvre makes the error less exact."""
        last, before = self._last, self._before
        self._last, self._before = error, last
        # The median of three: an estimator's reset or a spike is one wild value.
        if last > before:
            last, before = before, last
        error = last if error < last else before if error > before else error
        self._age = age = self._age + dt
        shift = (error - self._level) / leeway
        self._fast = fast = self._fast + dt / (dt + 0.4) * (shift - self._fast)
        self._slow = slow = self._slow + dt / (dt + 2.5) * (shift - self._slow)
        evidence = self._fast_gauge.read(abs(fast), now)
        lasting = self._slow_gauge.read(abs(slow), now)
        if lasting > evidence:
            evidence, fast = lasting, slow
        self.residual = RESIDUAL_SCALE * (evidence if fast > 0 else -evidence)
        self._level += shift * dt / (600.0 if evidence > 0.6 else age if age < 40 else 40.0)
        return evidence
