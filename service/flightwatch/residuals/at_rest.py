"""What can be judged on the ground. Most have a reading only while the vehicle stands still."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import ClassVar

from flightwatch.residuals.residual import GROUND, Need, Residual
from flightwatch.telemetry.streams import GRAVITY, Subsystem
from flightwatch.telemetry.tracks import Values

_LOOK_S = 1.0
_LOOKS = 4
_STILL_ACCEL = 0.35
"""m/s2, or 2 degrees of tilt. Nobody carries a vehicle as steadily as this."""
_UNFELT = 0.4
"""A compass that shows less than this share of a turn contradicts it."""
_STILL_SPEED = 1.0
_EARTH_FIELD_T = (22e-6, 67e-6)
_AIR_PA = (40_000.0, 110_000.0)
"""From 7 km up to the shore of the Dead Sea."""
_REPEATS = 12
_NOISY_LOOKS = 5
_TILTED = 4.0
"""m/s2, or about 25 degrees."""


def _axes(stream: str) -> tuple[str, ...]:
    return tuple(f"{stream}.{axis}" for axis in "xyz")


class _OnGround(Residual):
    regimes = GROUND
    every_s = _LOOK_S - 0.05
    noun: ClassVar[str] = ""

    def start(self) -> None:
        self._own, self._accel = self.tracks[self.needs[0].stream], self.tracks["accel"]
        self._felt: deque[Values] = deque(maxlen=_LOOKS)

    def part(self, channel: str) -> str:
        return self.noun

    def _is_still(self, now: float) -> bool:
        felt, value = self._felt, self._accel.value
        if not any(value) or self._accel.is_overdue(now) or self.phase.speed > _STILL_SPEED:
            felt.clear()
            return False
        felt.append(value)
        return len(felt) == _LOOKS and max([math.dist(value, earlier) for earlier in felt]) < _STILL_ACCEL


class GravityAtRest(_OnGround):
    name, unit, noun = "gravity_at_rest", "m/s2", "accelerometer"
    needs = (Need("accel", 0.8, 0.8, must_move=False),)
    channels = _axes("accel")

    def update(self, now: float) -> bool:
        self.values = (math.hypot(*self._own.value) - GRAVITY,)
        return self._is_still(now)

    def blame(self, deviation: Sequence[float]) -> tuple[str, ...]:
        return super().blame(self._own.value)


class GyroAtRest(_OnGround):
    """A turn about the vertical counts only if the compass shows that there is none."""

    name, unit, noun = "gyro_at_rest", "rad/s", "gyro"
    needs = (Need("gyro", 0.8, 0.8, must_move=False), Need("accel", 0.8, 0.8, must_move=False))
    channels = _axes("gyro")
    compared_with = _axes("accel")

    def start(self) -> None:
        super().start()
        self._looks: deque[tuple[float, Values, Values]] = deque(maxlen=_LOOKS)

    def update(self, now: float) -> bool:
        mag, rates = self.tracks["mag"], self._own.value
        field = mag.value if mag.is_current(now, 2 * _LOOK_S) else ()
        self._looks.append((now, rates, field))
        if not self._is_still(now):
            return False
        force = math.hypot(*self._accel.value)
        up = [each / force for each in self._accel.value]
        self.values = _level_part(rates, up)
        if all(earlier for _, _, earlier in self._looks):
            turn = min(math.dist(rates, self.values) * (now - self._looks[0][0]), 1.0)
            moved = max([math.dist(field, earlier) for _, _, earlier in self._looks])
            if moved < _UNFELT * turn * math.hypot(*_level_part(field, up)):
                self.values = rates
        self.doubt = max([math.dist(rates, earlier) for _, earlier, _ in self._looks])  # a bias is steady
        return True


def _level_part(vector: Values, up: Sequence[float]) -> Values:
    along = sum([a * b for a, b in zip(vector, up, strict=True)])
    return tuple([a - along * b for a, b in zip(vector, up, strict=True)])


class _PairAtRest(_OnGround):
    def update(self, now: float) -> bool:
        first, second = self.tracks[self.needs[1].stream].value, self._own.value
        self.values = tuple([a - b for a, b in zip(first, second, strict=False)])
        return self._is_still(now) and any(self.tracks["accel2"].value or second) and bool(self.values)


class AccelPairAtRest(_PairAtRest):
    name, unit = "accel_pair_at_rest", "m/s2"
    needs = (Need("accel2", 0.8, 0.8, must_move=False), Need("accel", 0.8, 0.8, must_move=False))
    channels, compared_with = _axes("accel"), _axes("accel2")


class GyroPairAtRest(_PairAtRest):
    name, unit = "gyro_pair_at_rest", "rad/s"
    needs = (Need("gyro2", 0.8, 0.8, must_move=False), Need("gyro", 0.8, 0.8, must_move=False))
    channels, compared_with = _axes("gyro"), _axes("gyro2")


class _OutOfRange(_OnGround):
    """How far a reading is from any that the Earth gives, as the logarithm of a ratio."""

    unit = "nat"
    bounds: ClassVar[tuple[float, float]]

    def update(self, now: float) -> bool:
        size, (least, most) = math.hypot(*self._own.value), self.bounds
        self.values = (size and max(math.log(least / size), math.log(size / most), 0.0),)
        return size > 0 and (self._is_still(now) or not self._accel.value)

    def blame(self, deviation: Sequence[float]) -> tuple[str, ...]:
        return super().blame(self._own.value)


class FieldAtRest(_OutOfRange):
    name, noun, bounds = "field_at_rest", "compass", _EARTH_FIELD_T
    needs = (Need("mag", 0.8, 0.8, must_move=False),)
    channels = _axes("mag")


class FieldBeforeFlight(FieldAtRest):
    """Where it has landed is of no account. Where it takes off, the estimator takes its heading."""

    name = "field_before_flight"

    def update(self, now: float) -> bool:
        return not self.vehicle.has_flown and super().update(now)


class PressureAtRest(_OutOfRange):
    name, noun, bounds = "pressure_at_rest", "barometer", _AIR_PA
    needs = (Need("baro", 0.8, 0.8, must_move=False),)
    channels = ("baro",)


class _Frozen(_OnGround):
    """Seconds for which a sensor has repeated itself exactly, where it should not have.

    A coarse or simulated sensor does that at rest. So it counts only if the vehicle has been tilted since, or
    is disarmed and this sensor was noisy at rest until then, or is the only one that has never changed.
    """

    unit = "s"
    feels_tilt: ClassVar[bool] = False

    def start(self) -> None:
        super().start()
        self._others = [
            self.tracks[name] for name in ("accel", "gyro", "mag", "baro") if name != self._own.name
        ]
        self._readings: deque[Values] = deque(maxlen=_NOISY_LOOKS)
        """The last that differed from the one before, each taken at rest and disarmed."""
        self._reading: Values = ()
        self._pose: Values = ()
        self._since, self._alone_since, self._is_wrong = math.inf, math.inf, False

    def update(self, now: float) -> bool:
        track, is_still = self._own, self._is_still(now)
        is_quiet = is_still and not self.phase.armed
        if not is_quiet or (track.last != self._reading and now - self._since > 2 * _LOOK_S):
            self._readings.clear()
        if track.last != self._reading:
            self._readings.append(track.last)
            self._reading, self._since, self._is_wrong, self._pose = track.last, now, False, ()
        elif is_still and len(set(islice(reversed(track.recent), _REPEATS))) == 1:
            self._pose = self._pose or self._accel.value
            is_tilted = self.feels_tilt and math.dist(self._pose, self._accel.value) > _TILTED
            self._is_wrong |= is_tilted or (is_quiet and self._was_noisy())
        self._alone_since = min(self._alone_since, now) if is_quiet and self._is_alone() else math.inf
        self.values = (max(now - (self._since if self._is_wrong else self._alone_since), 0.0),)
        return track.has_moved or any(track.last)  # one that is not fitted reads 0

    def blame(self, deviation: Sequence[float]) -> tuple[str, ...]:
        return self.channels

    def _was_noisy(self) -> bool:
        """Not merely flickering between two counts."""
        return len(self._readings) == _NOISY_LOOKS and len(set(self._readings)) > _NOISY_LOOKS - 2

    def _is_alone(self) -> bool:
        others = [track for track in self._others if track.last]
        return (
            not self._own.has_moved
            and len(others) > 1
            and all(len(set(islice(reversed(track.recent), _REPEATS))) > 2 for track in others)
        )


class FrozenAccel(_Frozen):
    name, noun = "accel_frozen", "accelerometer"
    needs, channels = GravityAtRest.needs, _axes("accel")


class FrozenGyro(_Frozen):
    name, noun, feels_tilt = "gyro_frozen", "gyro", True
    needs, channels = GyroAtRest.needs[:1], _axes("gyro")

    def _is_alone(self) -> bool:
        """MAVLink counts in mrad/s, which a good gyro at rest does not reach."""
        is_coarse = all(
            abs(rate) < 0.01 and abs(math.remainder(rate, 1e-3)) < 1e-7 for rate in self._own.last
        )
        return not is_coarse and super()._is_alone()


class FrozenCompass(_Frozen):
    name, noun, feels_tilt = "compass_frozen", "compass", True
    needs, channels = FieldAtRest.needs, _axes("mag")


class FrozenBarometer(_Frozen):
    name, noun = "baro_frozen", "barometer"
    needs, channels = PressureAtRest.needs, ("baro",)


class HealthBit(_OnGround):
    """Seconds for which the autopilot has called a sensor unhealthy."""

    unit = "s"
    subsystem: ClassVar[Subsystem]
    needs = ()

    def start(self) -> None:
        self._since = math.inf

    def update(self, now: float) -> bool:
        self._since = min(self._since, now) if self.subsystem in self.vehicle.unhealthy else math.inf
        self.values = (max(now - self._since, 0.0),)
        return True


def _health_bit(subsystem: Subsystem, noun: str, channel: str) -> type[HealthBit]:
    members = {
        "name": f"{subsystem}_health_bit",
        "subsystem": subsystem,
        "noun": noun,
        "channels": (channel,),
    }
    return type(f"HealthBit{subsystem.title()}", (HealthBit,), members)


HEALTH_BITS = (
    _health_bit("imu", "IMU", "accel.z"),
    _health_bit("compass", "compass", "mag.x"),
    _health_bit("barometer", "barometer", "baro"),
)
