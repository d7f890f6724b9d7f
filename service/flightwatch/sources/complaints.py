"""The autopilot as a witness: its warnings, failsafes and health bits."""

import math
import re
from collections.abc import Iterable

from flightwatch.telemetry.samples import AUTOPILOT_WARNING, FAILSAFE, IMU_CHANGE, UNHEALTHY, Sample
from flightwatch.telemetry.streams import Subsystem

_IMU_CHANGE = re.compile(
    r"lane switch|ekf primary change|primary ekf changed|^(\[\w+\] )?(accel|gyro)\w* (sensor )?#\d+ fail",
    re.I,
)
_FAILSAFE = re.compile(
    r"failsafe|^crash|thrust loss|^parachute: released|ekf variance|fence breach|quad-?chute"
    r"|battery \d+ is (low|critical)|flight terminat|motor failure",
    re.I,
)
_NO_FAILSAFE = re.compile(
    r"^(pre)?arm:|preflight|clear|resolved|deactivated|disabled|\boff\b|approaching", re.I
)
_SENSOR_BITS: dict[Subsystem, int] = {
    "imu": 0x1 | 0x2 | 0x20000 | 0x40000,
    "compass": 0x4 | 0x80000,
    "barometer": 0x8,
    "airspeed": 0x10,
    "gps": 0x20,
    "propulsion": 0x8000 | 0x40000000,
    "power": 0x2000000,
}
"""Of MAV_SYS_STATUS_SENSOR."""


def warning(time: float, text: str) -> list[Sample]:
    """A warning that tells of a failsafe, or of a change of IMU, is that fact as well."""
    text = text.strip()
    samples: list[Sample] = [(time, AUTOPILOT_WARNING, (text,))]
    if _IMU_CHANGE.search(text):
        samples.append((time, IMU_CHANGE, (text,)))
    elif _FAILSAFE.search(text) and not _NO_FAILSAFE.search(text):
        samples.append((time, FAILSAFE, (text,)))
    return samples


def failsafe(time: float, text: str) -> list[Sample]:
    return [(time, AUTOPILOT_WARNING, (text,)), (time, FAILSAFE, (text,))]


class SensorHealth:
    """Tells which subsystems the autopilot calls unhealthy, whenever that changes."""

    def __init__(self) -> None:
        self._bits: int | None = None
        self._unhealthy: frozenset[Subsystem] | None = None

    def bits(self, time: float, present: int, enabled: int, healthy: int) -> Iterable[Sample]:
        if not math.isfinite(present + enabled + healthy):
            return ()
        bad = int(present) & int(enabled) & ~int(healthy)
        if bad == self._bits:
            return ()
        self._bits = bad
        return self._tell(time, frozenset(name for name, mask in _SENSOR_BITS.items() if bad & mask))

    def flags(self, subsystem: Subsystem, time: float, *healthy: float) -> Iterable[Sample]:
        """For a log, which has the health of each sensor in that sensor's own records."""
        known = self._unhealthy
        if known is not None and (subsystem in known) != all(healthy):
            return ()
        others = (known or frozenset()) - {subsystem}
        return self._tell(time, others if all(healthy) else others | {subsystem})

    def _tell(self, time: float, unhealthy: frozenset[Subsystem]) -> Iterable[Sample]:
        is_news, self._unhealthy = unhealthy != self._unhealthy, unhealthy
        return ((time, UNHEALTHY, tuple(sorted(unhealthy))),) if is_news else ()


def innovation(time: float, *ratios: float) -> Iterable[Sample]:
    """Of velocity, position, height, compass and airspeed. One that is not fused is NaN, or left out."""
    known = [ratio if ratio == ratio else 0.0 for ratio in ratios]
    return ((time, "innovation", (*known, 0.0)[:5]),)
