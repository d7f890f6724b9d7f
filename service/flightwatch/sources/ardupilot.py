"""What ArduPilot's banner, parameters and mode numbers say, in a log or on a link."""

import re

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.sources.actuators import motor_roles
from flightwatch.telemetry.samples import AIRFRAME, FIRMWARE, OUTPUT_ROLE, Airframe, Sample
from flightwatch.telemetry.streams import MAX_OUTPUTS

_BANNER = re.compile(r"(?:Ardu|APM:)(Copter|Plane|Rover|Sub) V(\d{1,3})\.(\d{1,3})")
_FUNCTION = re.compile(r"(?:SERVO|RC)(\d{1,2})_FUNCTION")
_FRAME = re.compile(r"Frame: (\w+)")
_FRAME_MOTORS = {"QUAD": 4, "HEXA": 6, "Y6": 6, "OCTA": 8, "OCTA_QUAD": 8, "OCTAQUAD": 8}
_HELICOPTER_CLASSES = (6, 11, 13)
_ROLES = {
    **{function: f"motor {function - 32}" for function in range(33, 41)},
    **{function: f"motor {function - 73}" for function in range(82, 86)},
    2: "flap", 3: "flap", 4: "aileron", 18: "aileron", 19: "elevator", 20: "elevator", 21: "rudder",
    24: "flaperon left", 25: "flaperon right", 70: "throttle", 73: "throttle left", 74: "throttle right",
    77: "elevon left", 78: "elevon right", 79: "vtail left", 80: "vtail right",
}  # fmt: skip


def mode_name(family: str, number: int) -> str:
    """`family` is Copter, Plane, Rover or Sub."""
    prefix = f"{family.upper()}_MODE"
    entry = dialect.enums.get(prefix, {}).get(number)
    if entry is None or entry.name.endswith("ENUM_END"):
        return f"MODE {number}"
    name: str = entry.name.removeprefix(prefix + "_")
    return name.replace("FLY_BY_WIRE_", "FBW")


class ArduPilotSetup:
    """Learns the vehicle's build from its texts and parameters."""

    def __init__(self) -> None:
        self.family = ""
        self.version: tuple[int, int] | None = None
        self._has_lift_motors = False
        self._is_helicopter = False
        self._roles: dict[int, str] = {}
        self._from_parameters = False

    @property
    def airframe(self) -> Airframe:
        if self.family == "Plane":
            return "vtol" if self._has_lift_motors else "plane"
        if self.family == "Copter" and not self._is_helicopter:
            return "multirotor"
        return "other" if self.family else "unknown"

    def text(self, time: float, text: str) -> list[Sample]:
        if banner := _BANNER.match(text):
            self.family, self.version = banner[1], (int(banner[2]), int(banner[3]))
            return [(time, FIRMWARE, (text.strip(),)), (time, AIRFRAME, (self.airframe,))]
        if frame := _FRAME.match(text):
            self._is_helicopter |= frame[1].startswith("HELI")
            return [
                (time, AIRFRAME, (self.airframe,)),
                *self.assume_motors(time, _FRAME_MOTORS.get(frame[1], 0)),
            ]
        return []

    def assume_motors(self, time: float, count: int) -> list[Sample]:
        """The usual wiring, until parameters say otherwise."""
        if self._from_parameters:
            return []
        samples = [sample for sample in motor_roles(time, count) if sample[2][0] not in self._roles]
        self._roles.update(sample[2] for sample in samples)
        return samples

    def parameter(self, time: float, name: str, value: float) -> list[Sample]:
        if name == "Q_ENABLE":
            self._has_lift_motors = value > 0
        elif name == "FRAME_CLASS":
            self._is_helicopter = value in _HELICOPTER_CLASSES
        elif (function := _FUNCTION.fullmatch(name)) and 1 <= (output := int(function[1])) <= MAX_OUTPUTS:
            role = _ROLES.get(value, "other")  # type: ignore[call-overload]
            # Before SERVOn_FUNCTION, a motor's output had no function of its own.
            if role == "other" and (output not in self._roles or name.startswith("RC")):
                return []
            self._from_parameters |= role.startswith("motor")
            self._roles[output] = role
            return [(time, OUTPUT_ROLE, (output, role))]
        else:
            return []
        return [(time, AIRFRAME, (self.airframe,))] if self.family else []
