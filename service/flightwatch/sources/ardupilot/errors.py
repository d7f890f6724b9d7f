"""The words for the numbers in a DataFlash log's ERR rows."""

from flightwatch.sources.complaints import failsafe, warning
from flightwatch.telemetry.samples import AUTOPILOT_WARNING, Sample

_SUBSYSTEMS: dict[float, str] = {
    1: "Main loop", 2: "Radio", 3: "Compass", 4: "Optical flow", 5: "Radio failsafe", 6: "Battery failsafe",
    7: "GPS failsafe", 8: "Ground station failsafe", 9: "Fence failsafe", 10: "Flight mode change", 11: "GPS",
    12: "Crash check", 13: "Flip", 14: "Autotune", 15: "Parachute", 16: "EKF check", 17: "EKF failsafe",
    18: "Barometer", 19: "CPU", 20: "ADS-B failsafe", 21: "Terrain", 22: "Navigation", 23: "Terrain failsafe",
    24: "EKF primary change", 25: "Thrust loss check", 26: "Sensor failsafe", 27: "Leak failsafe",
    28: "Pilot input failsafe", 29: "Vibration failsafe", 30: "Internal error", 31: "Dead reckoning failsafe",
}  # fmt: skip
_CODES: dict[tuple[float, float], str] = {
    (1, 1): "the IMU is late", (2, 2): "no frame from the receiver", (3, 2): "cannot be read",
    (9, 1): "too high", (9, 2): "outside the circle", (9, 3): "too high and outside the circle",
    (9, 4): "outside the polygon", (9, 8): "too low", (11, 2): "glitch", (12, 1): "crashed",
    (12, 2): "loss of control", (13, 2): "abandoned", (15, 2): "too low to deploy",
    (15, 3): "not deployed, as landed", (16, 2): "bad variance", (18, 2): "glitch", (21, 2): "no data",
    (22, 2): "cannot set the destination", (22, 3): "RTL restarted", (22, 4): "cannot start the circle",
    (22, 5): "the destination is outside the fence", (22, 6): "RTL has no rangefinder",
    (25, 1): "a motor is at its limit", (30, 1): "detected",
}  # fmt: skip
_GENERAL_CODES: dict[float, str] = {1: "failed to start", 4: "unhealthy"}
_MODE_CHANGE, _PRIMARY_CHANGE = 10, 24
_OWN_DOING = (_MODE_CHANGE, 13, 14, 22)
"""A request was refused. Nothing failed."""


def error_row(time: float, subsystem: float, code: float) -> list[Sample]:
    name = _SUBSYSTEMS.get(subsystem, f"Subsystem {subsystem:g}")
    if subsystem == _PRIMARY_CHANGE:
        return warning(time, f"{name}: to core {code:g}")
    if subsystem == _MODE_CHANGE:
        return [(time, AUTOPILOT_WARNING, (f"{name}: mode {code:g} was refused",))]
    if not code:  # the error has cleared
        return []
    general = "triggered" if name.endswith("failsafe") else _GENERAL_CODES.get(code, f"error {code:g}")
    text = f"{name}: {_CODES.get((subsystem, code), general)}"
    return [(time, AUTOPILOT_WARNING, (text,))] if subsystem in _OWN_DOING else failsafe(time, text)
