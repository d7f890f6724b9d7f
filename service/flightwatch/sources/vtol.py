"""What a VTOL's samples need after they are translated: a regime, and a tailsitter's attitude in one frame.

A tailsitter has a hover frame and a wing frame, 90 degrees apart in pitch. ArduPilot mounts the IMU in the
wing frame and PX4 in the hover frame. Each reports some quantities in the other frame for part of the flight,
and changes over between two reports of its state. So the frame is told from the samples themselves.
"""

import math

from flightwatch.sources.ardupilot.setup import HOVER_MODES
from flightwatch.sources.setup import VTOLS
from flightwatch.sources.units import euler
from flightwatch.telemetry.samples import AIRFRAME, MODE, OUTPUT_ROLE, REGIME, Airframe, Regime, Sample
from flightwatch.telemetry.streams import GRAVITY

Vector = tuple[float, ...]

_EITHER_REGIME_MODES = ("AUTO", "GUIDED", "RTL", "OFFBOARD")
_STOPPED, _PUSHING = 0.02, 0.3
_FLYING_M_S = 10.0
_FEWEST_LIFT_MOTORS = 3
_UPRIGHT, _LEVEL = math.cos(math.radians(45)), math.cos(math.radians(60))
_SURE_S = 1.0
_AGREEMENTS_NEEDED = 30
_CLEARLY_NEARER = 0.7
"""In the cosine of the angle, between two directions that are 90 degrees apart."""


