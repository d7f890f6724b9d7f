"""What ArduPilot's banner, parameters and mode numbers say."""

import functools
import re

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.sources.ardupilot.frames import motor_places
from flightwatch.sources.setup import WINGED, Place, Setup
from flightwatch.telemetry.samples import BOARD_ID, FIRMWARE, Airframe, Sample
from flightwatch.telemetry.streams import MAX_OUTPUTS

HOVER_MODES = frozenset({"QSTABILIZE", "QHOVER", "QLOITER", "QLAND", "QRTL", "QAUTOTUNE", "QACRO"})

_BANNER = re.compile(r"(?:Ardu|APM:)(Copter|Plane|Rover|Sub) V(\d{1,3})\.(\d{1,3})")
_BOARD = re.compile(r"\S.{0,23} ([0-9A-F]{8}) ([0-9A-F]{8}) ([0-9A-F]{8})")
_PARAMETERS = re.compile(
    r"(SERVO|RC)\d\d?_FUNCTION|(Q_)?FRAME_(CLASS|TYPE)|Q_ENABLE|Q_TAILSIT_(ENABLE|MOTMX)|Q_TILT_TYPE"
    r"|H_(SW_|SWASH_)TYPE|H_RSC_MODE|ESC_TLM_MAV_OFS"
)
_HELICOPTER_CLASSES = (6, 11, 13)
_TRICOPTER_CLASS, _TAILSITTER_CLASS = 7, 10
_VANE_CLASSES = (8, 9)
"""Single and coaxial copters, whose motors 1 to 4 are vanes."""
_BICOPTER_TILT = 3
_MOTORS = {**{f: f - 32 for f in range(33, 41)}, **{f: f - 73 for f in range(82, 86)}}
_ROLES: dict[float, str] = {
    2: "flap", 3: "flap", 4: "aileron", 18: "aileron", 19: "elevator", 20: "elevator", 21: "rudder",
    24: "flaperon left", 25: "flaperon right", 31: "main rotor", 32: "tail rotor", 70: "throttle",
    73: "throttle left", 74: "throttle right", 77: "elevon left", 78: "elevon right", 79: "vtail left",
    80: "vtail right", **dict.fromkeys((41, 45, 46, 47, 75, 76), "tilt"),
}  # fmt: skip


@functools.lru_cache(maxsize=256)
def mode_name(family: str, number: int) -> str:
    """`family` is Copter, Plane, Rover or Sub."""
    prefix = f"{family.upper()}_MODE"
    entry = dialect.enums.get(prefix, {}).get(number)
    if entry is None or entry.name.endswith("ENUM_END"):
        return f"MODE {number}"
    name: str = entry.name.removeprefix(prefix + "_")
    return name.replace("FLY_BY_WIRE_", "FBW")


class ArduPilotSetup(Setup):
    def __init__(self) -> None:
        super().__init__()
        self.family = ""
        self.version: tuple[int, int] | None = None
        self._has_lift_motors = False
        self._is_helicopter = False

    def uses(self, name: str) -> bool:
        return bool(_PARAMETERS.fullmatch(name))

    def text(self, time: float, text: str) -> list[Sample] | None:
        """None unless it is a line of the banner."""
        text = text.strip()
        if banner := _BANNER.match(text):
            self.family, self.version = banner[1], (int(banner[2]), int(banner[3]))
            return [(time, FIRMWARE, (text,)), *self.news(time)]
        if board := _BOARD.fullmatch(text):
            digits = "".join(board.groups()).lower()
            return [(time, BOARD_ID, (digits,))] if int(digits, 16) else []
        if text.startswith("Frame: "):
            self._is_helicopter |= text.startswith("Frame: HELI")
        elif text.startswith(("QuadPlane Frame: ", "QuadPlane initialised")):
            self._has_lift_motors = True
        else:
            return None
        return self.news(time)

    def mode(self, time: float, name: str) -> list[Sample]:
        """Only a QuadPlane can be in a Q mode."""
        if name not in HOVER_MODES or self._has_lift_motors:
            return []
        self._has_lift_motors = True
        return self.news(time)

    def _telling_parameters(self) -> list[str]:
        if self.airframe in WINGED:
            frame = ["Q_ENABLE"]
            if self.airframe != "plane":
                frame += ["Q_FRAME_CLASS", "Q_TAILSIT_ENABLE", "Q_FRAME_TYPE"]
        elif self.family == "Copter":
            frame = ["FRAME_CLASS", "FRAME_TYPE"]
        else:
            return []
        return [*frame, *(f"SERVO{n}_FUNCTION" for n in range(1, MAX_OUTPUTS + 1)), "ESC_TLM_MAV_OFS"]

    def _find_airframe(self) -> Airframe:
        get = self.parameters.get
        if self.family == "Copter":
            by_setup = any(name.startswith("H_") for name in self.parameters) or self._is_helicopter
            if by_setup or get("FRAME_CLASS") in _HELICOPTER_CLASSES or self.stated == "helicopter":
                return "helicopter"
            return "other" if get("FRAME_CLASS") in _VANE_CLASSES else "multirotor"
        if self.family == "Plane" or self.stated in WINGED or self._has_lift_motors or self._has_vtol_state:
            is_vtol = self._has_lift_motors or self._has_vtol_state or self.stated in WINGED[1:]
            # A vehicle has the other Q_ parameters only while Q_ENABLE is on.
            if not (is_vtol or get("Q_ENABLE", "Q_FRAME_CLASS" in self.parameters)):
                return "plane"
            by_frame = get("Q_FRAME_CLASS") == _TAILSITTER_CLASS or get("Q_TAILSIT_MOTMX", 0) > 0
            likely = self.stated == "tailsitter" or (by_frame and get("Q_TILT_TYPE") != _BICOPTER_TILT)
            return "tailsitter" if get("Q_TAILSIT_ENABLE", likely) else "vtol"
        return "other" if self.family else self.stated

    def _frame(self, what: str) -> float:
        return self.parameters.get(f"Q_FRAME_{what}" if self.airframe in WINGED else f"FRAME_{what}", -1)

    def _find_roles(self) -> dict[int, str]:
        roles = {}
        for output in range(1, MAX_OUTPUTS + 1):
            if (function := self.parameters.get(f"SERVO{output}_FUNCTION")) is not None:
                roles[output] = self._role(function)
            # Before SERVOn_FUNCTION, only auxiliary outputs had a function: a motor's had none.
            elif (role := self._role(self.parameters.get(f"RC{output}_FUNCTION", 0))) != "other":
                roles[output] = role
        return roles

    def _role(self, function: float) -> str:
        motor = _MOTORS.get(function)  # type: ignore[call-overload]
        if motor is None:
            return _ROLES.get(function, "other")
        frame_class = self._frame("CLASS")
        if self.airframe == "helicopter":
            has_tail = motor == 4 and frame_class not in _HELICOPTER_CLASSES[1:]
            return "tail rotor" if has_tail else f"swash {motor}"
        if frame_class == _TRICOPTER_CLASS and motor == 7:
            return "tilt"
        return "other" if frame_class in _VANE_CLASSES and motor <= 4 else f"motor {motor}"

    def _find_places(self) -> dict[int, Place]:
        return motor_places(self._frame("CLASS"), self._frame("TYPE")) if self.airframe != "plane" else {}
