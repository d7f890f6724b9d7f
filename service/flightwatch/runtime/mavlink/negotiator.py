"""Get the rates that detection needs out of an autopilot, and keep them. It is handed the time."""

import math
from collections.abc import Iterable

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.runtime.mavlink import rates
from flightwatch.runtime.mavlink.rate_meter import RateMeter, Window
from flightwatch.runtime.mavlink.rates import LEGACY_GROUPS, WantedMessage
from flightwatch.runtime.mavlink.requests import MessageRequest, RateRequest, Request, RequestQueue

MAX_OVERRIDES = 3
ENOUGH = 0.75
"""Of a wanted rate, which allows for jitter in a short window."""
VERSION = "AUTOPILOT_VERSION"

_COLLAPSED = 0.6
_PROBE_AGAIN_S = 10.0
_VERSION_ANSWERS = 3
_PX4_IMU, _PX4_IMU_HZ = "HIGHRES_IMU", 50
_PX4_TRIAL = "VIBRATION"
"""Slow in all of PX4's modes, so it is safe to raise first."""


class RateNegotiator:
    """Only ever raises a rate.

    A message may look slower than it is set to be, and a request would then lower it:
    - It has no data yet. So it is first asked for once, which PX4 denies while there is none.
    - PX4 slows all streams on a full link. So one is raised first, to see whether it comes as granted.
    """

    def __init__(self, is_px4: bool, budget: float, signed: bool, now_s: float) -> None:
        self.is_px4, self.budget = is_px4, budget
        self.messages: dict[str, WantedMessage] = {}
        self.allotted_hz: dict[str, float] = {}
        self.limit_hz = math.inf
        """The most that the autopilot would grant."""
        self.measured_hz: dict[str, float] = {}
        """Of every message, over the last window."""
        self.granted_hz: dict[str, float] = {}
        self.refused: set[str] = set()
        self.limited: set[str] = set()
        """Refused at the rate that was wanted first."""
        self.overrides = 0
        self.is_throttled = False
        self.is_legacy = False
        """It takes requests only for groups of messages."""
        self._signed = signed
        self._sizes: dict[str, float] = {}
        self._meter = RateMeter(now_s)
        self._achieved: set[str] = set()
        self._short: set[str] = set()
        self._slow_windows: dict[str, int] = {}
        self._asked_twice: set[str] = set()
        self._denied_at: dict[str, float] = {}
        self._has_data: set[str] = set()
        self._version_tries = _VERSION_ANSWERS
        self._requests = RequestQueue()
        self._requests.waiting.append(MessageRequest(VERSION))  # the health record goes by the board's id
        self._is_done = self._suspected = False

    @property
    def gave_up(self) -> bool:
        return self.overrides >= MAX_OVERRIDES

    @property
    def unanswered(self) -> bool:
        return self._requests.unanswered

    @property
    def settled(self) -> bool:
        """It has measured a whole window since it last had anything new to ask for."""
        return self._is_done or self.unanswered

    def lacks_data(self, message: str) -> bool:
        return message in self._denied_at

    def spare_bytes(self, rates_hz: dict[str, float]) -> float:
        """What these rates leave of the budget."""
        used = sum(rate * self._sizes.get(name, 0) for name, rate in rates_hz.items())
        return self.budget - rates.OWN_TRAFFIC - used

    def want(self, wanted: list[WantedMessage]) -> None:
        """The list grows as the vehicle becomes known. What has been granted stays."""
        self.messages = {each.message: each for each in wanted}
        if not self.is_legacy:
            self._sizes = {w.message: w.copies * rates.frame_bytes(w.message, self._signed) for w in wanted}
            self.allotted_hz = rates.allocate_rates(wanted, self._sizes, self.budget)
            self._achieved &= self.allotted_hz.keys()
            self._is_done = False

    def count(self, messages: Iterable[str], lost: int, vehicle_time: float) -> None:
        self._meter.count(messages, lost, vehicle_time)

    def note_version(self) -> None:
        self._version_tries = 0

    def forget_grants(self, now_s: float) -> None:
        """The link was down, and the autopilot may have restarted meanwhile."""
        self.granted_hz, self.measured_hz = {}, {}
        self._requests.clear()
        self._achieved, self._asked_twice, self._has_data = set(), set(), set()
        self._is_done = self._suspected = False
        self._meter.restart(now_s)

    def acknowledge(self, command: int, result: int, now_s: float) -> None:
        request = self._requests.take_answered(command, result, now_s)
        if request is None:
            return
        if isinstance(request, RateRequest):
            self._note_rate_answer(request, result)
            self._meter.restart(now_s)
        elif request.message == VERSION:
            self._version_tries = max(0, self._version_tries - 1)
        elif result == dialect.MAV_RESULT_DENIED:
            self._denied_at[request.message] = now_s
        else:  # a firmware that cannot say leaves nothing to wait for either
            self._has_data.add(request.message)
            self._meter.restart(now_s)

    def next_request(self, now_s: float, may_ask: bool) -> Request | None:
        if not (self._requests.waiting and may_ask) and (window := self._meter.take_window(now_s)):
            self._judge(window, now_s, may_ask)
        request = self._requests.next_to_send(now_s) if may_ask else None
        if isinstance(request, RateRequest) and request.legacy_group is not None:
            self.granted_hz[request.message] = request.rate_hz
            self._meter.restart(now_s)
        return request

    def _note_rate_answer(self, request: RateRequest, result: int) -> None:
        is_extra = request.message in self.messages and not self.messages[request.message].least_hz
        lower = 0 if is_extra else rates.step_down(request.rate_hz)
        if result == dialect.MAV_RESULT_ACCEPTED:
            self.granted_hz[request.message] = request.rate_hz
        elif result == dialect.MAV_RESULT_UNSUPPORTED and not self.granted_hz and not self.is_px4:
            self._switch_to_groups()
        elif lower and self.measured_hz.get(request.message, 0.0) < ENOUGH * lower:
            self.allotted_hz[request.message] = lower
            self.limited.add(request.message)
            self._requests.waiting.insert(0, RateRequest(request.message, lower))
        else:
            self.refused.add(request.message)
            self.limited.add(request.message)

    def _judge(self, window: Window, now_s: float, may_ask: bool) -> None:
        short_before = self._short
        self.measured_hz = measured = window.rates_hz
        self._short = {name for name in self.allotted_hz if self._is_short(name)}
        self._slow_windows = {
            name: self._slow_windows.get(name, 0) + 1 for name in self._short & measured.keys()
        }
        if not measured:
            return
        self.is_throttled = self.is_px4 and self._comes_slower_than_granted()
        if not window.is_failing and not self.is_throttled and self._was_overridden():
            # The window straddles the change, or a short outage. The next one tells which.
            self._suspected = not self._suspected
            if self._suspected:
                return
            self.overrides += 1
            self.granted_hz, self._achieved, self._asked_twice = {}, set(), set()
        else:
            self._suspected = False
        self._achieved |= self.allotted_hz.keys() - self._short
        # An override just after a grant looks like a full link. Asking again tells which.
        for name in (self.granted_hz.keys() & measured.keys()) - self._achieved - self._asked_twice:
            self._asked_twice.add(name)
            if not self.is_px4:
                del self.granted_hz[name]
        waiting = False
        if may_ask and not self.gave_up and self._requests.is_ready(now_s):
            short = self._short - (self._achieved - short_before) - self.granted_hz.keys() - self.refused
            waiting = self._queue_requests(short, now_s)
        is_new = may_ask and any(request.message not in self._denied_at for request in self._requests.waiting)
        self._is_done = not (is_new or waiting)

    def _queue_requests(self, short: set[str], now_s: float) -> bool:
        """Whether any must wait for the next window."""
        groups = {name: group for name, (group, _) in LEGACY_GROUPS.items() if self.is_legacy}
        may_probe = self._requests.takes_message_requests and not self.is_legacy
        is_untried = self.is_px4 and _PX4_TRIAL in short
        singles, waiting = [], False
        for name in (name for name in self.allotted_hz if name in short and not self.is_throttled):
            is_doubtful = self._may_lack_data(name) and name not in self._has_data
            if is_doubtful and name not in self.measured_hz and may_probe:
                if now_s - self._denied_at.get(name, -math.inf) >= _PROBE_AGAIN_S:
                    singles.append(name)
            elif (is_doubtful and name in self.measured_hz) or (is_untried and not self._is_safe_first(name)):
                waiting = True
            else:
                self._denied_at.pop(name, None)
                self._requests.waiting.append(RateRequest(name, self._target_hz(name), groups.get(name)))
        if may_probe and self._version_tries:
            singles.append(VERSION)
        self._requests.waiting += map(MessageRequest, singles)
        self._has_data = set()
        return waiting

    def _is_safe_first(self, message: str) -> bool:
        """PX4 sends its IMU at 50 Hz or not at all, and no full link makes that look like silence."""
        return message == _PX4_TRIAL or (message == _PX4_IMU and message not in self.measured_hz)

    def _may_lack_data(self, message: str) -> bool:
        """Data that comes and goes makes a window look slow, but not several in a row."""
        if message not in self.messages or not self.messages[message].awaits_data:
            return False
        return self._slow_windows.get(message, 0) < (4 if message in self._achieved else 2)

    def _target_hz(self, message: str) -> float:
        return min(self.allotted_hz[message], self.limit_hz)

    def _is_short(self, message: str) -> bool:
        companion = self.messages[message].grouped_with if message in self.messages else ""
        rate_hz = self.measured_hz.get(message) or self.measured_hz.get(companion, 0.0)
        return rate_hz < ENOUGH * self._target_hz(message)

    def _comes_slower_than_granted(self) -> bool:
        """A full link slows both. One that slows alone was set so by someone else."""
        if self.measured_hz.get(_PX4_IMU, 0.0) >= ENOUGH * _PX4_IMU_HZ:
            return False
        known = self.granted_hz.keys() | (self._achieved & {_PX4_TRIAL})
        tried = known & {_PX4_IMU, _PX4_TRIAL}
        return bool(tried) and tried <= self._short

    def _was_overridden(self) -> bool:
        """One message slows, or most stop. One that stops alone is a sensor or a flight mode."""
        now_hz = {
            name: self.measured_hz.get(name, 0.0) for name in self._achieved if not self._may_lack_data(name)
        }
        slowed = [rate for name, rate in now_hz.items() if rate < _COLLAPSED * self._target_hz(name) - 0.5]
        return any(slowed) or 2 * len(slowed) > len(now_hz)

    def _switch_to_groups(self) -> None:
        self.is_legacy, self._achieved = True, set()
        self._requests.clear()
        self._sizes = {name: size for name, (_, size) in LEGACY_GROUPS.items()}
        leaders = [self.messages.get(name, WantedMessage(name, (), 2, 10)) for name in self._sizes]
        allotted = rates.allocate_rates(leaders, self._sizes, self.budget)
        # Old firmware caps a rate that it cannot meet, and its loop runs at 50 Hz on a plane.
        self.allotted_hz = {name: min(int(rate), 25) for name, rate in allotted.items() if rate >= 1}