class VtolSamples:
    """Sees all of one vehicle's samples, from its airframe on. It is causal."""

    def __init__(self, *, rate_in_hover_frame: bool = False) -> None:
        self._rate_in_hover_frame = rate_in_hover_frame
        self._airframe: Airframe = "unknown"
        self._is_px4 = False
        self._mode = ""
        self._roles: dict[int, str] = {}
        self._airspeed = 0.0
        self._regime: Regime | None = None
        self._regime_is_told = False
        self._accel: Vector | None = None
        self._down: Vector | None = None
        self._down_at = -math.inf
        self._doubted_since = math.inf
        self._agreements = 0

    def mend(self, samples: list[Sample], *, is_px4: bool) -> list[Sample]:
        self._is_px4 = is_px4
        mended: list[Sample] = []
        for sample in samples:
            time, name, values = sample
            if name == AIRFRAME:
                if not (self._airframe == "tailsitter" and values[0] == "vtol" and not is_px4):
                    self._airframe = values[0]
                values = (self._airframe,)
            elif self._airframe not in VTOLS:
                pass
            elif name == "accel":
                self._accel = values
            elif name == "attitude":
                values = self._attitude(time, values, mended)
            elif name == "output":
                if self._airframe == "vtol" and not self._regime_is_told:
                    self._infer(time, self._regime_by_outputs(values), mended)
            elif name == "airspeed":
                self._airspeed = values[0]
            elif name == MODE:
                self._mode = values[0]
                if self._mode in HOVER_MODES and self._regime is None:
                    self._infer(time, "hover", mended)
            elif name == REGIME:
                self._regime, self._regime_is_told = values[0], True
            elif name == OUTPUT_ROLE:
                self._roles[values[0]] = values[1]
            elif self._airframe == "tailsitter":
                values = self._other(name, values)
            mended.append(sample if values is sample[2] else (time, name, values))
        return mended

    def _infer(self, time: float, regime: Regime | None, samples: list[Sample]) -> None:
        if regime and regime != self._regime and not self._regime_is_told:
            self._regime = regime
            samples.append((time, REGIME, (regime,)))

    def _regime_by_outputs(self, levels: Vector) -> Regime | None:
        """For a log with no `vtol_state`. None where nothing says that the regime has changed."""
        roles = [(self._roles.get(number, ""), level) for number, level in enumerate(levels, 1)]
        lift = [level for role, level in roles if role.startswith("motor")]
        stopped = sum(0 <= level <= _STOPPED for level in lift or levels)
        is_fast = self._airspeed > _FLYING_M_S
        is_automatic = not self._mode or self._mode.startswith(_EITHER_REGIME_MODES)
        if stopped >= (1 if lift else _FEWEST_LIFT_MOTORS) and (is_fast or self._mode not in HOVER_MODES):
            return "wing" if is_fast or self._regime == "wing" or not is_automatic else "hover"
        if self._mode in HOVER_MODES:
            return "transition" if is_fast and self._regime != "hover" else "hover"
        is_pushing = any(role.startswith("throttle") and level > _PUSHING for role, level in roles)
        return "transition" if is_fast or is_pushing or not (is_automatic or self._is_px4) else "hover"

    def _attitude(self, time: float, angles: Vector, samples: list[Sample]) -> Vector:
        if not all(map(math.isfinite, angles)) or (self._airframe == "vtol" and self._regime != "hover"):
            return angles
        down = _down(*angles[:2])
        if not self._is_px4:
            turned = _from_hover_frame(down)
            if self._airframe == "vtol":
                # ArduPilot's heartbeat calls a tailsitter a plane, and a log may have no parameters.
                if not (down[2] > _UPRIGHT and self._is_sure(time, self._felt_nearer(turned, down))):
                    return angles
                self._airframe = "tailsitter"
                samples.append((time, AIRFRAME, (self._airframe,)))
            if self._is_turned(time, down, turned):
                down, angles = turned, _pitched_up(*angles)
        if self._airframe == "tailsitter":
            self._down, self._down_at = down, time
            upright = down[2] if self._is_px4 else -down[0]
            regime: Regime = "hover" if upright > _UPRIGHT else "wing" if upright < _LEVEL else "transition"
            self._infer(time, regime, samples)
        return angles

    def _is_turned(self, time: float, down: Vector, turned: Vector) -> bool:
        """No vehicle turns by 90 degrees between two samples. The accelerometer mends a wrong start."""
        if self._down is None or abs(time - self._down_at) > _SURE_S:
            felt, self._agreements = self._felt_down(), 0
            return _dot(turned, felt) > _dot(down, felt)
        is_turned = _dot(turned, self._down) > _dot(down, self._down)
        if self._agreements >= _AGREEMENTS_NEEDED:
            return is_turned
        other, chosen = (down, turned) if is_turned else (turned, down)
        self._agreements = self._agreements + 1 if self._felt_nearer(chosen, other) else 0
        return is_turned != self._is_sure(time, self._felt_nearer(other, chosen))

    def _felt_down(self) -> Vector:
        if self._accel and (size := math.hypot(*self._accel)) > 0:
            return tuple([-axis / size for axis in self._accel])
        return (-1.0, 0.0, 0.0) if self._regime == "hover" else (0.0, 0.0, 1.0)

    def _felt_nearer(self, one: Vector, other: Vector) -> bool:
        """Only at about 1 g: in a transition back, the wing's drag is far the larger force."""
        if self._accel is None or not 0.7 < math.hypot(*self._accel) / GRAVITY < 1.3:
            return False
        felt = self._felt_down()
        return _dot(one, felt) > _dot(other, felt) + _CLEARLY_NEARER

    def _is_sure(self, time: float, holds: bool) -> bool:
        """Whether something has held for long enough. The count then starts again."""
        since = min(self._doubted_since, time) if holds else math.inf
        is_sure = time - since > _SURE_S
        self._doubted_since = math.inf if is_sure else since
        return is_sure

    def _other(self, name: str, values: Vector) -> Vector:
        if name == "attitude_target" and self._down and all(map(math.isfinite, values)):
            down = _down(*values)
            turned = (down[2], down[1], -down[0]) if self._is_px4 else _from_hover_frame(down)
            if _dot(turned, self._down) > _dot(down, self._down):
                return math.atan2(turned[1], turned[2]), math.asin(min(max(-turned[0], -1), 1))
        elif not self._is_px4 and (name == "rate_target" or (name == "rate" and self._rate_in_hover_frame)):
            return _from_hover_frame(values)
        return values


def _down(roll: float, pitch: float) -> Vector:
    return -math.sin(pitch), math.sin(roll) * math.cos(pitch), math.cos(roll) * math.cos(pitch)


def _from_hover_frame(vector: Vector) -> Vector:
    return -vector[2], vector[1], vector[0]


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _pitched_up(roll: float, pitch: float, yaw: float) -> Vector:
    """The attitude after a turn of 90 degrees about the body's own y axis."""
    (cr, sr), (cp, sp), (cy, sy) = ((math.cos(a / 2), math.sin(a / 2)) for a in (roll, pitch, yaw))
    w, x = cr * cp * cy + sr * sp * sy, sr * cp * cy - cr * sp * sy
    y, z = cr * sp * cy + sr * cp * sy, cr * cp * sy - sr * sp * cy
    half = math.sqrt(0.5)
    return euler((w - y) * half, (x - z) * half, (w + y) * half, (x + z) * half)
