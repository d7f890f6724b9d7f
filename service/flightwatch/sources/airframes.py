"""What a MAV_TYPE says about a vehicle."""

from flightwatch.telemetry.samples import Airframe

MOTOR_COUNTS = {2: 4, 13: 6, 14: 8, 15: 3, 29: 12, 35: 10}
"""Of the multirotors whose type gives it."""

_AIRFRAMES: dict[int, Airframe] = {
    0: "unknown",
    1: "plane",
    **dict.fromkeys((*MOTOR_COUNTS, 43), "multirotor"),
    **dict.fromkeys(range(19, 26), "vtol"),
}


def airframe_of(mav_type: int) -> Airframe:
    return _AIRFRAMES.get(mav_type, "other")
