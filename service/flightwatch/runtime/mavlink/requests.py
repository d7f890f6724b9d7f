"""Requests to an autopilot. An answer names no message, so they go one at a time. It is handed the time."""

from dataclasses import dataclass

from pymavlink.dialects.v20 import ardupilotmega as dialect

_ACK_TIMEOUT_S, _TRIES, _UNANSWERED_PAUSE_S = 0.7, 3, 10.0


@dataclass(frozen=True)
class RateRequest:
    message: str
    rate_hz: float
    legacy_group: int | None = None
    """If set, ask with REQUEST_DATA_STREAM for this group."""


@dataclass(frozen=True)
class MessageRequest:
    """For a single message."""

    message: str


Request = RateRequest | MessageRequest


class RequestQueue:
    def __init__(self) -> None:
        self.waiting: list[Request] = []
        self.unanswered = False
        self._has_answered = False
        self._tries = self._ignored_singles = 0
        self._send_at = 0.0

    @property
    def takes_message_requests(self) -> bool:
        return self._ignored_singles < _TRIES

    def is_ready(self, now_s: float) -> bool:
        return now_s >= self._send_at

    def clear(self) -> None:
        self.waiting, self._tries = [], 0

    def next_to_send(self, now_s: float) -> Request | None:
        if not self.waiting or not self.is_ready(now_s):
            return None
        request = self.waiting[0]
        if self._tries == (1 if isinstance(request, MessageRequest) else _TRIES):
            self._give_up(request, now_s)
            return self.next_to_send(now_s)
        if isinstance(request, RateRequest) and request.legacy_group is not None:
            return self.waiting.pop(0)  # it is never acknowledged
        self._tries, self._send_at = self._tries + 1, now_s + _ACK_TIMEOUT_S
        return request

    def take_answered(self, command: int, result: int, now_s: float) -> Request | None:
        """The request that a COMMAND_ACK settles."""
        is_single = command == dialect.MAV_CMD_REQUEST_MESSAGE
        if not self._tries or isinstance(self.waiting[0], MessageRequest) != is_single:
            return None
        self.unanswered, self._has_answered = False, True
        may_retry = result == dialect.MAV_RESULT_TEMPORARILY_REJECTED and self._tries < _TRIES
        if may_retry or result == dialect.MAV_RESULT_IN_PROGRESS:
            return None
        self._tries, self._send_at = 0, now_s
        if is_single:
            self._ignored_singles = 0
        return self.waiting.pop(0)

    def _give_up(self, request: Request, now_s: float) -> None:
        """Some firmware ignores requests for a message, so those alone do not show a broken wire."""
        if isinstance(request, MessageRequest):
            self._ignored_singles += 1
            if self.takes_message_requests or self._has_answered:
                self.waiting, self._tries = self.waiting[1:], 0
                return
        self.clear()
        self.unanswered, self._ignored_singles, self._send_at = True, 0, now_s + _UNANSWERED_PAUSE_S
