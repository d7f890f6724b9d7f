"""Tell systemd that the service is ready, and feed its watchdog."""

import contextlib
import os
import socket

_INTERVAL_S = 2.0


class Watchdog:
    """Does nothing unless systemd started us."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._due_at = 0.0

    def feed(self, now_s: float) -> None:
        if self._address and now_s >= self._due_at:
            self._due_at = now_s + _INTERVAL_S
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link:
                link.sendto(b"READY=1\nWATCHDOG=1", socket.MSG_DONTWAIT, self._address)
