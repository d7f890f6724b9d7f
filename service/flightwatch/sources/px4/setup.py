"""What PX4's control allocation and output functions say."""

import math
import re
from typing import Literal

from flightwatch.sources.setup import VTOLS, WINGED, Place, Setup
from flightwatch.telemetry.samples import Airframe, Regime
from flightwatch.telemetry.streams import MAX_OUTPUTS

BANK_OUTPUTS = 8
FIRST_MOTOR, MOST_MOTORS = 101, 12

_FIRST_SERVO, _MOST_SERVOS = 201, 8
_PARAMETERS = re.compile(
    r"PWM_(MAIN|AUX)_(FUNC\d\d?|TIM\d)|CA_(AIRFRAME|ROTOR_COUNT|SV_CS_COUNT|SV_CS\d_TYPE|SP0_COUNT)"
    r"|CA_ROTOR\d\d?_(PX|PY|KM|AZ)|VT_TYPE"
)
_AIRFRAMES: dict[float, Airframe] = {
    0: "multirotor", 1: "plane", 2: "vtol", 3: "vtol", 4: "tailsitter", 8: "multirotor", 10: "helicopter",
    11: "helicopter", 12: "helicopter",
}  # fmt: skip
_TAIL_ESC, _TAIL_SERVO = 10, 11
_SURFACES: dict[float, str] = {
    1: "aileron", 2: "aileron", 3: "elevator", 4: "rudder", 5: "elevon left", 6: "elevon right",
    7: "vtail left", 8: "vtail right", 9: "flap", 10: "flap", 13: "vtail left", 14: "vtail right",
    15: "aileron",
}  # fmt: skip
_TAILSITTER_TYPE = 0
_LEAST_LIFT = 0.5
"""The upward part of a lift motor's axis."""


