"""Standard ROS messages, whose body frame is forward-left-up and whose world is east-north-up."""

import math
from collections.abc import Iterable

from flightwatch.sources.units import euler
from flightwatch.telemetry.samples import Sample


def vector(path: str) -> str:
    return f"{path}.x {path}.y {path}.z"


def quaternion(path: str) -> str:
    return f"{path}.w {vector(path)}"


IMU = f"{vector('linear_acceleration')} {vector('angular_velocity')}"
FIX = "status.status latitude longitude altitude"


def angles(w: float, x: float, y: float, z: float) -> tuple[float, float, float]:
    roll, pitch, yaw = euler(w, x, y, z)
    return roll, -pitch, (1.5 * math.pi - yaw) % math.tau - math.pi


def attitude(time: float, w: float, x: float, y: float, z: float) -> Iterable[Sample]:
    return ((time, "attitude", angles(w, x, y, z)),) if w or x or y or z else ()


def imu(time: float, ax: float, ay: float, az: float, gx: float, gy: float, gz: float) -> Iterable[Sample]:
    gyro = (time, "gyro", (gx, -gy, -gz))
    return ((time, "accel", (ax, -ay, -az)), gyro) if ax or ay or az else (gyro,)


def place(time: float, east: float, north: float, up: float) -> Iterable[Sample]:
    return (time, "height", (up,)), (time, "position", (north, east))


def velocity(time: float, east: float, north: float, up: float) -> Iterable[Sample]:
    return ((time, "velocity", (north, east, -up)),)


def fix(time: float, status: int, *position: float) -> Iterable[Sample]:
    if status < 0:
        return ((time, "gps_quality", (1.0, 0.0, 0.0)),)
    return (time, "gps_quality", (3.0, 0.0, 0.0)), (time, "gps", position)


def battery(volts: float, amperes: float) -> tuple[float, float]:
    """Discharge is negative, so MAVLink's -0.01 A for "not measured" arrives as a small charge."""
    return 0.0 if 65.5345 < volts < 65.5355 else volts, math.nan if 0.0099 < amperes < 0.0101 else -amperes
