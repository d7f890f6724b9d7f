"""Tell autopilots from a link's other senders."""

from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.sources.layout import Fields

# Antenna tracker, ground station, companion computer, gimbal, ADS-B, then cameras, batteries and the like.
_NOT_VEHICLES = frozenset({5, 6, 18, 26, 27, 30, 31, 32, 33, 34, 36, 37, 38, 39, 40, 41, 42, 44, 45})


def is_autopilot(heartbeat: Fields) -> bool:
    """Some radios, gimbals and ground stations claim an autopilot, so the type counts too."""
    _, mav_type, autopilot = heartbeat[:3]
    return autopilot != dialect.MAV_AUTOPILOT_INVALID and mav_type not in _NOT_VEHICLES
