"""The lift motors against each other: what each is asked for, and what its ESC says that it gives."""

import math
from statistics import median

from flightwatch.residuals.residual import HOVER, LOG_RATIO, Need, Residual
from flightwatch.telemetry.tracks import Values
from flightwatch.vehicle.vehicle import LIFTED_BY_MOTORS

UNKNOWN_MOTORS = "the outputs that drive the motors are not known, or are not sent"

_IDLE = 0.12
"""A drive below which a motor carries nothing."""
_TOUCHING = 1.0
"""A leg on the ground takes load off one motor, and the controller winds up against it."""
_FLAT_OUT = 0.88
_AFTERWARD_S = 10.0
"""For how long there are readings once no motor is flat out, so that an alert can close."""
_SPEED_CURVE = 0.4
"""Speed is not quite proportional to drive: 10 % more drive may give from 6 to 14 % more speed."""
_CURRENT_EXPONENT, _CURRENT_CURVE = 2.5, 1.0
"""A propeller's current goes with the square of its speed, or with the cube when read at the battery."""
_SPOOLING = 0.5
"""The share of a change in drive that a propeller has yet to follow."""
_LEAST_READING = 1e-3


class _OfMotors(Residual):
    unit = "share"
    airframes, regimes = LIFTED_BY_MOTORS, HOVER

    def start(self) -> None:
        self._motors = self.vehicle.motors
        self.channels = tuple(f"output.{place + 1}" for place in self._motors)

    def part(self, channel: str) -> str:
        return self.vehicle.motor_name(int(channel.rpartition(".")[2]) - 1)

    def _drives(self) -> list[float]:
        """Empty unless the motors are known and carry the vehicle."""
        outputs, motors = self.tracks["output"].value, self._motors
        if not self.vehicle.shows_motors or motors != self.vehicle.motors:
            self.obstacle = UNKNOWN_MOTORS
            return []
        drives = [outputs[place] for place in motors]
        self.obstacle = ""
        return drives if self.phase.is_flying and sum(drives) > _IDLE * len(drives) else []


class MotorShares(_OfMotors):
    """Each motor's drive over the mean. The autopilot drives a weak one harder."""

    name = "motor_shares"
    needs = (Need("output", 0.8, 4),)

    def update(self, now: float) -> bool:
        if not (drives := self._drives()):
            return False
        mean, phase = sum(drives) / len(drives), self.phase
        self.values = tuple([drive / mean - 1 for drive in drives])
        unloaded = max(0.0, 1 - phase.throttle / phase.usual_throttle) if phase.usual_throttle else 0.0
        self.doubt = _TOUCHING * phase.may_touch + unloaded * unloaded
        velocity = self.tracks["velocity"].value if phase.knows_climb else (0.0, 0.0, 0.0)
        upright = self.vehicle.upright
        self.conditions = (
            upright(*self.motion.to_body(*velocity))[:2]
            + upright(*self.motion.rotation[6:])[:2]
            + (phase.nearness,)
        )
        return True


class MotorAtLimit(_OfMotors):
    """By how much a motor that is flat out is driven harder than the next.

    A stopped motor looks like a plain moment in the shares, but no manoeuvre keeps one alone flat out.
    """

    name = "motor_at_limit"
    needs = (Need("output", 4, 4),)

    def start(self) -> None:
        super().start()
        self._flat_out_at = -math.inf

    def update(self, now: float) -> bool:
        if max(self.tracks["output"].value) > _FLAT_OUT:
            self._flat_out_at = now
        if now - self._flat_out_at > _AFTERWARD_S or self.phase.may_touch or not (drives := self._drives()):
            return False
        second = sorted(drives)[-2]
        self.values = tuple([max(drive - second, 0.0) * (drive > _FLAT_OUT) for drive in drives])
        return True


class _OfEscs(_OfMotors):
    unit = LOG_RATIO

    def start(self) -> None:
        super().start()
        self._taken: Values = ()
        self._change = 0.0
        self._heard = [False] * len(self._motors)

    def _readings(self, stream: str) -> list[float]:
        """Empty unless the ESCs that report are those on the motors' outputs."""
        values, motors = self.tracks[stream].value, self._motors
        if len(values) > motors[-1] and (
            motors[0] == 0 or any(values[place] for place in motors[len(motors) // 2 :])
        ):
            return [values[place] for place in motors]
        return []

    def _compare(self, gives: list[float], takes: list[float], exponent: float, curve: float) -> bool:
        """Each motor's ratio against the median's, as a logarithm."""
        if not gives or min(median(gives), median(takes)) < _LEAST_READING:
            return False
        given, taken = _log_shares(gives), _log_shares(takes)
        ratios = [max(give - exponent * take, -1.0) for give, take in zip(given, taken, strict=True)]
        # One that has never read anything has no telemetry, or its wire is off.
        self._heard = [heard or give > 0 for heard, give in zip(self._heard, gives, strict=True)]
        self.values = tuple([ratio * heard for ratio, heard in zip(ratios, self._heard, strict=True)])
        # A weak motor is driven harder, so one that is asked for little is far from suspect, and from linear.
        asked = taken[ratios.index(min(ratios))]
        self._change = max(math.dist(taken, self._taken or taken), self._change / 2)
        self._taken = taken
        self.doubt = curve * abs(asked) + exponent * (2 * max(-asked, 0.0) + _SPOOLING * self._change)
        return True


class EscSpeed(_OfEscs):
    name = "esc_speed"
    needs = (Need("esc_speed", 1.5, 1.5), Need("output", 1.5, 1.5))

    def update(self, now: float) -> bool:
        drives = self._drives()
        if (
            not drives or self.phase.may_touch or sorted(drives)[1] < 2 * _IDLE
        ):  # near idle, speed is not in proportion
            return False
        return self._compare(self._readings("esc_speed"), drives, 1.0, _SPEED_CURVE)


class EscCurrent(_OfEscs):
    """A damaged propeller takes less current at the same speed."""

    name = "esc_current"
    needs = (Need("esc_current", 1.5, 1.5), Need("esc_speed", 1.5, 1.5), Need("output", 1.5, 1.5))
    every_s = 0.15

    def update(self, now: float) -> bool:
        drives = self._drives()
        if not drives or self.phase.may_touch or sorted(drives)[1] < 2 * _IDLE:
            return False
        if not (speeds := self._readings("esc_speed")):
            return False
        return self._compare(self._readings("esc_current"), speeds, _CURRENT_EXPONENT, _CURRENT_CURVE)


def _log_shares(values: list[float]) -> Values:
    middle = median(values)
    return tuple([math.log(max(value / middle, _LEAST_READING)) for value in values])
