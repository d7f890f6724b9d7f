"""Clients that say nothing, stop reading or fly out of range must not use up what the others need."""

import asyncio
import socket
import time
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from flightwatch.http.access import MAX_HEAD_BYTES, TOO_LARGE
from flightwatch.http.state import ServiceState

MAX_CONNECTIONS = 200
SLOW_AFTER_S = 3.0
SLOW_SHOWN_S = 60.0
DROPPED_AFTER_S = 60

_TCP_OPTIONS = {"TCP_NODELAY": 1, "TCP_NOTSENT_LOWAT": 16_384, "TCP_USER_TIMEOUT": DROPPED_AFTER_S * 1000}
_REFUSAL = f"HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\n{TOO_LARGE}".encode()


def tune(listener: socket.socket) -> None:
    """Connections inherit these: send at once, queue little, and give up on a peer that takes nothing."""
    for name, value in _TCP_OPTIONS.items():
        if hasattr(socket, name):
            listener.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


class ConnectionLimits:
    """Stands on both sides of uvicorn, and knows it only as an asyncio protocol and as an ASGI server."""

    def __init__(self, app: ASGIApp, service: ServiceState) -> None:
        self._app, self._service = app, service
        self._open: dict[tuple[str, int], _Connection] = {}
        self._all_clear: asyncio.TimerHandle | None = None

    def protocol(self, **options: Any) -> asyncio.Protocol:
        return _Connection(self, AutoHTTPProtocol(**options))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = self._open.get(scope["client"])
        if connection is None:  # it has gone already
            return
        connection.requests += 1
        try:
            await self._app(scope, receive, send)
        finally:
            connection.requests -= 1
            connection.unanswered_bytes = 0

    def admit(self, connection: "_Connection") -> None:
        if len(self._open) >= MAX_CONNECTIONS:
            idlest = min(self._open.values(), key=lambda other: (other.requests, other.heard_at))
            self.forget(idlest)
            idlest.transport.abort()
        self._open[connection.peer] = connection

    def forget(self, connection: "_Connection") -> None:
        if self._open.get(connection.peer) is connection:
            del self._open[connection.peer]

    def abort_all(self) -> None:
        for connection in self._open.values():
            connection.transport.abort()

    def report_slow_client(self) -> None:
        set_problem = self._service.set_problem
        set_problem("slow_client", "A client is too slow for what it asked for; detection goes on")
        if self._all_clear:
            self._all_clear.cancel()
        self._all_clear = asyncio.get_running_loop().call_later(
            SLOW_SHOWN_S, set_problem, "slow_client", None
        )


class _Connection(asyncio.Protocol):
    def __init__(self, limits: ConnectionLimits, http: asyncio.Protocol) -> None:
        self._limits, self._http = limits, http
        self._patience: asyncio.TimerHandle | None = None
        self.heard_at = time.monotonic()
        self.requests = self.unanswered_bytes = 0

    def connection_made(self, transport: Any) -> None:
        self.transport: asyncio.Transport = transport
        self.peer: tuple[str, int] = (transport.get_extra_info("peername") or ("", 0))[:2]
        self._limits.admit(self)
        self._http.connection_made(transport)

    def data_received(self, data: bytes) -> None:
        self.heard_at = time.monotonic()
        self.unanswered_bytes += len(data)
        # The parser would gather a head of any size. `AuthMiddleware` judges one that is whole.
        if self.unanswered_bytes <= 2 * MAX_HEAD_BYTES:
            self._http.data_received(data)
        elif self.requests:
            self.transport.abort()
        else:
            self.transport.write(_REFUSAL)
            self.transport.close()

    def eof_received(self) -> bool | None:
        return self._http.eof_received()

    def pause_writing(self) -> None:
        self._http.pause_writing()
        self._patience = asyncio.get_running_loop().call_later(SLOW_AFTER_S, self._limits.report_slow_client)

    def resume_writing(self) -> None:
        self._http.resume_writing()
        self._stop_waiting()

    def connection_lost(self, exc: Exception | None) -> None:
        self._limits.forget(self)
        self._http.connection_lost(exc)
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        if self._patience:
            self._patience.cancel()
