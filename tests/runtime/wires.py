"""Put an autopilot double at the far end of a real serial pair, TCP server or UDP socket on loopback."""

import contextlib
import os
import socket
import threading
import time
import tty


def free_port(kind=socket.SOCK_DGRAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Wire:
    """A context in which the autopilot runs. It starts unplugged."""

    def __init__(self, autopilot):
        self.autopilot = autopilot
        self.received_bytes = 0
        self.lock = threading.Lock()
        """Hold it to change the autopilot."""
        self._ends = None
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._done.set()
        self._thread.join()
        self.unplug()

    def plug(self):
        with self.lock:
            self._ends = contextlib.ExitStack()
            self._open(self._ends)

    def unplug(self):
        with self.lock:
            if self._ends is not None:
                self._ends.close()
                self._ends = None

    def _run(self):
        plugged_once = False
        while not self._done.wait(0.02):
            with self.lock:
                plugged_once |= self._ends is not None
                frames = self.autopilot.step(time.monotonic()) if plugged_once else []
                if self._ends is None:
                    continue
                with contextlib.suppress(OSError):
                    while data := self._read():
                        self.received_bytes += len(data)
                        self.autopilot.receive(data)
                with contextlib.suppress(OSError):
                    for frame in frames:
                        self._write(frame)


class SerialWire(Wire):
    def __init__(self, autopilot, device, baud=921600):
        super().__init__(autopilot)
        self._device, self.source = device, f"{device},{baud}"

    def _open(self, ends):
        self._far, near = os.openpty()
        tty.setraw(near)
        os.set_blocking(self._far, False)
        self._device.symlink_to(os.ttyname(near))
        ends.callback(os.close, self._far)
        ends.callback(os.close, near)
        ends.callback(self._device.unlink)

    def _read(self):
        return os.read(self._far, 4096)

    def _write(self, frame):
        os.write(self._far, frame)


class TcpWire(Wire):
    def __init__(self, autopilot):
        super().__init__(autopilot)
        self._port = free_port(socket.SOCK_STREAM)
        self.source = f"tcp:127.0.0.1:{self._port}"

    def _open(self, ends):
        self._server = ends.enter_context(socket.create_server(("127.0.0.1", self._port)))
        self._server.setblocking(False)
        self._client = None

    def _read(self):
        if self._client is None:
            self._client = self._ends.enter_context(self._server.accept()[0])
            self._client.setblocking(False)
        return self._client.recv(4096)

    def _write(self, frame):
        if self._client is not None:
            self._client.send(frame)


class UdpWire(Wire):
    """With `serves`, it stays silent until spoken to, like a router's server endpoint.

    With `forward_to`, a ground station on that port gets the autopilot's heartbeat and, once it has
    answered, what the companion sends.
    """

    def __init__(self, autopilot, serves=False, forward_to=None):
        super().__init__(autopilot)
        self._ground, self._ground_spoke = forward_to and ("127.0.0.1", forward_to), False
        self._address, self._serves = ("127.0.0.1", free_port()), serves
        self.source = f"{'udpout' if serves else 'udpin'}:127.0.0.1:{self._address[1]}"

    def _open(self, ends):
        self._socket = ends.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        self._socket.bind(self._address if self._serves else ("127.0.0.1", 0))
        self._socket.setblocking(False)
        self._peer = None if self._serves else self._address

    def _read(self):
        data, sender = self._socket.recvfrom(4096)
        if sender == self._ground:
            self._ground_spoke = True
            return self._read()
        self._peer = sender
        if self._ground_spoke:
            self._socket.sendto(data, self._ground)
        return data

    def _write(self, frame):
        if self._peer is not None:
            self._socket.sendto(frame, self._peer)
        if self._ground and frame[7:10] == bytes(3):
            self._socket.sendto(frame, self._ground)
