"""The `[build]` table: what the vehicle is, for when its autopilot cannot be asked or is wrong."""

from typing import Annotated, Any, get_args

from pydantic import AfterValidator, model_validator

from flightwatch.config.settings import suggestion
from flightwatch.config.values import Number, Table, Text, one_of, rule
from flightwatch.telemetry.samples import AIRFRAME, MOTOR_PLACE, OUTPUT_ROLE, Airframe
from flightwatch.telemetry.streams import MAX_OUTPUTS

_NUMBERS = [str(number) for number in range(1, MAX_OUTPUTS + 1)]
_AIRFRAMES = [name for name in get_args(Airframe) if name != "unknown"]
_SPINS = {"cw": 1.0, "ccw": -1.0}
_ROLES = (
    *(f"{part} {number}" for part in ("motor", "swash") for number in _NUMBERS),
    *(f"{part} {side}" for part in ("throttle", "elevon", "vtail", "flaperon") for side in ("left", "right")),
    *("throttle", "aileron", "elevator", "rudder", "flap", "tilt", "main rotor", "tail rotor", "other"),
)


def _role(name: str) -> str:
    if name not in _ROLES:
        hint = suggestion(name, _ROLES) or '; write one such as "motor 3", "throttle", "aileron" or "other"'
        raise ValueError(f"{name!r} is not a role{hint}")
    return name


_Word = Annotated[Text, AfterValidator(str.lower)]
_Numbered = Annotated[str, rule(_NUMBERS.__contains__, f"must be a number from 1 to {MAX_OUTPUTS}")]
_Distance = Annotated[Number, rule(lambda length: abs(length) <= 1e6, "is too far from the centre")]


class Motor(Table):
    forward: _Distance
    right: _Distance
    spin: Annotated[_Word, one_of(_SPINS, "a way to spin")]


class Build(Table):
    airframe: Annotated[_Word, one_of(_AIRFRAMES, "an airframe")] | None = None
    outputs: dict[_Numbered, Annotated[_Word, AfterValidator(_role)]] = {}
    motors: dict[_Numbered, Motor] = {}

    @model_validator(mode="after")
    def _is_whole(self) -> "Build":
        wired = [role.removeprefix("motor ") for role in self.outputs.values() if role.startswith("motor ")]
        for number in wired:
            if wired.count(number) > 1:
                raise ValueError(f"has motor {number} on two outputs")
            if self.motors and number not in self.motors:
                raise ValueError(f"places some motors, but not motor {number}: add it to [build.motors]")
        return self

    def facts(self) -> tuple[tuple[str, tuple[Any, ...]], ...]:
        return (
            *([(AIRFRAME, (self.airframe,))] if self.airframe else []),
            *((OUTPUT_ROLE, (int(number), role)) for number, role in self.outputs.items()),
            *(
                (MOTOR_PLACE, (int(number), motor.forward, motor.right, _SPINS[motor.spin]))
                for number, motor in self.motors.items()
            ),
        )
