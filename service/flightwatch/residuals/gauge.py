"""A threshold that follows the vehicle: a margin over the most that a residual has lately done."""

import math
from collections import deque

RESIDUAL_SCALE = 6.0
"""A residual channel reads this much at its limit, so that healthy values are of the size of z-scores."""

_FADE = math.exp(-1 / 90)


class Gauge:
    """Residuals have heavy tails, so the limit follows their peaks and not their variance.

    A second's peak counts only once it is `delay_s` old, so that a growing fault cannot raise its own limit,
    and a peak that broke the limit hardly counts.
    """

    __slots__ = ("_age", "_envelope", "_floor", "_margin", "_next_at", "_peak", "_peaks", "limit")

    def __init__(self, floor: float, margin: float, delay_s: int = 3) -> None:
        self.limit = math.inf
        self._floor, self._margin = floor, margin
        self._peaks: deque[float] = deque([0.0] * delay_s)
        self._peak = self._envelope = 0.0
        self._age = 0
        self._next_at = -math.inf

    def read(self, size: float, now: float) -> float:
        """The size in units of the limit: 0 while the first seconds are being learnt."""
        if size > self._peak:
            self._peak = size
        if now >= self._next_at:
            self._learn(now)
        return size / self.limit

    def _learn(self, now: float) -> None:
        self._next_at = now + 0.95
        self._age += 1
        peak, self._peak = self._peak, 0.0
        peaks = self._peaks
        learning_s = len(peaks) + 1
        if self._age > learning_s:
            peaks.append(peak)
            peak = peaks.popleft()
        if peak >= self.limit:
            self._envelope += 0.01 * self.limit / self._margin
        elif peak > self._envelope:
            self._envelope = peak
        else:
            self._envelope *= _FADE
        if self._age > learning_s:
            # A few seconds do not show how far a healthy residual can go.
            limit = self._margin * self._envelope
            self.limit = (limit if limit > self._floor else self._floor) * (
                1 + min(3.0, (3 * learning_s / self._age) ** 2)
            )
