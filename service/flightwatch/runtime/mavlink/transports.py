"""Serial, UDP and TCP as byte pipes that never block, and that reconnect for ever."""

import contextlib
import errno
import math
import os
import re
import select
import socket
import termios
import threading
import time
from abc import ABC, abstractmethod
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

import serial

from flightwatch.errors import SourceError

DEFAULT_BAUD = 115200
RETRY_S = 1.0

_MAX_READ_BYTES = 1 << 18
_RECEIVE_BUFFER_BYTES = 8 << 20
_IDENTIFY_S, _PEER_LIFE_S, _MAX_PEERS = 0.7, 5.0, 8
_STALE_TCP_S = 10.0
_LOOKUP_S = 0.5
_NETWORK = re.compile(r"(udpin|udpout|tcp):\[?(.*?)]?:(\d{1,5})", re.ASCII)
_SERIAL = re.compile(r"(.+?)(?:,(\d{3,7}))?", re.ASCII)


class Transport(ABC):
    greet_after_s = math.inf
    """For a far end that may wait to hear from us: how long a silence shows that it does."""
    line_rate: float | None = None
    """Bytes a second, for a cable straight to the autopilot. None where anything may lie between."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.trouble = ""
        """Why the link is down, or empty."""
        self.reconnects = 0
        self._worked = False
        self._handle: Any = None
        self._retry_at = 0.0

    def read(self, now_s: float) -> bytes:
        """Everything that has arrived."""
        try:
            if self._handle is None:
                if now_s < self._retry_at:
                    return b""
                self._handle = self._connect(now_s)
            data = self._drain(now_s)
        except OSError as error:
            self.close()
            self.trouble = os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
            self._retry_at = now_s + RETRY_S
            return b""
        if data:
            self.reconnects += self._worked and bool(self.trouble)
            self.trouble, self._worked = "", True
        return data

    def write(self, frame: bytes) -> bool:
        """Whether it left. A frame that would wait is dropped, and the next read finds a broken link."""
        try:
            return self._handle is not None and self._send(frame)
        except OSError:
            return False

    def wait(self, timeout_s: float) -> None:
        """Sleep until there is something to read."""
        if self._handle is None:
            time.sleep(timeout_s)
        else:
            select.select([self._handle], [], [], timeout_s)

    def close(self) -> None:
        if self._handle is not None:
            with contextlib.suppress(OSError):
                self._handle.close()
            self._handle = None

    @abstractmethod
    def _connect(self, now_s: float) -> Any: ...

    @abstractmethod
    def _drain(self, now_s: float) -> bytes: ...

    @abstractmethod
    def _send(self, frame: bytes) -> bool: ...


class SerialPort(Transport):
    def __init__(self, device: str, baud: int) -> None:
        super().__init__(f"{device},{baud}")
        self._device, self._baud = device, baud
        self.line_rate = baud / 10

    def _connect(self, now_s: float) -> serial.Serial:
        try:
            port = serial.Serial(self._device, self._baud, timeout=0, exclusive=True)
        except (ValueError, termios.error) as error:
            raise OSError(f"the port does not take {self._baud} baud") from error
        except serial.SerialException as error:
            if error.errno == errno.EAGAIN:
                raise OSError("another program has the port") from error
            raise
        # An autopilot's own USB port ignores the baud rate, and PX4 starts MAVLink there when it hears some.
        if Path(self._device).resolve().name.startswith("ttyACM"):
            self.line_rate, self.greet_after_s = 1e6, 3.0
        return port

    def _drain(self, now_s: float) -> bytes:
        data = b""
        while len(data) < _MAX_READ_BYTES and (more := self._handle.read(4096)):
            data += more
        return data

    def _send(self, frame: bytes) -> bool:
        # pyserial's own write spins while the port is full.
        return os.write(self._handle.fileno(), frame) == len(frame)


class _Socket(Transport):
    def __init__(self, name: str, host: str, port: int) -> None:
        super().__init__(name)
        self._host, self._port = host, port
        self._lookup: Future[Any] | None = None

    def _open(self, kind: socket.SocketKind) -> tuple[socket.socket, Any]:
        """A socket and the address to use it with. IPv4 comes first, as routers listen there."""
        if self._lookup is None:  # a name server can take longer than the watchdog allows
            self._lookup = Future()
            threading.Thread(target=self._look_up, args=(self._lookup, kind), daemon=True).start()
        if not wait([self._lookup], _LOOKUP_S).done:
            raise TimeoutError(f"still looking up {self._host}")
        lookup, self._lookup = self._lookup, None
        family, _, _, _, address = min(lookup.result(), key=lambda found: found[0])
        link = socket.socket(family, kind)
        link.setblocking(False)
        return link, address

    def _look_up(self, lookup: Future[Any], kind: socket.SocketKind) -> None:
        try:
            lookup.set_result(socket.getaddrinfo(self._host, self._port, type=kind))
        except OSError as error:
            lookup.set_exception(error)


class Tcp(_Socket):
    _heard_at = 0.0

    def _connect(self, now_s: float) -> socket.socket:
        link, address = self._open(socket.SOCK_STREAM)
        self._handle, self._heard_at = link, now_s
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with contextlib.suppress(BlockingIOError):
            link.connect(address)
        return link

    def _drain(self, now_s: float) -> bytes:
        try:
            data: bytes = self._handle.recv(_MAX_READ_BYTES // 4)
        except BlockingIOError:
            # A peer that loses power never closes its end.
            if now_s - self._heard_at > _STALE_TCP_S:
                raise OSError(f"nothing came for {_STALE_TCP_S:.0f} s") from None
            return b""
        if not data:
            raise OSError("the far end closed the connection")
        self._heard_at = now_s
        return data

    def _send(self, frame: bytes) -> bool:
        return bool(self._handle.send(frame) == len(frame))


class _Udp(_Socket):
    def __init__(self, name: str, host: str, port: int) -> None:
        super().__init__(name, host, port)
        self._room = memoryview(bytearray(_MAX_READ_BYTES + 65536))

    def _open_with_room(self) -> tuple[socket.socket, Any]:
        link, address = self._open(socket.SOCK_DGRAM)
        with contextlib.suppress(OSError):
            link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
        return link, address

    def _datagrams(self, senders: set[Any] | None = None) -> bytes:
        """Asking who sent each one doubles the cost, so it is done only for a set of `senders` to fill."""
        room, size, link = self._room, 0, self._handle
        try:
            while size < _MAX_READ_BYTES:
                if senders is None:
                    size += link.recv_into(room[size:])
                else:
                    length, sender = link.recvfrom_into(room[size:])
                    size += length
                    senders.add(sender)
        except BlockingIOError:
            pass
        return bytes(room[:size])


class UdpOut(_Udp):
    greet_after_s = 0.0
    _address: Any = None

    def _connect(self, now_s: float) -> socket.socket:
        link, self._address = self._open_with_room()
        return link

    def _drain(self, now_s: float) -> bytes:
        return self._datagrams()

    def _send(self, frame: bytes) -> bool:
        return bool(self._handle.sendto(frame, self._address))


class UdpIn(_Udp):
    """Answers everyone who has sent to it lately."""

    def __init__(self, name: str, host: str, port: int) -> None:
        super().__init__(name, host, port)
        self._peers: dict[Any, float] = {}
        self._identified_at = -math.inf
        try:
            self._handle = self._connect(0.0)
        except OSError as error:
            # An address that is missing may belong to an interface that is still coming up.
            if error.errno != errno.EADDRNOTAVAIL and not isinstance(error, TimeoutError):
                raise SourceError(f"cannot listen on {name}: {error.strerror}") from error

    def _connect(self, now_s: float) -> socket.socket:
        link, address = self._open_with_room()
        try:
            link.bind(address)
        except OSError:
            link.close()
            raise
        return link

    def _drain(self, now_s: float) -> bytes:
        if now_s - self._identified_at < _IDENTIFY_S:
            return self._datagrams()
        senders: set[Any] = set()
        data = self._datagrams(senders)
        for sender in senders:
            self._peers[sender] = self._identified_at = now_s
        if senders and len(self._peers) > 1:
            newest = sorted(self._peers.items(), key=lambda peer: peer[1])[-_MAX_PEERS:]
            self._peers = {peer: heard for peer, heard in newest if now_s - heard < _PEER_LIFE_S}
        return data

    def _send(self, frame: bytes) -> bool:
        return any([self._handle.sendto(frame, peer) for peer in self._peers])  # noqa: C419 (all must be sent)


def open_transport(address: str) -> Transport | None:
    """None if `address` is not a link's, so that it may be a recording's."""
    if address.partition(":")[0] in ("udpin", "udpout", "tcp", "udp"):
        match = _NETWORK.fullmatch(address)
        if not match or not _is_host(match[2]) or not 0 < int(match[3]) < 65536:
            raise SourceError(f"{address} is not udpin:HOST:PORT, udpout:HOST:PORT or tcp:HOST:PORT")
        kinds: dict[str, type[_Socket]] = {"udpin": UdpIn, "udpout": UdpOut, "tcp": Tcp}
        return kinds[match[1]](address, match[2], int(match[3]))
    match = _SERIAL.fullmatch(address)
    if match is None or Path(address).is_file() or Path(address).is_dir():
        return None
    device, baud = match.groups()
    if not (baud or device.startswith("/dev/") or Path(device).is_char_device()):
        return None
    if "," in device or int(baud or DEFAULT_BAUD) == 0:
        raise SourceError(f"{address} is not DEVICE,BAUD, as in /dev/serial0,921600")
    return SerialPort(device, int(baud or DEFAULT_BAUD))


def _is_host(host: str) -> bool:
    try:
        return bool(host.encode("idna"))
    except UnicodeError:
        return False
