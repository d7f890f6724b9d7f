"""One description of the vehicle, from every source: what it is, how it is wired and what it is doing."""

import math
from collections.abc import Iterable
from typing import Any

from flightwatch.telemetry import samples as facts
from flightwatch.telemetry.samples import Airframe, Regime
from flightwatch.telemetry.streams import MAX_OUTPUTS
from flightwatch.telemetry.tracks import Tracks, Values
from flightwatch.vehicle.health.normal import Normal
from flightwatch.vehicle.motion import Motion, Vector
from flightwatch.vehicle.motors import find_motors
from flightwatch.vehicle.phase import Phase

LIFTED_BY_MOTORS = frozenset({"multirotor", "vtol", "tailsitter"})
WINGED = frozenset({"plane", "vtol", "tailsitter"})

_FREE_MODES = frozenset({"ACRO", "FLIP", "MANUAL", "QACRO", "RATTITUDE", "THROW", "TRAINING", "TURTLE"})
_HOPS_TO_FIND_MOTORS = 10
_SETTLING_S = 3.0
"""A VTOL that has just changed its regime is still in transition: motors spool, and the speed bleeds off."""
_HOVER_SPEED, _WING_SPEED = 7.0, 14.0
"""m/s. For a VTOL that does not report its regime."""


class Vehicle:
    def __init__(self, stated: Iterable[tuple[str, tuple[Any, ...]]] = ()) -> None:
        """`stated` are facts from the config file, which outrank the source's."""
        self.tracks = Tracks()
        self.phase = Phase(self.tracks)
        self.motion = Motion(self.tracks)
        self.airframe: Airframe = "unknown"
        self.regime: Regime = "hover"
        self.firmware = self.mode = self.board_id = ""
        self.output_roles: dict[int, str] = {}
        self.motor_places: dict[int, tuple[float, float, float]] = {}
        """By motor number: forward, right and spin."""
        self.motors: list[int] = []
        """The places in `output` of the lift motors, once they are known."""
        self.unhealthy: tuple[str, ...] = ()
        """The subsystems that the autopilot calls unhealthy."""
        self.has_flown = False
        """Since it was switched on."""
        self.normal = Normal()
        """What its earlier flights showed."""
        self.imu_changed_at = -math.inf
        self.follows_targets = True
        """False in modes where the pilot's sticks, not an attitude target, say how it flies."""
        self._reported_regime: Regime | None = None
        self._in_transition_at = -math.inf
        self._nose_is_x, self._knows_nose = True, False
        self._outputs: list[Values] = []
        self._stated: set[object] = set()
        stated = list(stated)
        for name, values in stated:
            self.note(0.0, name, values)
        self._stated = {_subject(name, values) for name, values in stated}

    def note(self, now: float, name: str, values: tuple[Any, ...]) -> None:
        if self._stated and _subject(name, values) in self._stated:
            return
        if name == facts.AIRFRAME:
            self.airframe = values[0]
        elif name == facts.MODE:
            self.mode = values[0]
        elif name == facts.REGIME:
            self._reported_regime = values[0]
        elif name == facts.FIRMWARE:
            self.firmware = values[0]
        elif name == facts.BOARD_ID:
            self.board_id = values[0]
        elif name == facts.UNHEALTHY:
            self.unhealthy = values
        elif name == facts.IMU_CHANGE:
            self.imu_changed_at = now
        elif name == facts.MOTOR_PLACE and 1 <= values[0] <= MAX_OUTPUTS:
            self.motor_places[values[0]] = values[1:]
        elif name == facts.OUTPUT_ROLE and 1 <= values[0] <= MAX_OUTPUTS:
            self.output_roles[values[0]] = values[1]
            known = [
                number - 1 for number, role in sorted(self.output_roles.items()) if role.startswith("motor")
            ]
            if len(known) >= 3 and known != self.motors:
                self.motors = known
        # On PX4, MANUAL is a levelling mode for whatever hovers.
        self.follows_targets = self.mode not in _FREE_MODES or (
            self.mode == "MANUAL" and self.airframe not in WINGED
        )

    def update(self, now: float) -> None:
        airframe = self.airframe
        self.motion.update(now)
        if airframe in WINGED:
            self.regime = "wing" if airframe == "plane" else self._regime_of_vtol(now)
        else:
            self.regime = "hover"
        self.phase.update(now, self.regime != "hover")
        if (
            not self.motors
            and self.phase.is_flying
            and self.regime == "hover"
            and airframe in LIFTED_BY_MOTORS
        ):
            self._look_for_motors()

    @property
    def shows_motors(self) -> bool:
        """The motors are known, and the bank of outputs that they are on is being sent."""
        outputs = self.tracks["output"].value
        return bool(self.motors) and len(outputs) > self.motors[-1] and outputs[self.motors[-1]] >= 0

    def motor_name(self, place: int) -> str:
        role = self.output_roles.get(place + 1, "")
        return role if role.startswith("motor") else f"the motor on output {place + 1}"

    def upright(self, x: float, y: float, z: float) -> Vector:
        """From the IMU's frame to the one that it flies in: a tailsitter's two are a quarter turn apart."""
        if self.airframe != "tailsitter" or self._nose_is_x == (self.regime == "wing"):
            return x, y, z
        return (z, y, -x) if self._nose_is_x else (-z, y, x)

    def lean(self, roll: float, pitch: float) -> tuple[float, float]:
        """A roll and a pitch, in the frame that it flies in."""
        if self.airframe != "tailsitter":
            return roll, pitch
        x, y, z = self.upright(
            -math.sin(pitch), math.sin(roll) * math.cos(pitch), math.cos(roll) * math.cos(pitch)
        )
        return math.atan2(y, z), math.atan2(-x, math.hypot(y, z))

    def _regime_of_vtol(self, now: float) -> Regime:
        regime, speed = self._reported_regime, self.phase.speed
        if regime is None:
            airspeed = self.tracks["airspeed"]
            speed = airspeed.value[0] if airspeed.has_moved else speed
            regime = "hover" if speed < _HOVER_SPEED else "wing" if speed > _WING_SPEED else "transition"
        if regime == "transition" or (regime != self.regime != "transition" and self.phase.airborne):
            self._in_transition_at = now
        if 0 <= now - self._in_transition_at < _SETTLING_S:
            return "transition"
        if self.airframe == "tailsitter" and not self._knows_nose and self.tracks["attitude"].count:
            # Parked, it may lie any way, so the first attitude in steady flight settles it.
            x, _, z = self.motion.rotation[6:]
            self._nose_is_x, self._knows_nose = (abs(x) > abs(z)) == (regime == "hover"), self.phase.is_flying
        return regime

    def _look_for_motors(self) -> None:
        output = self.tracks["output"]
        if output.count:
            self._outputs.append(output.value)
        if len(self._outputs) >= _HOPS_TO_FIND_MOTORS:
            # A VTOL's surfaces move in a hover too, but any output with a role of its own is no motor.
            spoken_for = {
                number - 1 for number, role in self.output_roles.items() if not role.startswith("motor")
            }
            rows = [
                tuple(-1.0 if at in spoken_for else v for at, v in enumerate(row)) for row in self._outputs
            ]
            self.motors, self._outputs = find_motors(rows), []


def _subject(name: str, values: tuple[Any, ...]) -> object:
    return (name, values[0]) if name in (facts.OUTPUT_ROLE, facts.MOTOR_PLACE) else name
