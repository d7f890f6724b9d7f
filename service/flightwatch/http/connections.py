"""Clients that say nothing, stop reading or fly out of range must not use up what the others need."""

import asyncio
import socket
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from flightwatch.http.access import MAX_HEAD_BYTES, TOO_LARGE
from flightwatch.http.state import ServiceState

MAX_CONNECTIONS = 200
SLOW_AFTER_S = 3.0
SLOW_SHOWN_S = 60.0
DROPPED_AFTER_S = 60

_TCP_OPTIONS = {"TCP_NODELAY": 1, "TCP_NOTSENT_LOWAT": 16_384, "TCP_USER_TIMEOUT": DROPPED_AFTER_S * 1000}


def tune(listener: socket.socket) -> None:
    """Connections inherit these: send at once, queue little, and give up on a peer that takes nothing."""
    for name, value in _TCP_OPTIONS.items():
        if hasattr(socket, name):
            listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def connection_class(service: ServiceState) -> type[HttpToolsProtocol]:
    all_clear: asyncio.TimerHandle | None = None

    def report_slow_client() -> None:
        nonlocal all_clear
        service.set_problem("slow_client", "A client is too slow for what it asked for; detection goes on")
        if all_clear:
            all_clear.cancel()
        all_clear = asyncio.get_running_loop().call_later(
            SLOW_SHOWN_S, service.set_problem, "slow_client", None
        )

    class Connection(HttpToolsProtocol):
        _unanswered_bytes = 0
        _patience: asyncio.TimerHandle | None = None

        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            self._heard_at = self.loop.time()
            others = [
                other for other in self.connections if isinstance(other, Connection) and other is not self
            ]
            others = [other for other in others if not other.transport.is_closing()]
            if len(others) >= MAX_CONNECTIONS:
                min(others, key=lambda other: (other._is_busy(), other._heard_at)).transport.abort()

        def data_received(self, data: Any) -> None:
            self._heard_at = self.loop.time()
            self._unanswered_bytes += len(data)
            # httptools would gather a head of any size. `AuthMiddleware` judges one that is whole.
            if self._unanswered_bytes <= 2 * MAX_HEAD_BYTES:
                super().data_received(data)
            elif self._is_busy():
                self.transport.abort()
            else:
                self.send_400_response(TOO_LARGE)

        def on_response_complete(self) -> None:
            self._unanswered_bytes = 0
            super().on_response_complete()

        def pause_writing(self) -> None:
            super().pause_writing()
            self._patience = self.loop.call_later(SLOW_AFTER_S, report_slow_client)

        def resume_writing(self) -> None:
            super().resume_writing()
            self._stop_waiting()

        def connection_lost(self, exc: Exception | None) -> None:
            super().connection_lost(exc)
            self._stop_waiting()

        def _stop_waiting(self) -> None:
            if self._patience:
                self._patience.cancel()

        def _is_busy(self) -> bool:
            return self.cycle is not None and not self.cycle.response_complete

    return Connection
