"""Which messages to ask an autopilot for, and how fast, within a budget of bytes a second."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.sources.mavlink.frames import layout_of

SHARED_LINK_BUDGET = 1500.0
"""What we may add to a link that could have a radio behind it."""
OWN_TRAFFIC = 100.0
"""Kept for our heartbeat and texts."""
_FAST_LINE = 11520.0  # 115200 baud
SECOND_BANK = "SERVO_OUTPUT_RAW_1"
"""PX4's name for SERVO_OUTPUT_RAW with port 1, which is counted apart. No request reaches it."""

_FRAME_OVERHEAD, _SIGNATURE = 12, 13
_STEPS_HZ = (0.5, 1, 2, 4, 5, 8, 10, 15, 20, 25, 40, 50)
_LEAST_USEFUL_EXTRA_HZ = 2


@dataclass(frozen=True)
class WantedMessage:
    message: str
    streams: tuple[str, ...]
    """What it carries."""
    least_hz: float
    """Every message gets this much before any gets more. With 0, it gets only what the others leave."""
    full_hz: float
    copies: int = 1
    """The frames to allow for each time that it is due, as for eight ESCs in groups of four."""
    awaits_data: bool = False
    """It is silent while the autopilot has nothing to put in it, whatever rate is set."""
    grouped_with: str = ""
    """A message that we never ask for, and whose rate ArduPilot sets together with this one's."""


_ATTITUDE = WantedMessage("ATTITUDE", ("attitude", "rate"), 4, 50)
_TARGET = WantedMessage("ATTITUDE_TARGET", ("attitude_target", "yaw_target", "rate_target"), 4, 25)
_NAVIGATION = WantedMessage(
    "NAV_CONTROLLER_OUTPUT", ("attitude_target", "height_error", "airspeed_error"), 4, 25
)
_OUTPUTS = WantedMessage("SERVO_OUTPUT_RAW", ("output",), 4, 25)
_NAVIGATION_DATA = (
    WantedMessage("GLOBAL_POSITION_INT", ("velocity", "position", "height"), 4, 10),
    WantedMessage("VFR_HUD", ("airspeed", "throttle"), 2, 10),
    WantedMessage("GPS_RAW_INT", ("gps", "gps_velocity", "gps_quality"), 2, 5),
)
_STATUS = (
    WantedMessage("EXTENDED_SYS_STATE", ("airborne",), 1, 2),
    WantedMessage("SYS_STATUS", ("voltage", "current"), 1, 2),
    WantedMessage("VIBRATION", ("vibration",), 1, 5),
    WantedMessage("SYSTEM_TIME", (), 0.5, 0.5),
)
_BATTERIES = WantedMessage("BATTERY_STATUS", ("voltage", "current", "voltage2", "current2"), 0.5, 2)
_SECOND_IMU = WantedMessage("SCALED_IMU2", ("accel2", "gyro2"), 0, 25)
_ESC_STREAMS = ("esc_speed", "esc_current", "esc_temperature")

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


def wanted_messages(is_px4: bool, airframe: str, custom_messages: Iterable[str] = ()) -> list[WantedMessage]:
    """The most important first."""
    wanted = _from_px4(airframe) if is_px4 else _from_ardupilot(airframe)
    custom = dict.fromkeys(sorted(custom_messages))
    wanted = [replace(w, least_hz=w.least_hz or 0.5) if w.message in custom else w for w in wanted]
    known = {each.message for each in wanted}
    return wanted + [WantedMessage(message, (), 0.5, 5) for message in custom if message not in known]


def _from_ardupilot(airframe: str) -> list[WantedMessage]:
    navigation = replace(_NAVIGATION, grouped_with="MEMINFO")
    if airframe == "plane":
        targets = [navigation]
    elif airframe in ("vtol", "tailsitter"):  # the first holds its attitude targets in a hover too
        targets = [navigation, replace(_TARGET, least_hz=0)]
    else:
        targets = [_TARGET]
    return [
        WantedMessage("RAW_IMU", ("accel", "gyro", "mag"), 4, 50),
        _ATTITUDE,
        *targets,
        WantedMessage("SCALED_PRESSURE", ("baro", "pitot"), 4, 10),
        _OUTPUTS,
        *_NAVIGATION_DATA,
        *_STATUS,
        replace(_BATTERIES, full_hz=4),  # the packs take turns
        WantedMessage("EKF_STATUS_REPORT", ("innovation",), 0.5, 2),
        WantedMessage("ESC_TELEMETRY_1_TO_4", _ESC_STREAMS, 0, 10, copies=2, grouped_with="AHRS"),
        _SECOND_IMU,
    ]


def _from_px4(airframe: str) -> list[WantedMessage]:
    def awaiting(*messages: WantedMessage) -> list[WantedMessage]:
        return [replace(message, awaits_data=True) for message in messages]

    has_wings = airframe in ("plane", "vtol", "tailsitter")
    return [
        WantedMessage("HIGHRES_IMU", ("accel", "gyro", "mag", "baro", "pitot"), 4, 50),
        *awaiting(_ATTITUDE, _TARGET),
        _OUTPUTS,
        *awaiting(*_NAVIGATION_DATA, *[replace(_NAVIGATION, least_hz=0, full_hz=10)] * has_wings),
        *_STATUS,
        *awaiting(
            _BATTERIES,
            WantedMessage("ESTIMATOR_STATUS", ("innovation",), 0.5, 2),
            WantedMessage("ESC_STATUS", _ESC_STREAMS, 0, 10, copies=2),
            WantedMessage("ESC_INFO", (), 0, 2, copies=2),
        ),
        _SECOND_IMU,
    ]


def default_budget(line_rate: float | None, radio_heard: bool, is_px4: bool) -> float:
    if line_rate is None:
        return SHARED_LINK_BUDGET
    if line_rate >= _FAST_LINE and not radio_heard:
        return line_rate * (0.5 if is_px4 else 0.8)  # PX4 uses no more, unless MAV_n_RATE says so
    return min(SHARED_LINK_BUDGET, line_rate / 2)


def frame_bytes(message: str, signed: bool) -> int:
    return layout_of(message).size + _FRAME_OVERHEAD + _SIGNATURE * signed


def allocate_rates(
    wanted: list[WantedMessage], sizes: Mapping[str, float], budget: float
) -> dict[str, float]:
    """A rate for each message, such that all of them together fit the budget.

    What already flows earns no credit. It may be what we asked for before a restart, and then every
    restart would add another budget's worth.
    """
    rates = {each.message: 0.0 for each in wanted}
    left = budget - OWN_TRAFFIC
    for lowest_hz, ceilings in (
        (0, {each.message: each.least_hz for each in wanted}),
        (0, {each.message: each.full_hz for each in wanted if each.least_hz}),
        (_LEAST_USEFUL_EXTRA_HZ, {each.message: each.full_hz for each in wanted if not each.least_hz}),
    ):
        for step in _STEPS_HZ:
            for message, ceiling in ceilings.items():
                cost = (step - rates[message]) * sizes[message]
                if lowest_hz <= step <= ceiling and 0 < cost <= left:
                    rates[message], left = step, left - cost
    return {message: rate for message, rate in rates.items() if rate}


def step_down(rate_hz: float) -> float:
    """The next rate to try after a refusal, or 0. It skips steps, since the message may not exist at all."""
    return next((step for step in (40, 20, 10, 4, 1) if step < rate_hz), 0)
