"""What to log, in each format's own terms, to get a stream that is absent or too slow."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from flightwatch.sources.px4.outputs import SECOND_BANK_FIX
from flightwatch.telemetry.streams import BATTERIES, STREAMS


class Sources(NamedTuple):
    mavlink: str
    ulog: str
    dataflash: str
    mavros: str


_IMU = Sources("RAW_IMU or HIGHRES_IMU at 50 Hz", "sensor_combined", "IMU", "imu/data_raw")
_IMU2 = Sources("SCALED_IMU2 at 10 Hz", "vehicle_imu", "IMU", "")
_GPS = Sources("GPS_RAW_INT at 5 Hz", "vehicle_gps_position", "GPS", "global_position/raw/fix")
_ATTITUDE = Sources("ATTITUDE at 25 Hz", "vehicle_attitude", "ATT", "imu/data")
_MOTION = Sources("GLOBAL_POSITION_INT at 10 Hz", "vehicle_local_position", "XKF1", "local_position/pose")
_TARGET = Sources(
    "ATTITUDE_TARGET or NAV_CONTROLLER_OUTPUT at 25 Hz", "vehicle_attitude_setpoint", "ATT",
    "setpoint_raw/target_attitude or nav_controller_output/output",
)  # fmt: skip
_ERRORS = Sources("NAV_CONTROLLER_OUTPUT at 10 Hz", "tecs_status", "NTUN", "nav_controller_output/output")
_BATTERY = Sources("BATTERY_STATUS or SYS_STATUS at 2 Hz", "battery_status", "BAT", "battery")
_ESC = Sources("ESC_TELEMETRY_1_TO_4 or ESC_STATUS at 10 Hz", "esc_status", "ESC", "esc_telemetry/telemetry")

SOURCES: dict[str, Sources] = {
    "accel": _IMU,
    "gyro": _IMU,
    "accel2": _IMU2,
    "gyro2": _IMU2,
    "mag": _IMU._replace(ulog="vehicle_magnetometer", dataflash="MAG", mavros="imu/mag"),
    "baro": Sources("SCALED_PRESSURE at 10 Hz", "vehicle_air_data", "BARO", "imu/static_pressure"),
    "airspeed": Sources("VFR_HUD at 10 Hz", "airspeed_validated", "CTUN", "vfr_hud"),
    "pitot": Sources("SCALED_PRESSURE at 10 Hz", "differential_pressure", "ARSP", "imu/diff_pressure"),
    "gps": _GPS,
    "gps_velocity": _GPS._replace(mavros="global_position/raw/gps_vel"),
    "gps_quality": _GPS._replace(mavros="gpsstatus/gps1/raw"),
    "vibration": Sources("VIBRATION at 5 Hz", "vehicle_imu_status", "VIBE", "vibration/raw/vibration"),
    **{f"{quantity}{pack}": _BATTERY for quantity in ("voltage", "current") for pack in BATTERIES},
    "innovation": Sources("EKF_STATUS_REPORT or ESTIMATOR_STATUS at 2 Hz", "estimator_status", "XKF4", ""),
    "esc_speed": _ESC,
    "esc_current": _ESC,
    "esc_temperature": _ESC,
    "attitude": _ATTITUDE,
    "rate": _ATTITUDE._replace(ulog="vehicle_angular_velocity", dataflash="RATE"),
    "velocity": _MOTION._replace(mavros="local_position/velocity_local"),
    "position": _MOTION,
    "height": _MOTION._replace(dataflash="POS"),
    "attitude_target": _TARGET,
    "yaw_target": _TARGET,
    "rate_target": Sources(
        "ATTITUDE_TARGET at 25 Hz", "vehicle_rates_setpoint", "RATE", "setpoint_raw/target_attitude"
    ),
    "airspeed_error": _ERRORS,
    "height_error": _ERRORS,
    "throttle": Sources("VFR_HUD at 10 Hz", "vehicle_rates_setpoint", "CTUN", "vfr_hud"),
    "output": Sources(
        "SERVO_OUTPUT_RAW at 25 Hz",
        "actuator_motors or actuator_outputs",
        "RCOU",
        "rc/out",
    ),
    "armed": Sources("HEARTBEAT", "vehicle_status", "ARM", "state"),
    "airborne": Sources("EXTENDED_SYS_STATE at 2 Hz", "vehicle_land_detected", "EV", "extended_state"),
}

_NEEDS_HARDWARE = {
    "pitot": "an airspeed sensor",
    "gps": "a GPS with a 3D fix",
    "mag": "a compass",
    "voltage": "a battery monitor",
}


def what_to_log(lacking: Iterable[str], varies: Mapping[str, bool], format_name: str) -> list[str]:
    """Sentences for the user, or none if nothing is lacking. `varies` has each stream that was recorded."""
    lacking = [stream for stream in dict.fromkeys(lacking) if stream in SOURCES]
    # A sensor that is recorded and never changes is not fitted.
    streams = [stream for stream in lacking if varies.get(stream, True) or stream not in _NEEDS_HARDWARE]
    hardware = [thing for s, thing in _NEEDS_HARDWARE.items() if s in lacking and not varies.get(s)]
    checks = [f"Check that the vehicle has {' and '.join(hardware)}."] * bool(hardware)
    if (
        varies.get("output") is False
        and "output" in lacking
        and not format_name.startswith(("Data", "CSV", "ULog"))
    ):
        streams.remove("output")
        checks.insert(0, f"The outputs that are sent never move. {SECOND_BANK_FIX}.")
    return _what_to_record(streams, format_name) + checks if streams else checks


def _what_to_record(streams: list[str], format_name: str) -> list[str]:
    def names(kind: str) -> str:
        return "; ".join(dict.fromkeys(filter(None, (getattr(SOURCES[stream], kind) for stream in streams))))

    if format_name == "tlog":
        advice = [f"Stream these, as `flightwatch run` does, or use the onboard log: {names('mavlink')}."]
    elif format_name == "ULog":
        advice = [
            f"Log these topics, or log them faster (SDLOG_PROFILE, logger_topics.txt): {names('ulog')}."
        ]
    elif format_name.startswith("DataFlash"):
        advice = [f"Log these messages, or log them faster (LOG_BITMASK): {names('dataflash')}."]
    elif format_name == "CSV":
        columns = (channel for stream in streams for channel in STREAMS[stream].channels[:4])
        advice = [f"Add these columns, or more rows a second: {', '.join(columns)}."]
    else:
        advice = [
            f"With mavros, record mavlink/from, and have the autopilot stream: {names('mavlink')}.",
            f"Or record these of its topics: {names('mavros')}.",
            f"With px4_msgs, add these to dds_topics.yaml and record them: {names('ulog')}.",
        ]
    return advice
