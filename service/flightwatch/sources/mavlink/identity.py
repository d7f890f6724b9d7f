"""What an autopilot says about itself: its airframe, firmware, mode, wiring and complaints."""

import struct

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.sources.actuators import motor_roles
from flightwatch.sources.airframes import MOTOR_COUNTS, airframe_of
from flightwatch.sources.ardupilot import ArduPilotSetup, mode_name
from flightwatch.sources.layout import text_of
from flightwatch.sources.px4.facts import MainWiring, heartbeat_mode, version_text
from flightwatch.telemetry.samples import (
    AIRFRAME,
    AUTOPILOT_WARNING,
    FIRMWARE,
    MODE,
    OUTPUT_ROLE,
    Airframe,
    Sample,
)

_FAMILIES = {"plane": "Plane", "vtol": "Plane", "multirotor": "Copter"}
_OTHER_FAMILIES = {3: "Copter", 4: "Copter", 10: "Rover", 11: "Rover", 12: "Sub"}
_TEXT_BYTES = 50
_LONGEST_TEXT = 500


class Identity:
    def __init__(self) -> None:
        self.airframe: Airframe = "unknown"
        self.is_px4 = False
        self._type: int | None = None
        self._ardupilot = ArduPilotSetup()
        self._wiring = MainWiring()
        self._version = 0
        self._unfinished = (0, "")

    def heartbeat(self, now: float, mode: int, mav_type: int, autopilot: int, flags: int) -> list[Sample]:
        self.is_px4 = autopilot == dialect.MAV_AUTOPILOT_PX4
        self.airframe = airframe_of(mav_type)
        samples: list[Sample] = [(now, "armed", (float(bool(flags & dialect.MAV_MODE_FLAG_SAFETY_ARMED)),))]
        is_news, self._type = mav_type != self._type, mav_type
        motors = MOTOR_COUNTS.get(mav_type, 0) if is_news else 0
        if self.is_px4:
            samples += [(now, MODE, (heartbeat_mode(mode),)), *motor_roles(now, motors)]
        elif autopilot == dialect.MAV_AUTOPILOT_ARDUPILOTMEGA:
            setup = self._ardupilot
            if setup.version is None:
                setup.family = _FAMILIES.get(self.airframe) or _OTHER_FAMILIES.get(mav_type, "")
            if self.airframe == "plane":  # which a QuadPlane also calls itself
                self.airframe = setup.airframe
            samples.append((now, MODE, (mode_name(setup.family, mode),)))
            if mav_type != dialect.MAV_TYPE_TRICOPTER:  # whose motors are on outputs 1, 2 and 4
                samples += setup.assume_motors(now, motors)
        if is_news:  # the version may have come before it was known whose it is
            samples += self.autopilot_version(now, self._version)
        return [(now, AIRFRAME, (self.airframe,)), *samples]

    def statustext(self, now: float, severity: int, raw: bytes, text_id: int) -> list[Sample]:
        text = text_of(raw)
        if text_id:  # a long text comes in pieces, of which all but the last are full
            text = (self._unfinished[1] if self._unfinished[0] == text_id else "") + text
            if raw[_TEXT_BYTES - 1] and len(text) < _LONGEST_TEXT:
                self._unfinished = (text_id, text)
                return []
            self._unfinished = (0, "")
        if facts := self._ardupilot.text(now, text):
            return [fact for fact in facts if fact[1] != AIRFRAME]
        return [(now, AUTOPILOT_WARNING, (text.strip(),))] if severity <= dialect.MAV_SEVERITY_WARNING else []

    def param_value(self, now: float, value: float, raw_name: bytes) -> list[Sample]:
        name = text_of(raw_name)
        if not self.is_px4:
            return [fact for fact in self._ardupilot.parameter(now, name, value) if fact[1] != AIRFRAME]
        (whole,) = struct.unpack("<i", struct.pack("<f", value))  # PX4 sends an integer's bytes as a float
        roles = self._wiring.roles(name, whole, self.airframe == "plane")
        return [(now, OUTPUT_ROLE, role) for role in roles.items()]

    def autopilot_version(self, now: float, packed: int) -> list[Sample]:
        self._version = packed
        if not packed or self._type is None or self._ardupilot.version:
            return []
        name = "PX4 v" if self.is_px4 else f"Ardu{self._ardupilot.family or 'Pilot'} V"
        return [(now, FIRMWARE, (name + version_text(packed),))]
