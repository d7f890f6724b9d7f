"""Get the rates that detection needs out of an autopilot, and keep them. It is handed the time."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.runtime.mavlink.rates import (
    LEGACY_GROUPS,
    WantedMessage,
    allocate_rates,
    frame_bytes,
    step_down,
)

WINDOW_S = 2.0
MAX_OVERRIDES = 3

_ACK_TIMEOUT_S, _TRIES, _UNANSWERED_PAUSE_S = 0.7, 3, 10.0
_ENOUGH = 0.75  # of the wanted rate, which allows for jitter in a short window
_COLLAPSED = 0.6
_WORST_LOSS, _FAILING_WINDOW_S = 0.3, 10.0


@dataclass(frozen=True)
class RateRequest:
    message: str
    rate_hz: float
    legacy_group: int | None = None
    """If set, ask with REQUEST_DATA_STREAM for this group."""


class RateNegotiator:
    """Measures before it asks, so it only ever raises a rate. An answer names no message: one at a time."""

    def __init__(self, needs: list[WantedMessage], budget: float, signed: bool, now_s: float) -> None:
        self.needs, self.budget = needs, budget
        self.measured_hz: dict[str, float] = {}
        """Of every message, over the last window, with what the link lost added back."""
        self.granted_hz: dict[str, float] = {}
        self.refused: set[str] = set()
        self.stepped_down: set[str] = set()
        self.overrides = 0
        self.unanswered = False
        self.settled = False
        """It has measured a whole window since it last had anything to ask for."""
        self._legacy = False
        self._wanted = allocate_rates(
            needs, {n.message: frame_bytes(n.message, signed) for n in needs}, budget
        )
        self._achieved: set[str] = set()
        self._short: set[str] = set()
        self._asked_twice: set[str] = set()
        self._queue: list[RateRequest] = []
        self._tries, self._ask_at = 0, now_s
        self._counts: Counter[str] = Counter()
        self._lost, self._window_start = 0, now_s
        self._suspected = False

    @property
    def gave_up(self) -> bool:
        return self.overrides >= MAX_OVERRIDES

    def count(self, messages: Iterable[str], lost: int) -> None:
        self._counts.update(messages)
        self._lost += lost

    def forget_grants(self, now_s: float) -> None:
        """The link was down, and the autopilot may have restarted meanwhile."""
        self.granted_hz, self._achieved, self._queue, self._tries = {}, set(), [], 0
        self._asked_twice = set()
        self.settled = self._suspected = False
        self._start_window(now_s)

    def acknowledge(self, result: int, now_s: float) -> None:
        if not self._tries or result == dialect.MAV_RESULT_IN_PROGRESS:
            return
        self.unanswered = False
        if result == dialect.MAV_RESULT_TEMPORARILY_REJECTED and self._tries < _TRIES:
            return
        request = self._queue.pop(0)
        self._tries, self._ask_at = 0, now_s
        lower = step_down(request.rate_hz)
        if result == dialect.MAV_RESULT_ACCEPTED:
            self.granted_hz[request.message] = request.rate_hz
        elif result == dialect.MAV_RESULT_UNSUPPORTED and not self.granted_hz:
            self._switch_to_groups()
        elif lower and self._is_short(request.message, lower):
            self._wanted[request.message] = lower
            self.stepped_down.add(request.message)
            self._queue.insert(0, RateRequest(request.message, lower))
        else:
            self.refused.add(request.message)
        self._start_window(now_s)

    def next_request(self, now_s: float, may_ask: bool) -> RateRequest | None:
        if not self._queue and now_s - self._window_start >= WINDOW_S:
            self._judge_window(now_s, may_ask)
        if not self._queue or not may_ask or now_s < self._ask_at:
            return None
        if self._tries == _TRIES:
            self.unanswered = self.settled = True
            self._queue, self._tries, self._ask_at = [], 0, now_s + _UNANSWERED_PAUSE_S
            self._start_window(now_s)
            return None
        request = self._queue[0]
        if request.legacy_group is None:
            self._tries, self._ask_at = self._tries + 1, now_s + _ACK_TIMEOUT_S
        else:  # never acknowledged
            self.granted_hz[self._queue.pop(0).message] = request.rate_hz
            self._start_window(now_s)
        return request

    def _start_window(self, now_s: float) -> None:
        self._counts, self._lost, self._window_start = Counter(), 0, now_s

    def _judge_window(self, now_s: float, may_ask: bool) -> None:
        received, span_s = self._counts.total(), now_s - self._window_start
        delivered = received / (received + max(0, self._lost)) if received else 0.0
        # A failing link says little about the rates that were set, but a filtering router looks the same.
        failing = delivered < 1 - _WORST_LOSS
        if failing and received and span_s < _FAILING_WINDOW_S:
            return
        self.measured_hz = {name: n / (span_s * delivered) for name, n in self._counts.items()}
        self._start_window(now_s)
        short_before = self._short
        self._short = {name for name, rate in self._wanted.items() if self._is_short(name, rate)}
        if not received:
            return
        if not failing and self._was_overridden():
            # The window straddles the change, or a short outage. The next one tells which.
            self._suspected = not self._suspected
            if self._suspected:
                return
            self.overrides += 1
            self.granted_hz, self._achieved, self._asked_twice = {}, set(), set()
        else:
            self._suspected = False
        self._achieved |= self._wanted.keys() - self._short
        # An override just after a grant looks like a full link. Asking again tells which.
        for name in (self.granted_hz.keys() & self.measured_hz.keys()) - self._achieved - self._asked_twice:
            self._asked_twice.add(name)
            del self.granted_hz[name]
        if may_ask and not self.gave_up and now_s >= self._ask_at:
            self._queue = self._requests(self._short - (self._achieved - short_before))
        self.settled = not self._queue or self.unanswered

    def _was_overridden(self) -> bool:
        """One message slows, or most stop. One that stops alone is a sensor or a flight mode."""
        rates = {name: self.measured_hz.get(name, 0.0) for name in self._achieved}
        slowed = [rate for name, rate in rates.items() if rate < _COLLAPSED * self._wanted[name] - 0.5]
        return any(slowed) or 2 * len(slowed) > len(rates)

    def _requests(self, short: set[str]) -> list[RateRequest]:
        groups = {name: group for name, (group, _) in LEGACY_GROUPS.items() if self._legacy}
        return [
            RateRequest(name, rate, groups.get(name))
            for name, rate in self._wanted.items()
            if name in short and name not in self.granted_hz and name not in self.refused
        ]

    def _is_short(self, message: str, rate_hz: float) -> bool:
        return self.measured_hz.get(message, 0.0) < _ENOUGH * rate_hz

    def _switch_to_groups(self) -> None:
        self._legacy, self._queue, self._achieved = True, [], set()
        sizes = {name: size for name, (_, size) in LEGACY_GROUPS.items()}
        by_name = {need.message: need for need in self.needs}
        leaders = [by_name.get(name, WantedMessage(name, (), 2, 10)) for name in sizes]
        whole_hz = {name: int(rate) for name, rate in allocate_rates(leaders, sizes, self.budget).items()}
        # Old firmware caps a rate that it cannot meet, and its loop runs at 50 Hz on a plane.
        self._wanted = {name: min(rate, 25) for name, rate in whole_hz.items() if rate}
