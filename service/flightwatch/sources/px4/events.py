"""PX4's events. One carries only a hash of its name and its arguments, so the words are kept here."""

import functools

from flightwatch.sources.complaints import warning
from flightwatch.telemetry.samples import Sample

_ACTIONS = (
    "no action", "a warning", "Position mode", "Altitude mode", "Stabilized mode", "Hold", "Return", "Land",
    "Descend", "disarm", "flight termination",
)  # fmt: skip
_CAUSES = (
    "unnamed cause", "manual control lost", "ground station lost", "battery low", "battery critical",
    "battery at emergency level", "little flight time left",
)  # fmt: skip
_SENSORS = ("Accelerometer", "Gyroscope", "Magnetometer")

# `{action[4]}` is the action that byte 4 of the arguments names. A check's own arguments start at byte 5.
_TEXTS = {
    "commander_failsafe_enter": "Failsafe, {cause[5]}: switching to {action[4]}",
    "commander_failsafe_enter_hold": "Failsafe, {cause[7]}: switching to {action[4]} after a wait",
    "commander_failsafe_enter_warn": "Failsafe warning: {cause[4]}",
    "commander_failsafe_enter_generic": "Failsafe: switching to {action[4]}",
    "commander_failsafe_enter_generic_hold": "Failsafe: switching to {action[4]} after a wait",
    "commander_failsafe_enter_generic_warn": "Failsafe warning",
    "commander_failsafe_enter_autopilot_disengaged": "Failsafe, autopilot disengaged: to {action[4]}",
    "commander_failsafe_enter_low_bat": "Failsafe warning: battery low",
    "commander_failsafe_enter_crit_bat_warn": "Failsafe warning: battery critical",
    "commander_failsafe_enter_crit_low_bat_warn": "Failsafe warning: battery at emergency level",
    "commander_failsafe_enter_low_flight_time_warn": "Failsafe warning: little flight time left",
    "commander_kill_sw_engaged": "Kill switch engaged",
    "commander_gcs_lost": "Ground station lost",
    "commander_rc_lost": "Manual control lost",
    "commander_mission_comp_lost": "Mission computer lost",
    "sensor_failover": "{sensor[0]} #{byte[1]} failed",
    "sensor_failover_mag": "Magnetometer #{byte[0]} failed",
    "sensor_failover_baro": "Barometer #{byte[0]} failed",
    "vehicle_imu_accel_clipping": "Accelerometer {byte[0]} is clipping",
    "vehicle_imu_gyro_clipping": "Gyro {byte[0]} is clipping",
    "airspeed_selector_sensor_failure": "Airspeed sensor failed",
    "airspeed_selector_estimation_invalid": "Airspeed estimate is invalid",
    "vtol_att_ctrl_quadchute_tout": "Quad-chute: the transition timed out",
    "vtol_att_ctrl_quadchute_ext_cmd": "Quad-chute: commanded",
    "vtol_att_ctrl_quadchute_min_alt": "Quad-chute: too low",
    "vtol_att_ctrl_quadchute_alt_loss": "Quad-chute: loss of height",
    "vtol_att_ctrl_quadchute_trans_alt_err": "Quad-chute: loss of height in the transition",
    "vtol_att_ctrl_quadchute_max_pitch": "Quad-chute: pitch beyond its limit",
    "vtol_att_ctrl_quadchute_max_roll": "Quad-chute: roll beyond its limit",
    "check_escs_telem_missing": "ESC telemetry is missing",
    "check_escs_offline": "ESC {byte[5]} is offline",
    "check_escs_fault": "ESC {byte[5]} reports a fault",
    "check_failure_detector_roll": "Failure detector: roll beyond its limit",
    "check_failure_detector_pitch": "Failure detector: pitch beyond its limit",
    "check_failure_detector_alt": "Failure detector: altitude",
    "check_failure_detector_ext": "Failure detector: triggered from outside",
    "check_failure_detector_arm_esc": "Failure detector: an ESC did not arm",
    "check_failure_detector_imbalanced_prop": "Failure detector: imbalanced propeller",
    "check_failure_detector_motor": "Failure detector: motor failure",
    "check_battery_disconnected": "Battery {byte[5]} is disconnected",
    "check_battery_fault": "Battery {byte[5]} reports a fault",
    "check_battery_low": "Low battery",
    "check_battery_critical": "Critical battery",
    "check_battery_emergency": "Battery at emergency level",
    "check_battery_unhealthy": "Battery unhealthy",
    "check_estimator_mag_interference": "Strong magnetic interference",
    "check_estimator_mag_fault": "Compass no longer used",
    "check_estimator_gps_not_fusing": "GPS not used by the estimator",
    "check_estimator_gps_spoofed": "GPS is spoofed",
    "check_estimator_gps_spoofing_indicated": "GPS reports spoofing",
    "check_estimator_gps_jamming_critical": "GPS reports jamming",
    "check_estimator_position_failure_imminent": "Position error is approaching the failsafe limit",
}
_WARNING_LEVEL = 4
_ARGUMENT_BYTES = 8


def event_id(name: str) -> int:
    """FNV-1a, cut to 24 bits, under the autopilot's component id."""
    digest = 0x811C9DC5
    for byte in name.encode():
        digest = (digest ^ byte) * 0x1000193 & 0xFFFFFFFF
    return digest & 0xFFFFFF | 1 << 24


@functools.cache
def _texts() -> dict[int, str]:
    return {event_id(name): text for name, text in _TEXTS.items()}


def event(time: float, number: int, levels: int, *arguments: int) -> list[Sample]:
    """An event that is not listed is left out: most are standing notes on which modes cannot be used."""
    text = _texts().get(number)
    if text is None or levels & 0xF > _WARNING_LEVEL:
        return []
    raw = (*arguments, *bytes(_ARGUMENT_BYTES))[:_ARGUMENT_BYTES]
    words = {
        kind: [names[byte] if byte in range(len(names)) else f"{kind} {byte}" for byte in raw]
        for kind, names in (("action", _ACTIONS), ("cause", _CAUSES), ("sensor", _SENSORS))
    }
    return warning(time, text.format(byte=raw, **words))
