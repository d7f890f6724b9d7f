"""The signature table: whose evidence each fault also sets off. An open fault explains only those."""

from dataclasses import dataclass
from enum import IntEnum

from flightwatch.telemetry.streams import SUBSYSTEMS, Subsystem


class Certainty(IntEnum):
    """How surely evidence points at its own fault. Of two that explain each other, the surer is the cause."""

    OUTCOME = 0
    """What any fault may end in. It makes an open alert worse, and is an alert of its own only when alone."""
    UNEXPLAINED = 1
    """The autoencoder's: any rule that agrees knows better."""
    VAGUE = 2
    LIKELY = 3
    SPECIFIC = 4
    CERTAIN = 5
    """No other fault brings it about."""


@dataclass(frozen=True)
class Signature:
    subsystem: Subsystem
    certainty: Certainty
    also_moves: frozenset[str]


def unusual(subsystem: Subsystem) -> str:
    """The fault of a subsystem that only the autoencoder finds."""
    return f"unusual_{subsystem}"


_C = Certainty
_SURFACES = "aileron elevator rudder swash"
_ESTIMATES = f"gyro accel compass gps_motion gps_rejected airspeed engine {_SURFACES}"
"""What goes wrong once the autopilot's attitude or velocity has."""
_TUMBLING = (
    f"{_ESTIMATES} barometer baro_drift vibration battery motor spin lift imus gps_jump gps_height satellites"
)
_BY_GPS = "gyro accel airspeed compass baro_drift barometer"
_TABLE: dict[str, tuple[Subsystem, Certainty, str]] = {
    "motor": ("propulsion", _C.LIKELY, "vibration battery"),
    "motor_esc": ("propulsion", _C.SPECIFIC, "motor vibration battery"),
    "spin": ("propulsion", _C.SPECIFIC, _TUMBLING),
    "lift": ("propulsion", _C.VAGUE, "vibration"),
    "engine": ("propulsion", _C.LIKELY, f"{_SURFACES} airspeed vibration"),
    "engine_power": ("propulsion", _C.SPECIFIC, f"{_SURFACES} airspeed vibration"),
    "aileron": ("control", _C.VAGUE, ""),
    "elevator": ("control", _C.VAGUE, "airspeed engine"),
    "rudder": ("control", _C.LIKELY, "engine airspeed"),
    "swash": ("control", _C.VAGUE, "lift"),
    "loss_of_control": ("control", _C.OUTCOME, _TUMBLING),
    "gyro": ("imu", _C.LIKELY, _ESTIMATES),
    "accel": ("imu", _C.SPECIFIC, f"{_ESTIMATES} barometer baro_drift"),
    "imus": ("imu", _C.SPECIFIC, _ESTIMATES),
    "compass": ("compass", _C.VAGUE, ""),
    "compass_strength": ("compass", _C.SPECIFIC, "gyro"),
    "barometer": ("barometer", _C.LIKELY, "gps_height"),
    "baro_drift": ("barometer", _C.VAGUE, "gps_height"),
    "gps_jump": ("gps", _C.SPECIFIC, _BY_GPS),
    "gps_motion": ("gps", _C.SPECIFIC, _BY_GPS),
    "gps_height": ("gps", _C.VAGUE, ""),
    "gps_rejected": ("gps", _C.UNEXPLAINED, ""),
    "satellites": ("gps", _C.CERTAIN, _BY_GPS),
    "airspeed": ("airspeed", _C.SPECIFIC, f"engine {_SURFACES}"),
    "battery": ("power", _C.LIKELY, "lift"),
    "vibration": ("airframe", _C.VAGUE, "accel gyro imus imu_spikes"),
    "descent": ("airframe", _C.OUTCOME, ""),
    "hard_landing": ("airframe", _C.OUTCOME, f"{_TUMBLING} imu_spikes"),
    "impact": ("airframe", _C.OUTCOME, f"{_TUMBLING} imu_spikes"),
    "imu_stuck": ("imu", _C.CERTAIN, f"{_ESTIMATES} barometer baro_drift engine_power"),
    "compass_stuck": ("compass", _C.CERTAIN, "gyro"),
    "baro_stuck": ("barometer", _C.CERTAIN, "gps_height"),
    "airspeed_stuck": ("airspeed", _C.CERTAIN, f"engine {_SURFACES}"),
    "motor_history": ("propulsion", _C.VAGUE, "vibration battery"),
    "vibration_history": ("airframe", _C.VAGUE, "accel gyro imus imu_spikes"),
    "accel_at_rest": ("imu", _C.SPECIFIC, ""),
    "gyro_at_rest": ("imu", _C.SPECIFIC, ""),
    "imus_at_rest": ("imu", _C.LIKELY, ""),
    "field_disturbed": ("compass", _C.SPECIFIC, ""),  # else half the evidence of the next would rename it
    "field_at_rest": ("compass", _C.SPECIFIC, ""),
    "pressure_at_rest": ("barometer", _C.SPECIFIC, ""),
    "imu_frozen": ("imu", _C.CERTAIN, ""),
    "compass_frozen": ("compass", _C.CERTAIN, ""),
    "barometer_frozen": ("barometer", _C.CERTAIN, ""),
    "imu_unhealthy": ("imu", _C.VAGUE, ""),
    "compass_unhealthy": ("compass", _C.VAGUE, ""),
    "barometer_unhealthy": ("barometer", _C.VAGUE, ""),
    "imu_spike": ("imu", _C.UNEXPLAINED, ""),
    "imu_spikes": ("imu", _C.VAGUE, ""),
    "compass_spike": ("compass", _C.UNEXPLAINED, ""),
    "compass_spikes": ("compass", _C.VAGUE, ""),
    **{f"{name}_silent": (name, _C.CERTAIN, "") for name in SUBSYSTEMS},
    **{unusual(name): (name, _C.UNEXPLAINED, "") for name in SUBSYSTEMS},
}
SIGNATURES = {name: Signature(row[0], row[1], frozenset(row[2].split())) for name, row in _TABLE.items()}


def explains(cause: str, effect: str) -> bool:
    """Whether the one fault would set off the evidence of the other."""
    of_cause, of_effect = SIGNATURES[cause], SIGNATURES[effect]
    if effect.removesuffix("_history") in of_cause.also_moves or of_cause.subsystem == of_effect.subsystem:
        return True
    if "custom" in (of_cause.subsystem, of_effect.subsystem):
        return False
    if effect.startswith("unusual_"):
        return any(SIGNATURES[moved].subsystem == of_effect.subsystem for moved in of_cause.also_moves)
    return of_effect.certainty == Certainty.OUTCOME
