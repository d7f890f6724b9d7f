"""Count the followed autopilot's frames and those that were lost, and make their tlog records.

No alert waits for this, so it is done for several readings at once, while the caches are warm.
"""

from flightwatch.runtime.mavlink import wire
from flightwatch.runtime.mavlink.policy import TransmitPolicy
from flightwatch.runtime.mavlink.rates import SECOND_BANK
from flightwatch.runtime.mavlink.sequence import LossCounter
from flightwatch.runtime.mavlink.tlog import ABOUT_THE_VEHICLE, TlogWriter
from flightwatch.sources.mavlink.frames import Frame
from flightwatch.sources.mavlink.translate import WANTED
from flightwatch.telemetry.samples import AIRFRAME, Sample

_MOST_WAITING = 8
_OUTPUTS = "SERVO_OUTPUT_RAW"
_PORT = WANTED[_OUTPUTS].index("port")


class FrameLog:
    def __init__(self, policy: TransmitPolicy) -> None:
        self.messages = self.lost = 0
        """As of the last `flush`."""
        self.airframe = ""
        """Once the autopilot's clock is known."""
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
        if not self._waiting:
            return
        waiting, self._waiting = self._waiting, []
        for buffer, frames, samples, vehicle_time, now_s in waiting:
            names = [
                SECOND_BANK if name == _OUTPUTS and fields[_PORT] else name for _, _, name, fields in frames
            ]
            raw = wire.cut_out(buffer, [frame[0] for frame in frames])
            lost, restarts = self._loss.lost, self._tlog.restarts
            self._loss.count(wire.sequence_numbers(raw))
            self.messages += len(frames)
            self._policy.note_messages(names, self._loss.lost - lost, vehicle_time, now_s)
            self._records += self._tlog.records(raw, vehicle_time)
            if not ABOUT_THE_VEHICLE.isdisjoint(names):
                self._tlog.remember(frames, raw, samples)
                self.airframe = next((s[2][0] for s in reversed(samples) if s[1] == AIRFRAME), self.airframe)
            if self._tlog.restarts > restarts:
                self._policy.note_reboot()
        self.lost = max(self.lost, self._loss.lost)

    def restart_sequence(self) -> None:
        self.flush()
        self._loss.restart()

    def change_autopilot(self) -> None:
        self.restart_sequence()
        self._tlog, self.airframe = TlogWriter(), ""

    def take_records(self) -> bytes:
        self.flush()
        records, self._records = self._records, b""
        return records

    def header(self, records: bytes) -> bytes:
        return self._tlog.header(records)
