"""Meeting the ground: the sink that is about to, the sink that did, and the blow of an impact."""

import math
from collections import deque

from flightwatch.residuals.residual import Need, Residual
from flightwatch.telemetry.streams import GRAVITY

_STOP_G = 2.0
"""Over 100 ms, and a whole g more than just before. Single samples pass this on healthy flights."""
_JOLT = 0.4 * GRAVITY
_NEAR_GROUND_M = 3.0
_SETTLING_S = 1.8
_PEAK_TO_MEAN = 3.5
"""A blow that lasts one sample counts for this much less than one that lasts 100 ms."""
_TUMBLE = 2.0
"""rad/s. An impact spins the vehicle, and a sensor's spike does not."""
_ON_WHEELS = 1.0
"""m/s. A plane comes down this much faster than a rotorcraft, even in its flare."""
_PULLING_OUT = 0.7
"""With this much throttle it was the rotors that stopped the sink."""
_WARNING_S = 1.2
_BRAKING_S = 0.4


class _Jolted(Residual):
    channels = ("accel.z",)
    needs = (Need("accel", 3, 20),)

    def start(self) -> None:
        self._accel = self.tracks["accel"]
        self._was_jolted = False
        self.values = (0.0,)

    def _loads(self) -> tuple[float, float] | None:
        """Just after a jolt: the newest load in g, as a mean over 100 ms, and the one before it."""
        accel, was_jolted = self._accel, self._was_jolted
        self._was_jolted = math.dist(accel.value, accel.previous or accel.value) > _JOLT
        if not (was_jolted or self._was_jolted):
            return None
        width = max(1, round(0.1 / accel.period))
        recent = [accel.recent[-age] for age in range(1, min(len(accel.recent), accel.count + 3 * width) + 1)]

        def load(age: int) -> float:
            return math.hypot(*map(sum, zip(*recent[age : age + width], strict=True))) / (width * GRAVITY)

        newest = max(map(load, range(0, accel.count, 1 + width // 5)))
        return newest, load(min(len(recent) - 1, accel.count + 2 * width - 1))


class Touchdown(_Jolted):
    """The sink rate that the ground stopped with a blow."""

    name, unit = "touchdown", "m/s"
    compared_with = ("velocity.down", "height")

    def start(self) -> None:
        super().start()
        self._climbs: deque[float] = deque([0.0], 6)
        self._stopped_at, self._sink = -math.inf, 0.0

    def update(self, now: float) -> bool:
        phase = self.phase
        self._climbs.append(phase.climb)
        if now - self._stopped_at > _SETTLING_S:
            self._sink = 0.0
        # A pull-out builds up over tenths of a second.
        if (
            (loads := self._loads())
            and loads[0] > max(_STOP_G, loads[1] + 1)
            and -min(self._climbs) > self._sink
        ):
            self._stopped_at, self._sink = now, -min(self._climbs)
        if not (self._sink or self.values[0]):
            return False
        is_near = phase.knows_climb and phase.height_m is not None and abs(phase.height_m) < _NEAR_GROUND_M
        is_stopped = is_near and phase.climb > -self._sink / 2 and phase.throttle < _PULLING_OUT
        is_down = is_stopped or phase.resting_s(now) > _BRAKING_S
        self.values, self.doubt = (self._sink * is_down,), _ON_WHEELS * (self.vehicle.regime == "wing")
        return True


class Impact(_Jolted):
    name, unit = "impact", "m/s2"
    compared_with = ("accel.x", "accel.y", "height")

    def update(self, now: float) -> bool:
        if not (loads := self._loads()):
            had_blow, self.values = self.values[0] > 0, (0.0,)
            return had_blow
        accel, gyro = self._accel, self.tracks["gyro"]
        peak = max(
            math.hypot(*accel.recent[-age]) for age in range(1, min(accel.count, len(accel.recent)) + 1)
        )
        rates = [gyro.recent[-age] for age in range(1, min(len(gyro.recent), 2 * gyro.count + 1) + 1)]
        tumble = max((math.dist(each, rates[-1]) for each in rates), default=0.0)
        self.values = (
            max(peak / _PEAK_TO_MEAN, GRAVITY * (loads[0] - loads[1])) * min(tumble / _TUMBLE, 1.0),
        )
        return True


class Descent(Residual):
    """The sink rate with which it will meet the ground within about a second, if it brakes no harder.

    The ground is taken to be as high as at take-off: near that place, or in a landing mode.
    """

    name, unit = "descent", "m/s"
    needs = (Need("velocity", 3, 3),)
    channels = ("velocity.down",)
    compared_with = ("height", "throttle")

    def start(self) -> None:
        self._slow_sink = 0.0
        self.values = (0.0,)

    def update(self, now: float) -> bool:
        phase, dt = self.phase, min(self.tracks["velocity"].elapsed, 1.0)
        sink, height, was_told = -phase.climb, phase.height_m or 0.0, self.values[0] > 0
        self._slow_sink += (sink - self._slow_sink) * dt / (dt + _BRAKING_S)
        braking = max(self._slow_sink - sink, 0.0) / _BRAKING_S
        is_due = (
            phase.is_flying
            and (phase.is_over_home or "LAND" in self.vehicle.mode)
            and 0 < height < sink * _WARNING_S
        )
        self.values = (math.sqrt(max(sink * sink - 2 * braking * height, 0.0)) if is_due else 0.0,)
        self.doubt = _ON_WHEELS * (self.vehicle.regime == "wing")
        return is_due or was_told
