"""Opens a bundle of format 1: what it learnt from the user's flights, on top of the shipped bundle."""

from typing import Any

from flightwatch.telemetry.streams import CUSTOM_PREFIX

_RULES_OF_CHECK = {
    "accel_bias": ("accel", "accel_drift"),
    "aileron": ("roll_tracking", "roll_response"),
    "airspeed_drift": ("airspeed",),
    "airspeed_step": ("airspeed",),
    "baro_drift": ("baro_drift",),
    "baro_step": ("baro_step",),
    "compass_step": ("field_step",),
    "compass_strength": ("field_strength",),
    "elevator": ("pitch_tracking",),
    "engine_power": ("engine_current",),
    "engine_thrust": ("thrust", "engine_quiet"),
    "gps_jump": ("gps_jump",),
    "gyro_bias": ("gyro", "gyro_drift"),
    "motor": ("motor_shares", "motor_wear"),
    "rudder": ("side_force",),
    "vibration": ("vibration",),
}
"""The other checks have no rule with a threshold to go to."""
_SHIPPED_THRESHOLDS = {"engine_thrust": 1.059}
"""Format 1 shipped 1 for every other check, so only more than that was learnt from the user."""
_LEAST_CUSTOM_THRESHOLD = 2.0
_MOST_CUSTOM_RAISE = 2.0
"""Format 1's loss had no upper bound, and evidence has: a much higher threshold could never be reached."""


def from_format_1(old: dict[str, Any], shipped: dict[str, Any]) -> dict[str, Any]:
    """Both are manifests as JSON gives them, and so is the result, which goes with the shipped networks."""
    custom = [name for name in old["channels"] if name.startswith(CUSTOM_PREFIX)]
    thresholds = dict(shipped["thresholds"])
    for check, threshold in old["thresholds"].items():
        if threshold > _SHIPPED_THRESHOLDS.get(check, 1.0):
            for rule in _RULES_OF_CHECK.get(check, ()):
                thresholds[rule] = max(threshold, thresholds.get(rule, 1.0))
    window_thresholds = dict(shipped["window_thresholds"])
    for name in custom:
        raised = max(old["loss_thresholds"].get(name, 0.0) / _LEAST_CUSTOM_THRESHOLD, 1.0) ** 0.25
        window_thresholds[name] = window_thresholds["custom"] * min(raised, _MOST_CUSTOM_RAISE)
    return {
        **shipped,
        **{key: old[key] for key in ("name", "seed", "training_data", "rate_hz", "window")},
        "channels": custom,
        "scaling": {key: value for key, value in old["scaling"].items() if key.startswith(CUSTOM_PREFIX)},
        "window_thresholds": window_thresholds,
        "thresholds": thresholds,
        "airframe_profile": old.get("airframe_profile", {}),
    }
