"""One run of the SITL binary, and the link to it."""

import io
import json
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from flightwatch.errors import FlightwatchError
from flightwatch_training.data.sitl.frames import CHECKSUM_BYTES, HEADER_BYTES, IDS, Snapshot, TimedFrame

FRAME_FILE = "frame.json"
TICK_HZ = 10

_PATIENCE_S = 60
_POLL_S = 0.2
_MAVLINK_2 = 0xFD
_TICK = IDS["SIM_STATE"]
_CLOCK = IDS["ATTITUDE"]
# SITL waits while its socket is full. So a small buffer keeps it within a few tenths of a
# second of the script, however fast it runs and however busy the machine is.
_BUFFER_BYTES = 2048
_QUIET = {
    "LOG_BACKEND_TYPE": 0,
    "TERRAIN_ENABLE": 0,
    "SIM_TERRAIN": 0,
    "SERIAL0_PROTOCOL": 2,
    "SERIAL1_PROTOCOL": -1,
    "SERIAL2_PROTOCOL": -1,
    "SERIAL4_PROTOCOL": -1,
    # This gives a clock before anything has been requested.
    "SR0_EXTRA1": TICK_HZ,
    **dict.fromkeys(
        [f"SR0_{name}" for name in ("RAW_SENS", "EXT_STAT", "RC_CHAN", "RAW_CTRL", "POSITION", "EXTRA2")], 0
    ),
    "SR0_EXTRA3": 0,
    "SR0_ADSB": 0,
}


class SimulatorError(FlightwatchError):
    """The simulator stopped, or did not do as it was told."""


class Link:
    """Keeps every frame, with the newest boot time that came before it."""

    def __init__(self, connection: socket.socket) -> None:
        self.frames: list[TimedFrame] = []
        self.now = Snapshot(0.0, {})
        # What is sent within a tick goes in one write, so the autopilot reads it all at the same moment.
        self._outbox = io.BytesIO()
        self.send = mavlink.MAVLink(self._outbox, srcSystem=255, srcComponent=190)
        self._connection = connection
        self._newest: dict[int, bytes] = {}
        self._unread = b""
        self._parameters: dict[str, float] = {}

    def tick(self, until: int = _TICK) -> Snapshot:
        """Read on to the next `SIM_STATE`, or to another message."""
        if self._outbox.tell():
            self._connection.sendall(self._outbox.getvalue())
            self._outbox.seek(0)
            self._outbox.truncate()
        data, start, time_s = self._unread, 0, self.now.time_s
        while True:
            while (
                len(data) < start + 2 or len(data) < start + HEADER_BYTES + data[start + 1] + CHECKSUM_BYTES
            ):
                data, start = data[start:] + self._receive(), 0
            if data[start] != _MAVLINK_2:  # the console's text, while it boots
                start += 1
                continue
            frame = data[start : start + HEADER_BYTES + data[start + 1] + CHECKSUM_BYTES]
            start += len(frame)
            number = frame[7] | frame[8] << 8
            if number == _CLOCK:
                time_s = int.from_bytes(frame[HEADER_BYTES:-CHECKSUM_BYTES][:4], "little") / 1000
            self.frames.append((time_s, number, frame))
            self._newest[number] = frame
            if number == until:
                self._unread, self.now = data[start:], Snapshot(time_s, self._newest.copy())
                return self.now

    def ask(self, answer: str) -> Any:
        """The next message of that name, which must come soon."""
        deadline_s = self.now.time_s + 10
        before = len(self.frames)
        while self.now.time_s < deadline_s:
            self.tick(_CLOCK)
            if any(number == IDS[answer] for _, number, _ in self.frames[before:]):
                return self.now[answer]
            before = len(self.frames)
        raise SimulatorError(f"the autopilot sent no {answer}")

    def command(self, number: int, *values: float) -> None:
        self.send.command_long_send(1, 1, number, 0, *values, *[0] * (7 - len(values)))

    def set_parameters(self, values: Mapping[str, float]) -> None:
        for name, value in values.items():
            if self._parameters.get(name) != value:
                self._parameters[name] = value
                self.send.param_set_send(1, 1, name.encode(), value, mavlink.MAV_PARAM_TYPE_REAL32)

    def read_parameter(self, name: str) -> float:
        self.send.param_request_read_send(1, 1, name.encode(), -1)
        while (answer := self.ask("PARAM_VALUE")).param_id != name:
            self.send.param_request_read_send(1, 1, name.encode(), -1)
        return float(answer.param_value)

    def _receive(self) -> bytes:
        if data := self._connection.recv(65536):
            return data
        raise ConnectionError("it closed the link")


@contextmanager
def run_simulator(
    binary: Path,
    options: Sequence[str],
    defaults: Sequence[Path],
    parameters: Mapping[str, float],
    frame: Mapping[str, object],
) -> Iterator[Link]:
    """SITL connects to us on loopback, and opens no port of its own."""
    with (
        tempfile.TemporaryDirectory(prefix="sitl-") as name,
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.socket(type=socket.SOCK_DGRAM) as rc_port,
    ):
        folder = Path(name)
        (folder / FRAME_FILE).write_text(json.dumps(frame))
        lines = [f"{key} {value:.9g}\n" for key, value in {**_QUIET, **parameters}.items()]
        (folder / "flight.parm").write_text(
            "".join([*(path.read_text() + "\n" for path in defaults), *lines])
        )
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        server.settimeout(_POLL_S)
        command = [str(binary.resolve()), *options, "--speedup", "1000", "--defaults", "flight.parm"]
        command += ["--serial0", f"tcpclient:127.0.0.1:{server.getsockname()[1]}"]
        # SITL would listen for RC input on every interface. It does without, if the port is taken.
        rc_port.bind(("127.0.0.1", 0))
        command += ["--rc-in-port", str(rc_port.getsockname()[1])]
        command += [f"--serial{port}=none" for port in (1, 2, 4, 5, 6, 7, 8)]
        with (folder / "console").open("wb") as console:
            process = subprocess.Popen(
                command, cwd=folder, stdin=subprocess.DEVNULL, stdout=console, stderr=console
            )
        try:
            with _accept(server, process) as connection:
                connection.settimeout(_PATIENCE_S)
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                yield Link(connection)
        except OSError as error:
            said = (folder / "console").read_text(errors="replace").strip().rpartition("\n")[2]
            raise SimulatorError(f"{binary.name}: {error}; its last words were {said!r}") from error
        finally:
            process.kill()
            process.wait()


def _accept(server: socket.socket, process: subprocess.Popen[bytes]) -> socket.socket:
    for _ in range(round(_PATIENCE_S / _POLL_S)):
        if process.poll() is not None:
            break
        with suppress(TimeoutError):
            return server.accept()[0]
    raise ConnectionError("it did not connect")
