"""The channel table. A stream is a group of channels that are measured together.

Units are SI, the body frame is forward-right-down and the world frame is north-east-down.
"""

from dataclasses import dataclass
from typing import Literal, get_args

Subsystem = Literal[
    "propulsion", "control", "imu", "compass", "barometer", "gps", "airspeed", "power", "airframe", "link",
    "custom",
]  # fmt: skip
SUBSYSTEMS: tuple[Subsystem, ...] = get_args(Subsystem)

CUSTOM_PREFIX = "custom."
MAX_CUSTOM_CHANNELS = 256
MAX_OUTPUTS = 16
UNUSED_OUTPUT = -1.0
BATTERIES = ("", "2", "3", "4")
"""What follows `voltage` and `current` in the names of each battery's streams."""
GRAVITY = 9.80665


@dataclass(frozen=True)
class Stream:
    name: str
    channels: tuple[str, ...]
    unit: str
    subsystem: Subsystem | None
    limit: float
    """No real reading is larger than this. The engine drops a sample that is, or that is not finite."""
    ragged: bool = False
    """A sample may carry only the first few channels."""


def _stream(name: str, axes: str, unit: str, subsystem: Subsystem | None, limit: float) -> Stream:
    channels = tuple(f"{name}.{axis}" for axis in axes.split()) or (name,)
    return Stream(name, channels, unit, subsystem, limit)


def _numbered(name: str, unit: str, limit: float) -> Stream:
    channels = tuple(f"{name}.{number}" for number in range(1, MAX_OUTPUTS + 1))
    return Stream(name, channels, unit, "propulsion", limit, ragged=True)


STREAMS: dict[str, Stream] = {
    stream.name: stream
    for stream in (
        # Sensors, as raw as the source has them. A level vehicle at rest reads accel.z = -9.8.
        _stream("accel", "x y z", "m/s2", "imu", 2000),
        _stream("gyro", "x y z", "rad/s", "imu", 100),
        _stream("accel2", "x y z", "m/s2", "imu", 2000),
        _stream("gyro2", "x y z", "rad/s", "imu", 100),
        _stream("mag", "x y z", "T", "compass", 0.01),
        _stream("baro", "", "Pa", "barometer", 2e5),
        _stream("airspeed", "", "m/s", "airspeed", 500),  # what the autopilot flies by: may be an estimate
        _stream("pitot", "", "Pa", "airspeed", 1e5),  # the airspeed sensor's own differential pressure
        _stream("gps", "latitude longitude altitude", "deg, deg, m", "gps", 1e5),  # only with a 3D fix
        _stream("gps_velocity", "north east", "m/s", "gps", 1000),  # only with a 3D fix
        _stream("gps_quality", "fix satellites hdop", "", "gps", 1000),  # fix as MAVLink's; 0 where unknown
        _stream("vibration", "x y z", "m/s2", "airframe", 2000),  # the autopilot's own measure
        _stream("voltage", "", "V", "power", 2000),
        _stream("current", "", "A", "power", 5000),
        *(_stream(f"voltage{pack}", "", "V", "power", 2000) for pack in BATTERIES[1:]),
        *(_stream(f"current{pack}", "", "A", "power", 5000) for pack in BATTERIES[1:]),
        _numbered("esc_speed", "rad/s", 1e5),
        _numbered("esc_current", "A", 5000),
        _numbered("esc_temperature", "K", 2000),
        # The autopilot's estimates.
        _stream("attitude", "roll pitch yaw", "rad", "control", 7),
        _stream("rate", "x y z", "rad/s", "control", 100),  # body rates less the estimated gyro bias
        _stream("velocity", "north east down", "m/s", "gps", 1000),
        _stream("position", "north east", "m", "gps", 1e8),  # from any fixed origin
        _stream("height", "", "m", "barometer", 1e5),  # up, from home or any other fixed origin
        # Each aiding sensor's disagreement with the estimator, where 1 is the gate that rejects it.
        _stream("innovation", "velocity position height compass airspeed", "", None, 1e6),
        # What the autopilot asks for.
        _stream("attitude_target", "roll pitch", "rad", "control", 7),
        _stream("yaw_target", "", "rad", "control", 7),
        _stream("rate_target", "x y z", "rad/s", "control", 100),
        _stream("airspeed_error", "", "m/s", "propulsion", 1000),  # wanted less achieved
        _stream("height_error", "", "m", "propulsion", 1e5),  # wanted less achieved
        _stream("throttle", "", "0 to 1", "propulsion", 2),
        _numbered("output", "0 to 1", 10),  # 1000 to 2000 us, or UNUSED_OUTPUT
        # State, 0 or 1, only where the source reports it.
        _stream("armed", "", "", None, 1),
        _stream("airborne", "", "", None, 1),
    )
}

CHANNELS: dict[str, Stream] = {channel: stream for stream in STREAMS.values() for channel in stream.channels}


def custom_stream(name: str) -> Stream:
    """The one-channel stream of a user's own signal. `name` starts with CUSTOM_PREFIX."""
    return Stream(name, (name,), "", "custom", 1e15)
