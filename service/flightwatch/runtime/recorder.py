"""Record each flight and a margin around it. Only the recorder's own thread touches the disk."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from io import FileIO
from pathlib import Path

from flightwatch.runtime.recording_store import RecordingStore
from flightwatch.runtime.source import RecordingFormat

MARGIN_S = 10.0
SYNC_S = 1.0

_HURRY_BYTES, _MOST_HELD_BYTES = 1 << 18, 8 << 20
_LARGEST_FILE_BYTES = 250_000_000
_ROOM_STEP_BYTES = 1_000_000  # room is made for this much at a time, so that most writes list no folder
_RECHECK_S = 30.0


@dataclass
class _Flight:
    records: deque[bytes] = field(default_factory=deque)
    """Not yet written."""
    alarm: bool = False
    ended: bool = False
    paths: list[Path] = field(default_factory=list)
    """A flight takes several files if it is very long or the disk failed on the way."""


class Recorder:
    def __init__(
        self,
        store: RecordingStore,
        file_format: RecordingFormat,
        set_problem: Callable[[str, str | None], None],
    ) -> None:
        self._store, self._format, self._set_problem = store, file_format, set_problem
        self._lead_in: deque[tuple[float, bytes]] = deque()
        self._lead_in_bytes = 0
        self._time_s = self._active_at = 0.0
        self._flight: _Flight | None = None
        self._unwritten: deque[_Flight] = deque()
        self._given_bytes = self._taken_bytes = 0  # each has one writer, so they need no lock
        self._file: FileIO | None = None
        self._room_bytes = 0
        self._closing = False
        self._hurry = threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, name="recorder", daemon=True)
        self._writer.start()

    def add(self, record: bytes) -> None:
        if self._flight is None:
            self._lead_in.append((self._time_s, record))
            self._lead_in_bytes += len(record)
            while self._lead_in and (
                self._time_s - self._lead_in[0][0] > MARGIN_S or self._lead_in_bytes > _MOST_HELD_BYTES // 8
            ):
                self._lead_in_bytes -= len(self._lead_in.popleft()[1])
        elif self._given_bytes - self._taken_bytes < _MOST_HELD_BYTES:
            self._given_bytes += len(record)
            self._flight.records.append(record)
            if self._given_bytes - self._taken_bytes > _HURRY_BYTES:
                self._hurry.set()
        else:
            self._set_problem("recording", "Flights are not being recorded: the disk does not answer")

    def update(self, time_s: float, active: bool) -> None:
        """The vehicle's time, and whether it is armed or flying."""
        self._time_s = time_s
        if active:
            self._active_at = time_s
            if self._flight is None:
                self._flight = _Flight(deque(record for _, record in self._lead_in))
                self._given_bytes += self._lead_in_bytes
                self._lead_in, self._lead_in_bytes = deque(), 0
                self._unwritten.append(self._flight)
        elif abs(time_s - self._active_at) > MARGIN_S:
            self.end_flight()

    def mark_alarm(self) -> None:
        if self._flight is not None:
            self._flight.alarm = True

    def end_flight(self) -> None:
        if self._flight is not None:
            self._flight.ended, self._flight = True, None

    def close(self) -> None:
        self.end_flight()
        self._closing = True
        self._hurry.set()
        self._writer.join(timeout=5)

    def _keep_writing(self) -> None:
        last_round, idle_s = False, _RECHECK_S
        while not last_round:
            if not self._unwritten and idle_s >= _RECHECK_S:
                idle_s = 0.0
                self._try_disk()
            if self._hurry.wait(SYNC_S):
                self._hurry.clear()
            last_round = self._closing
            idle_s += SYNC_S
            while self._unwritten:
                flight = self._unwritten[0]
                ended = flight.ended  # read first, so that no record can come after the last write
                self._save(flight)
                if not ended:
                    break
                self._close_file()
                self._unwritten.popleft()

    def _try_disk(self) -> None:
        """So that a disk that cannot take a flight is known before the flight."""
        try:
            path = self._store.new_path(self._format.suffix)
            self._store.make_room(0, path)
            if not os.access(path.parent, os.W_OK):
                raise PermissionError(0, "the folder is read-only")
        except OSError as error:
            self._complain(error)
        else:
            self._set_problem("recording", None)

    def _save(self, flight: _Flight) -> None:
        data = b"".join([flight.records.popleft() for _ in range(len(flight.records))])
        self._taken_bytes += len(data)
        try:
            if data:
                self._append(flight, data)
                self._set_problem("recording", None)
            if flight.alarm:
                flight.paths = [self._store.mark_alarm(path) for path in flight.paths]
        except OSError as error:
            self._close_file()  # its last record may be torn, so nothing more goes after it
            self._complain(error)

    def _append(self, flight: _Flight, records: bytes) -> None:
        data = self._format.pack(records)
        largest = min(_LARGEST_FILE_BYTES, self._store.cap_bytes // 4)
        if self._file is not None and (
            self._file.tell() + len(data) > largest or not flight.paths[-1].exists()
        ):
            self._close_file()
        path = flight.paths[-1] if self._file else self._store.new_path(self._format.suffix)
        if self._file is None:
            data = self._format.header(records) + data
        if len(data) > self._room_bytes:
            wanted = max(len(data), min(_ROOM_STEP_BYTES, largest // 4))
            self._store.make_room(wanted, path)
            self._room_bytes = wanted
        if self._file is None:
            self._file = self._store.create(path)
            flight.paths.append(path)
        self._room_bytes -= len(data)
        while data:
            data = data[self._file.write(data) :]
        os.fsync(self._file.fileno())

    def _close_file(self) -> None:
        file, self._file, self._room_bytes = self._file, None, 0
        if file is not None:
            with contextlib.suppress(OSError), file:
                if not file.tell():
                    Path(file.name).unlink()

    def _complain(self, error: OSError) -> None:
        self._set_problem(
            "recording", f"Flights are not being recorded: {self._store.folder}: {error.strerror}"
        )
