"""PX4's numbers for modes, versions and what an output drives."""

import re

NAVIGATION_STATES = {
    0: "MANUAL", 1: "ALTCTL", 2: "POSCTL", 3: "AUTO.MISSION", 4: "AUTO.LOITER", 5: "AUTO.RTL",
    6: "POSITION_SLOW", 10: "ACRO", 12: "DESCEND", 13: "TERMINATION", 14: "OFFBOARD", 15: "STABILIZED",
    16: "RATTITUDE", 17: "AUTO.TAKEOFF", 18: "AUTO.LAND", 19: "AUTO.FOLLOW_TARGET", 20: "AUTO.PRECLAND",
    21: "ORBIT", 22: "AUTO.VTOL_TAKEOFF",
}  # fmt: skip
SURFACES = {
    1: "aileron", 2: "aileron", 3: "elevator", 4: "rudder", 5: "elevon left", 6: "elevon right",
    7: "vtail left", 8: "vtail right", 9: "flap", 10: "flap", 15: "aileron",
}  # fmt: skip
"""By the value of CA_SV_CSn_TYPE."""

_MAIN_MODES = {
    1: "MANUAL", 2: "ALTCTL", 3: "POSCTL", 5: "ACRO", 6: "OFFBOARD", 7: "STABILIZED", 8: "RATTITUDE",
    10: "TERMINATION",
}  # fmt: skip
_AUTO = 4
_AUTO_MODES = {
    1: "READY", 2: "TAKEOFF", 3: "LOITER", 4: "MISSION", 5: "RTL", 6: "LAND", 8: "FOLLOW_TARGET",
    9: "PRECLAND", 10: "VTOL_TAKEOFF",
}  # fmt: skip
_WIRING = re.compile(r"PWM_MAIN_FUNC\d+|CA_SV_CS\d_TYPE")
_FIRST_MOTOR, _FIRST_SERVO = 101, 201


def heartbeat_mode(custom_mode: int) -> str:
    main, sub = custom_mode >> 16 & 0xFF, custom_mode >> 24
    if main == _AUTO:
        return f"AUTO.{_AUTO_MODES.get(sub, sub)}"
    return _MAIN_MODES.get(main, f"MODE {main}")


def version_text(packed: int) -> str:
    """Of a version packed a byte for each part, as ULog and AUTOPILOT_VERSION have it."""
    return f"{packed >> 24 & 0xFF}.{packed >> 16 & 0xFF}.{packed >> 8 & 0xFF}"


def motor_role(number: int, is_plane: bool) -> str:
    return "throttle" if is_plane else f"motor {number}"


class MainWiring:
    """What the MAIN outputs drive, from parameters that come in any order."""

    def __init__(self) -> None:
        self._parameters: dict[str, int] = {}

    def roles(self, name: str, value: int, is_plane: bool) -> dict[int, str]:
        """All that is known by now, or nothing if this parameter adds nothing."""
        if not _WIRING.fullmatch(name):
            return {}
        self._parameters[name] = value
        roles = {}
        for output in range(1, 17):
            function = self._parameters.get(f"PWM_MAIN_FUNC{output}", 0)
            if _FIRST_MOTOR <= function < _FIRST_MOTOR + 12:
                roles[output] = motor_role(function - _FIRST_MOTOR + 1, is_plane)
            elif function:
                surface = self._parameters.get(f"CA_SV_CS{function - _FIRST_SERVO}_TYPE", 0)
                roles[output] = SURFACES.get(surface, "other")
        return roles
