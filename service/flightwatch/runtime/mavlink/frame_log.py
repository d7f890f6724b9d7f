"""Count the followed autopilot's frames and those that were lost, and make their tlog records.

No alert waits for this, so it is done for several readings at once, while the caches are warm.
"""

from flightwatch.runtime.mavlink import wire
from flightwatch.runtime.mavlink.policy import TransmitPolicy
from flightwatch.runtime.mavlink.sequence import LossCounter
from flightwatch.runtime.mavlink.tlog import SAID_ONCE, TlogWriter
from flightwatch.sources.mavlink.frames import Frame
from flightwatch.telemetry.samples import Sample

_MOST_WAITING = 8


class FrameLog:
    def __init__(self, policy: TransmitPolicy) -> None:
        self.messages = self.lost = 0
        """As of the last `flush`."""
        self._policy = policy
        self._loss, self._tlog = LossCounter(), TlogWriter()
        self._waiting: list[tuple[bytes, list[Frame], list[Sample], float, float]] = []
        self._records = b""

    def note(
        self, buffer: bytes, frames: list[Frame], samples: list[Sample], vehicle_time: float, now_s: float
    ) -> None:
        self._waiting.append((buffer, frames, samples, vehicle_time, now_s))
        if len(self._waiting) == _MOST_WAITING:
            self.flush()

    def flush(self) -> None:
        """Call it before the policy judges the link, or hears anything else of it."""
        waiting, self._waiting = self._waiting, []
        for buffer, frames, samples, vehicle_time, now_s in waiting:
            starts, _, names, _ = zip(*frames, strict=True)
            raw = wire.cut_out(buffer, starts)
            lost, restarts = self._loss.lost, self._tlog.restarts
            self._loss.count(wire.sequence_numbers(raw))
            self.messages += len(frames)
            self._policy.note_messages(names, self._loss.lost - lost, now_s)
            if not SAID_ONCE.isdisjoint(names):
                self._tlog.remember(frames, raw, samples)
            self._records += self._tlog.records(raw, vehicle_time)
            if self._tlog.restarts > restarts:
                self._policy.note_reboot()
        self.lost = max(self.lost, self._loss.lost)

    def restart_sequence(self) -> None:
        self.flush()
        self._loss.restart()

    def change_autopilot(self) -> None:
        self.restart_sequence()
        self._tlog = TlogWriter()

    def take_records(self) -> bytes:
        self.flush()
        records, self._records = self._records, b""
        return records

    def header(self, records: bytes) -> bytes:
        return self._tlog.header(records)
