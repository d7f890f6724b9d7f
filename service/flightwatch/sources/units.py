"""Conversions to the channel table's units and frames."""

import math

from flightwatch.telemetry.samples import Sample

DEGREE = math.pi / 180
GAUSS = 1e-4
RPM = math.tau / 60
ZERO_CELSIUS = 273.15

_METRES_PER_DEGREE = 6_378_137 * DEGREE


def euler(w: float, x: float, y: float, z: float) -> tuple[float, float, float]:
    """Roll, pitch and yaw. NaN for what is not a rotation, such as a quaternion that was never set."""
    norm = w * w + x * x + y * y + z * z
    if not 0.8 < norm < 1.2:
        return math.nan, math.nan, math.nan
    sine = 2 * (w * y - z * x) / norm
    return (
        math.atan2(2 * (w * x + y * z), norm - 2 * (x * x + y * y)),
        math.asin(sine) if -1 < sine < 1 else math.copysign(math.pi / 2, sine),
        math.atan2(2 * (w * z + x * y), norm - 2 * (y * y + z * z)),
    )


def signed_radians(degrees: float) -> float:
    """A heading of 0 to 360 degrees, as -pi to pi."""
    return ((degrees + 180) % 360 - 180) * DEGREE


def north_east(speed: float, course_degrees: float) -> tuple[float, float]:
    course = course_degrees % 360 * DEGREE
    return speed * math.cos(course), speed * math.sin(course)


def pascals(pressure: float) -> float:
    """What turns an air pressure into Pa. Senders mix up Pa and hPa in both directions."""
    return 100.0 if pressure < 2000 else 0.01 if pressure > 2e5 else 1.0


class LocalOrigin:
    """Positions in metres from the first one."""

    def __init__(self) -> None:
        self._origin: tuple[float, float, float] | None = None

    def position(self, time: float, latitude: float, longitude: float) -> tuple[Sample, ...]:
        if not (latitude or longitude) or not abs(latitude) + abs(longitude) <= 270:
            return ()
        if self._origin is None:
            self._origin = (latitude, longitude, _METRES_PER_DEGREE * math.cos(latitude * DEGREE))
        latitude0, longitude0, metres_east = self._origin
        east = ((longitude - longitude0 + 180) % 360 - 180) * metres_east
        return ((time, "position", ((latitude - latitude0) * _METRES_PER_DEGREE, east)),)
