"""What a vehicle is, gathered from its type, parameters and modes, which come in any order."""

import math
from abc import ABC, abstractmethod

from flightwatch.telemetry.samples import AIRFRAME, MOTOR_PLACE, OUTPUT_ROLE, REGIME, Airframe, Regime, Sample

Place = tuple[float, float, float]
"""A motor's distance forward and to the right, and its spin: +1 is clockwise from above."""

VTOLS = ("vtol", "tailsitter")
WINGED = ("plane", *VTOLS)
HOLDS_HEADING = ("multirotor", "helicopter")

_MAV_TYPES: dict[int, Airframe] = {
    0: "unknown",
    1: "plane",
    4: "helicopter",
    **dict.fromkeys((2, 13, 14, 15, 29, 35, 43), "multirotor"),
    **dict.fromkeys((19, 20, 23), "tailsitter"),
    **dict.fromkeys((21, 22, 24, 25), "vtol"),
}
_VTOL_STATES: dict[int, Regime] = {1: "transition", 2: "transition", 3: "hover", 4: "wing"}


def airframe_of(mav_type: int) -> Airframe:
    return _MAV_TYPES.get(mav_type, "other")


class Setup(ABC):
    """Each autopilot's subclass says what its parameters mean. `news` turns what changed into facts."""

    def __init__(self) -> None:
        self.parameters: dict[str, float] = {}
        self.stated: Airframe = "unknown"
        """By the vehicle's MAV_TYPE, which the parameters overrule."""
        self.airframe: Airframe = "unknown"
        self.roles: dict[int, str] = {}
        self._places: dict[int, Place] = {}
        self._has_vtol_state = False

    @abstractmethod
    def uses(self, name: str) -> bool:
        """Whether a parameter says something of the vehicle's build."""

    def wanted_parameters(self) -> list[str]:
        """Those still worth reading, the most telling first."""
        return [name for name in self._telling_parameters() if name not in self.parameters]

    def keep(self, name: str, value: float) -> bool:
        """Whether that was news."""
        if not (self.uses(name) and math.isfinite(value)) or self.parameters.get(name) == value:
            return False
        self.parameters[name] = value
        return True

    def state(self, time: float, airframe: Airframe) -> list[Sample]:
        """Takes the airframe that the vehicle calls itself, and gives the one that it is."""
        is_news, self.stated = airframe != self.stated, airframe
        return (self.news(time) if is_news else []) or [(time, AIRFRAME, (self.airframe,))]

    def vtol_state(self, time: float, state: int) -> list[Sample]:
        """Takes a MAV_VTOL_STATE. ArduCopter reports hover too, so it makes a VTOL only of a plane."""
        regime, samples = _VTOL_STATES.get(state), []
        if regime and not self._has_vtol_state and (self.airframe in WINGED or self._is_vtol_state(regime)):
            self._has_vtol_state = True
            samples = self.news(time)
        return [*samples, (time, REGIME, (regime,))] if regime and self.airframe in VTOLS else samples

    def news(self, time: float) -> list[Sample]:
        """A new airframe is followed by every role and place, since it changes what they mean."""
        airframe = self._find_airframe()
        is_new, self.airframe = airframe != self.airframe, airframe
        roles = {**dict.fromkeys(self.roles, "other"), **self._find_roles()}
        places = self._find_places()
        samples: list[Sample] = [(time, AIRFRAME, (airframe,))] if is_new else []
        samples += [
            (time, OUTPUT_ROLE, (output, role))
            for output, role in sorted(roles.items())
            if is_new or role != self.roles.get(output)
        ]
        samples += [
            (time, MOTOR_PLACE, (motor, *place))
            for motor, place in places.items()
            if is_new or place != self._places.get(motor)
        ]
        self.roles, self._places = roles, places
        return samples

    def _is_vtol_state(self, regime: Regime) -> bool:
        """Whether only a VTOL would report it."""
        return regime == "transition"

    @abstractmethod
    def _telling_parameters(self) -> list[str]: ...

    @abstractmethod
    def _find_airframe(self) -> Airframe: ...

    @abstractmethod
    def _find_roles(self) -> dict[int, str]: ...

    @abstractmethod
    def _find_places(self) -> dict[int, Place]: ...