class Px4Setup(Setup):
    def __init__(self) -> None:
        super().__init__()
        self.order: Literal["banks", "allocator"] | None = "banks"
        """How `output` is laid out: MAIN then AUX, or the allocator's motors and then its servos."""
        self.motor_count = 0
        """In the allocator's order."""

    def uses(self, name: str) -> bool:
        return bool(_PARAMETERS.fullmatch(name))

    def count(self, name: str, most: int) -> int:
        return int(min(max(self.parameters.get(name, 0), 0), most))

    def is_dshot(self, bank: int) -> bool:
        prefix = "PWM_AUX_TIM" if bank else "PWM_MAIN_TIM"
        return any(value < -1 for name, value in self.parameters.items() if name.startswith(prefix))

    def motor_outputs(self) -> list[int]:
        """The outputs that drive an ESC, in the order that PX4 reports its ESCs."""
        return [n for n, f in self._functions().items() if FIRST_MOTOR <= f < FIRST_MOTOR + MOST_MOTORS]

    def _is_vtol_state(self, regime: Regime) -> bool:
        return regime == "transition" or self.stated == "unknown"

    def drives_only_main(self) -> bool:
        """The motors are on MAIN, and nothing is on AUX."""
        on_aux = (value for name, value in self.parameters.items() if name.startswith("PWM_AUX_FUNC"))
        on_main = (value for name, value in self.parameters.items() if name.startswith("PWM_MAIN_FUNC"))
        return any(FIRST_MOTOR <= value < FIRST_MOTOR + MOST_MOTORS for value in on_main) and not any(on_aux)

    def _telling_parameters(self) -> list[str]:
        rotors = range(self.count("CA_ROTOR_COUNT", MOST_MOTORS))
        names = ["CA_AIRFRAME", "CA_ROTOR_COUNT"]
        if self.airframe == "vtol":
            names += [f"CA_ROTOR{rotor}_AZ" for rotor in rotors]
        for bank in ("MAIN", "AUX"):  # a board may have no AUX at all
            names.append(f"PWM_{bank}_FUNC1")
            if names[-1] in self.parameters:
                names += [f"PWM_{bank}_FUNC{n}" for n in range(2, BANK_OUTPUTS + 1)]
        for bank in dict.fromkeys("AUX" if n > BANK_OUTPUTS else "MAIN" for n in self.motor_outputs()):
            names += [f"PWM_{bank}_TIM0", f"PWM_{bank}_TIM1"]
        if "PWM_MAIN_FUNC8" in self.parameters and len(self.motor_outputs()) < len(rotors):
            names += [f"PWM_MAIN_FUNC{n}" for n in range(BANK_OUTPUTS + 1, MOST_MOTORS + 1)]
        if self.airframe in WINGED:
            surfaces = range(self.count("CA_SV_CS_COUNT", _MOST_SERVOS))
            names += ["CA_SV_CS_COUNT", *(f"CA_SV_CS{surface}_TYPE" for surface in surfaces)]
        if self.airframe in ("multirotor", *VTOLS):
            names += [f"CA_ROTOR{rotor}_{what}" for rotor in rotors for what in ("PX", "PY", "KM")]
        return names

    def _find_airframe(self) -> Airframe:
        # CA_AIRFRAME's default is a multirotor, so that value says little.
        allocation = self.parameters.get("CA_AIRFRAME", -1)
        if allocation in _AIRFRAMES and (allocation or self.stated == "unknown"):
            return _AIRFRAMES[allocation]
        if self.stated in VTOLS and "VT_TYPE" in self.parameters:
            return "tailsitter" if self.parameters["VT_TYPE"] == _TAILSITTER_TYPE else "vtol"
        return "vtol" if self._has_vtol_state and self.stated not in VTOLS else self.stated

    def _functions(self) -> dict[int, float]:
        """Each output's function, where it is known."""
        if self.order == "allocator":
            servos = range(_FIRST_SERVO, _FIRST_SERVO + _MOST_SERVOS) if self.airframe != "multirotor" else ()
            functions = [*range(FIRST_MOTOR, FIRST_MOTOR + self.motor_count), *servos]
            return dict(enumerate(functions[:MAX_OUTPUTS], 1))
        found = {}
        for output in range(1, MAX_OUTPUTS + 1) if self.order else ():
            main = self.parameters.get(f"PWM_MAIN_FUNC{output}")
            function = self.parameters.get(f"PWM_AUX_FUNC{output - BANK_OUTPUTS}") or main
            if function is not None:
                found[output] = function
        return found

    def _find_roles(self) -> dict[int, str]:
        roles = {output: self._role(int(function)) for output, function in self._functions().items()}
        return {output: role for output, role in roles.items() if role}

    def _role(self, function: int) -> str:
        """Empty while the parameter that would tell is still to come."""
        motor, servo = function - FIRST_MOTOR, function - _FIRST_SERVO
        allocation = self.parameters.get("CA_AIRFRAME")
        if 0 <= motor < MOST_MOTORS:
            if self.airframe == "helicopter":
                return "tail rotor" if motor == 1 and allocation == _TAIL_ESC else "main rotor"
            lifts = self._lifts(motor)
            return "" if lifts is None else f"motor {motor + 1}" if lifts else "throttle"
        if not 0 <= servo < _MOST_SERVOS or self.airframe == "multirotor":
            return "other"
        if self.airframe == "helicopter":
            place = servo + (allocation != _TAIL_SERVO)
            is_swash = place <= self.parameters.get("CA_SP0_COUNT", 3)
            return "tail rotor" if not place else f"swash {place}" if is_swash else ""
        return _SURFACES.get(self.parameters.get(f"CA_SV_CS{servo}_TYPE", 0), "")

    def _lifts(self, rotor: int) -> bool | None:
        if self.airframe != "vtol":
            return None if self.airframe in ("unknown", "other") else self.airframe != "plane"
        axis = self.parameters.get(f"CA_ROTOR{rotor}_AZ")
        return None if axis is None else -axis > _LEAST_LIFT

    def _find_places(self) -> dict[int, Place]:
        places = {}
        for rotor in range(self.count("CA_ROTOR_COUNT", MOST_MOTORS)):
            forward, right, moment = (self.parameters.get(f"CA_ROTOR{rotor}_{n}") for n in ("PX", "PY", "KM"))
            if forward is None or right is None or moment is None or not (forward or right):
                continue
            if self._lifts(rotor) and self.airframe != "helicopter":
                places[rotor + 1] = (forward, right, -math.copysign(1, moment) if moment else 0.0)
        return places
