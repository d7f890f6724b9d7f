"""What an autopilot says about itself: its airframe, firmware, mode, wiring and complaints."""

import struct

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.sources.ardupilot.setup import mode_name
from flightwatch.sources.autopilot import Autopilot
from flightwatch.sources.layout import text_of
from flightwatch.sources.px4.events import event
from flightwatch.sources.px4.facts import heartbeat_mode, version_text
from flightwatch.sources.setup import WINGED, airframe_of
from flightwatch.telemetry.samples import BOARD_ID, FIRMWARE, MODE, Sample

_FAMILIES = {**dict.fromkeys(WINGED, "Plane"), "multirotor": "Copter"}
_OTHER_FAMILIES = {3: "Copter", 4: "Copter", 10: "Rover", 11: "Rover", 12: "Sub"}
_TEXT_BYTES = 50
_LONGEST_TEXT = 500
_CPU_ID = struct.Struct("<III")


class Identity(Autopilot):
    def __init__(self) -> None:
        super().__init__()
        self._make: int | None = None
        self._version: tuple[int, ...] = ()
        self._unfinished = (0, "")
        self._event_sequence = -1

    def wanted_parameters(self) -> list[str]:
        known = self._make in (dialect.MAV_AUTOPILOT_PX4, dialect.MAV_AUTOPILOT_ARDUPILOTMEGA)
        return self.setup.wanted_parameters() if known else []

    def heartbeat(self, now: float, mode: int, mav_type: int, make: int, flags: int) -> list[Sample]:
        is_first, self._make = self._make is None, make
        self.set_make(is_px4=make == dialect.MAV_AUTOPILOT_PX4)
        stated, ardupilot = airframe_of(mav_type), self.ardupilot
        is_ardupilot = make == dialect.MAV_AUTOPILOT_ARDUPILOTMEGA
        if is_ardupilot and ardupilot.version is None:
            ardupilot.family = _FAMILIES.get(stated) or _OTHER_FAMILIES.get(mav_type, "")
        samples = self.setup.state(now, stated)
        if self.is_px4:
            samples.append((now, MODE, (heartbeat_mode(mode),)))
        elif is_ardupilot:
            name = mode_name(ardupilot.family, mode)
            samples += [*ardupilot.mode(now, name), (now, MODE, (name,))]
        samples.append((now, "armed", (float(bool(flags & dialect.MAV_MODE_FLAG_SAFETY_ARMED)),)))
        if is_first and self._version:  # it came before it was known whose it is
            samples += self.autopilot_version(now, *self._version)
        return samples

    def statustext(self, now: float, severity: int, raw: bytes, text_id: int) -> list[Sample]:
        text = text_of(raw)
        if text_id:  # a long text comes in pieces, of which all but the last are full
            text = (self._unfinished[1] if self._unfinished[0] == text_id else "") + text
            if raw[_TEXT_BYTES - 1] and len(text) < _LONGEST_TEXT:
                self._unfinished = (text_id, text)
                return []
            self._unfinished = (0, "")
        return self.text(now, severity, text)

    def event(self, now: float, number: int, sequence: int, levels: int, *arguments: int) -> list[Sample]:
        is_repeat, self._event_sequence = sequence == self._event_sequence, sequence
        return [] if is_repeat else event(now, number, levels, *arguments)

    def param_value(self, now: float, value: float, raw_name: bytes, kind: int) -> list[Sample]:
        name = text_of(raw_name)
        if kind != dialect.MAV_PARAM_TYPE_REAL32 and self.px4.uses(name):
            (value,) = struct.unpack(
                "<i", struct.pack("<f", value)
            )  # PX4 sends an integer's bytes as a float
        return self.parameter(now, name, value)

    def autopilot_version(self, now: float, uid: int, packed: int, *long_uid: int) -> list[Sample]:
        self._version = (uid, packed, *long_uid)
        if self._make is None:
            return []
        samples: list[Sample] = []
        if packed and not self.ardupilot.version:
            name = "PX4 v" if self.is_px4 else f"Ardu{self.ardupilot.family or 'Pilot'} V"
            samples.append((now, FIRMWARE, (name + version_text(packed),)))
        if board := self._board_id(uid, bytes(long_uid)):
            samples.append((now, BOARD_ID, (board,)))
        return samples

    def _board_id(self, uid: int, long_uid: bytes) -> str:
        """Written as the board's own logs have it."""
        if not any(long_uid):
            return f"{uid:016x}" if uid else ""
        if self.is_px4 or any(long_uid[_CPU_ID.size :]):
            return long_uid.hex()
        return "".join(f"{word:08x}" for word in _CPU_ID.unpack_from(long_uid))
