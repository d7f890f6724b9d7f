"""Measure the rate at which an autopilot sends each message."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

WINDOW_S = 2.0

_WORST_LOSS, _FAILING_WINDOW_S = 0.3, 10.0
_ENOUGH_FOR_A_CLOCK = 40
_SLOWEST_CLOCK, _FASTEST_CLOCK = 0.1, 100.0
_FIRST_ESC_GROUP = "ESC_TELEMETRY_1_TO_4"


@dataclass(frozen=True)
class Window:
    rates_hz: dict[str, float]
    """With what the link lost added back."""
    is_failing: bool
    """A failing link says little about the rates that were set, but a filtering router looks the same."""


class RateMeter:
    """Rates are set in the vehicle's time, which in a simulator is not ours."""

    def __init__(self, now_s: float) -> None:
        self._vehicle_time = math.nan
        self.restart(now_s)

    def restart(self, now_s: float) -> None:
        self._counts: Counter[str] = Counter()
        self._lost, self._started_at, self._vehicle_start = 0, now_s, self._vehicle_time

    def count(self, messages: Iterable[str], lost: int, vehicle_time: float) -> None:
        self._counts.update(messages)
        self._lost += lost
        self._vehicle_time = vehicle_time

    def take_window(self, now_s: float) -> Window | None:
        """None until one is complete."""
        span_s = now_s - self._started_at
        if span_s < WINDOW_S:
            return None
        received = self._counts.total()
        delivered = received / (received + max(0, self._lost)) if received else 0.0
        is_failing = delivered < 1 - _WORST_LOSS
        if is_failing and received and span_s < _FAILING_WINDOW_S:
            return None
        vehicle_span_s = self._vehicle_time - self._vehicle_start
        if received >= _ENOUGH_FOR_A_CLOCK and _SLOWEST_CLOCK < vehicle_span_s / span_s < _FASTEST_CLOCK:
            if vehicle_span_s < 0.9 * WINDOW_S:
                return None
            span_s = vehicle_span_s
        rates = {name: count / (span_s * delivered) for name, count in self._counts.items()}
        # One request starts every group, and only those with an ESC in them are sent.
        if groups := [rate for name, rate in rates.items() if name.startswith("ESC_TELEMETRY_")]:
            rates[_FIRST_ESC_GROUP] = max(groups)
        self.restart(now_s)
        return Window(rates, is_failing)
