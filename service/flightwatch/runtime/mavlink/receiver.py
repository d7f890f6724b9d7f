"""Read a transport in few, large reads, and hand the bytes out in small pieces."""

import time
from collections import deque

from flightwatch.runtime.mavlink.transports import Transport
from flightwatch.runtime.pacing import BLIND_PAUSE_S

_PIECE_BYTES = 4096
_CROWDED_BYTES = 3500  # a serial port hands over 4095 at most
_MOST_BYTES = 1 << 20
_SHORTEST_PAUSE_S = 0.001
_IDLE_S = 0.4


class Receiver:
    """A socket's buffer holds a few hundred datagrams, so the faster they come, the shorter the pause."""

    def __init__(self, transport: Transport) -> None:
        self._heard_at = -_IDLE_S
        self._transport = transport
        self._pieces: deque[tuple[float, bytes]] = deque()
        self._bytes = 0
        self._is_flowing = False
        self._pause_s = _SHORTEST_PAUSE_S

    @property
    def is_empty(self) -> bool:
        return not self._pieces

    def wait(self, pause_s: float) -> None:
        if self._pieces:
            return
        if self._is_flowing:
            time.sleep(min(pause_s, self._pause_s))
        else:
            self._transport.wait(_IDLE_S)

    def take(self, now_s: float) -> tuple[float, bytes] | None:
        """The oldest piece, and when it was read."""
        data = self._transport.read(now_s) if self._bytes < _MOST_BYTES else b""
        self._is_flowing = bool(data or self._pieces)
        if data:
            if now_s - self._heard_at > _IDLE_S:
                self._pause_s = _SHORTEST_PAUSE_S
            self._heard_at = now_s
            self._bytes += len(data)
            self._pieces.extend(
                (now_s, data[at : at + _PIECE_BYTES]) for at in range(0, len(data), _PIECE_BYTES)
            )
        if self._bytes > _CROWDED_BYTES:
            self._pause_s = max(_SHORTEST_PAUSE_S, min(self._pause_s, BLIND_PAUSE_S) / 4)
        elif self._bytes < _CROWDED_BYTES / 2:
            self._pause_s = min(_IDLE_S, self._pause_s * 2)
        if not self._pieces:
            return None
        self._bytes -= len(self._pieces[0][1])
        return self._pieces.popleft()
