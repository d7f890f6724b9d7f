"""Which messages to ask an autopilot for, and how fast, within a budget of bytes a second."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.sources.mavlink.frames import MESSAGES

SHARED_LINK_BUDGET = 1500.0
"""What we may add to a link that could have a radio behind it."""

_OWN_TRAFFIC = 100.0  # our heartbeat and texts
_FAST_LINE = 11520.0  # 115200 baud
_FRAME_OVERHEAD, _SIGNATURE = 12, 13
_STEPS_HZ = (0.5, 1, 2, 4, 5, 8, 10, 15, 20, 25, 40, 50)


@dataclass(frozen=True)
class WantedMessage:
    message: str
    streams: tuple[str, ...]
    """What it carries."""
    least_hz: float
    """Every message gets this much before any gets more."""
    full_hz: float


_ATTITUDE = WantedMessage("ATTITUDE", ("attitude", "rate"), 4, 50)
_TARGET = WantedMessage(
    "ATTITUDE_TARGET", ("attitude_target", "yaw_target", "rate_target", "throttle"), 4, 25
)
_NAVIGATION = WantedMessage(
    "NAV_CONTROLLER_OUTPUT", ("attitude_target", "height_error", "airspeed_error"), 4, 25
)
_COMMON = (
    WantedMessage("SERVO_OUTPUT_RAW", ("output",), 4, 25),
    WantedMessage("GLOBAL_POSITION_INT", ("velocity", "position", "height"), 4, 10),
    WantedMessage("VFR_HUD", ("airspeed", "throttle"), 2, 10),
    WantedMessage("EXTENDED_SYS_STATE", ("airborne",), 1, 2),
    WantedMessage("GPS_RAW_INT", ("gps", "gps_velocity", "gps_quality"), 2, 5),
    WantedMessage("SYS_STATUS", ("voltage", "current"), 1, 2),
    WantedMessage("VIBRATION", ("vibration",), 1, 5),
)
_CLOCK = WantedMessage("SYSTEM_TIME", (), 0.5, 0.5)
_ARDUPILOT_SENSORS = (
    WantedMessage("RAW_IMU", ("accel", "gyro", "mag"), 4, 50),
    WantedMessage("SCALED_PRESSURE", ("baro", "pitot"), 4, 10),
)
_PX4_SENSORS = (WantedMessage("HIGHRES_IMU", ("accel", "gyro", "mag", "baro", "pitot"), 4, 50),)

LEGACY_GROUPS: dict[str, tuple[int, float]] = {
    "RAW_IMU": (dialect.MAV_DATA_STREAM_RAW_SENSORS, 150),
    "ATTITUDE": (dialect.MAV_DATA_STREAM_EXTRA1, 80),
    "VFR_HUD": (dialect.MAV_DATA_STREAM_EXTRA2, 32),
    "GLOBAL_POSITION_INT": (dialect.MAV_DATA_STREAM_POSITION, 80),
    "SYS_STATUS": (dialect.MAV_DATA_STREAM_EXTENDED_STATUS, 200),
    "SERVO_OUTPUT_RAW": (dialect.MAV_DATA_STREAM_RC_CHANNELS, 120),
    "VIBRATION": (dialect.MAV_DATA_STREAM_EXTRA3, 250),
}
"""ArduPilot before 4.0 sets rates by group. By a sure member: the group, and about its bytes."""


def wanted_messages(
    autopilot: int, vehicle_type: int, custom_messages: Iterable[str] = ()
) -> list[WantedMessage]:
    """The most important first."""
    has_wings = vehicle_type == dialect.MAV_TYPE_FIXED_WING or 19 <= vehicle_type <= 25
    if autopilot == dialect.MAV_AUTOPILOT_PX4:
        sensors: tuple[WantedMessage, ...] = _PX4_SENSORS
        targets = [_TARGET, _NAVIGATION] if has_wings else [_TARGET]
    else:
        sensors, targets = _ARDUPILOT_SENSORS, [_NAVIGATION if has_wings else _TARGET]
    needs = [sensors[0], _ATTITUDE, *targets, *sensors[1:], *_COMMON, _CLOCK]
    extra = set(custom_messages) - {need.message for need in needs}
    return needs + [WantedMessage(message, (), 0.5, 5) for message in sorted(extra)]


def default_budget(line_rate: float | None, radio_heard: bool) -> float:
    if line_rate is None:
        return SHARED_LINK_BUDGET
    if line_rate >= _FAST_LINE and not radio_heard:
        return 0.8 * line_rate
    return min(SHARED_LINK_BUDGET, line_rate / 2)


def frame_bytes(message: str, signed: bool) -> int:
    return int(MESSAGES[message].unpacker.size) + _FRAME_OVERHEAD + _SIGNATURE * signed


def allocate_rates(needs: list[WantedMessage], sizes: Mapping[str, float], budget: float) -> dict[str, float]:
    """A rate for each message, such that all of them together fit the budget.

    What already flows earns no credit. It may be what we asked for before a restart, and then every
    restart would add another budget's worth.
    """
    rates = {need.message: 0.0 for need in needs}
    left = budget - _OWN_TRAFFIC
    for ceilings in ([need.least_hz for need in needs], [need.full_hz for need in needs]):
        for step in _STEPS_HZ:
            for need, ceiling in zip(needs, ceilings, strict=True):
                cost = (step - rates[need.message]) * sizes[need.message]
                if step <= ceiling and 0 < cost <= left:
                    rates[need.message], left = step, left - cost
    return {message: rate for message, rate in rates.items() if rate}


def step_down(rate_hz: float) -> float:
    """The next rate to try after a refusal, or 0. It skips steps, since the message may not exist at all."""
    return next((step for step in (40, 20, 10, 4, 1) if step < rate_hz), 0)
