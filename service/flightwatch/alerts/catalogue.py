"""The alert table: what each symptom means, and how it is put to the pilot."""

from dataclasses import dataclass
from enum import IntEnum

from flightwatch.alerts.alert import Alert, Severity
from flightwatch.telemetry.streams import Subsystem

PILOT_TEXT_BYTES = 50
UNCLASSIFIED = "anomaly"
"""The kind of a sensor's fault until WTDAN has named it."""


class Certainty(IntEnum):
    """How surely a symptom points at its own subsystem. Of several at once, the surest names the cause."""

    OUTCOME = 0
    """What any fault may end in. It makes an open alert worse, and is an alert of its own only when alone."""
    VAGUE = 1
    LIKELY = 2
    SPECIFIC = 3
    CERTAIN = 4
    """No other fault brings it about, so it is never taken for another's consequence."""


@dataclass(frozen=True)
class Diagnosis:
    subsystem: Subsystem
    kind: str
    severity: Severity
    certainty: Certainty
    headline: str
    """Fits a STATUSTEXT. `{part}` is the motor, surface or sensor."""
    reason: str


def _sensor(subsystem: Subsystem, prefix: str) -> dict[str, Diagnosis]:
    """What can be seen in any sensor's own samples. `{part}` is the sensor."""
    return {
        f"{prefix}_stuck": Diagnosis(
            subsystem,
            "constant",
            "warning",
            _C.CERTAIN,
            "{part} is stuck",
            "its reading has stopped changing",
        ),
        f"{prefix}_silent": Diagnosis(
            subsystem, "silent", "warning", _C.CERTAIN, "{part} is silent", "other data still comes"
        ),
        f"{prefix}_spike": Diagnosis(
            subsystem, "instant", "info", _C.VAGUE, "{part} spiked", "one sample was far from its neighbours"
        ),
        f"{prefix}_spikes": Diagnosis(
            subsystem, "instant", "warning", _C.VAGUE, "{part} keeps spiking", "single samples are far off"
        ),
    }


_C = Certainty
_TABLE: list[tuple[str, Subsystem, str, Severity, Certainty, str, str]] = [
    ("motor", "propulsion", "thrust_loss", "warning", _C.LIKELY,
     "{part} is losing thrust", "it is driven harder than the others"),
    ("engine_power", "propulsion", "thrust_loss", "warning", _C.SPECIFIC,
     "engine is losing power", "it draws less current than this throttle should"),
    ("engine_thrust", "propulsion", "thrust_loss", "warning", _C.LIKELY,
     "engine is losing thrust", "the plane is slowing, and that was not asked for"),
    ("aileron", "control", "stuck_surface", "warning", _C.VAGUE,
     "roll control is failing", "an aileron may be stuck"),
    ("elevator", "control", "stuck_surface", "warning", _C.VAGUE,
     "pitch control is failing", "the elevator may be stuck"),
    ("rudder", "control", "stuck_surface", "warning", _C.LIKELY,
     "plane is yawing sideways", "the rudder may be jammed"),
    ("loss_of_control", "control", "loss_of_control", "critical", _C.OUTCOME,
     "loss of control", "the attitude is far from any that was asked for"),
    ("gyro_bias", "imu", UNCLASSIFIED, "warning", _C.SPECIFIC,
     "gyro reads wrong", "it disagrees with how the attitude changes"),
    ("accel_bias", "imu", UNCLASSIFIED, "warning", _C.SPECIFIC,
     "accelerometer reads wrong", "it disagrees with how the velocity changes"),
    ("imus_disagree", "imu", UNCLASSIFIED, "warning", _C.SPECIFIC,
     "the two {part} disagree", "one of them reads wrong"),
    ("false_climb", "imu", UNCLASSIFIED, "warning", _C.VAGUE,
     "climb rate is wrong", "the barometer and GPS both contradict the accelerometer"),
    ("compass_step", "compass", UNCLASSIFIED, "warning", _C.VAGUE,
     "compass reads wrong", "the field moved, and the vehicle did not"),
    ("compass_jump", "compass", UNCLASSIFIED, "warning", _C.VAGUE,
     "compass reads wrong", "one axis jumped"),
    ("compass_strength", "compass", UNCLASSIFIED, "warning", _C.VAGUE,
     "compass reads wrong", "the field's strength has changed"),
    ("baro_step", "barometer", UNCLASSIFIED, "warning", _C.LIKELY,
     "barometer jumped", "its height moved, and the vehicle did not"),
    ("baro_drift", "barometer", "drift", "warning", _C.VAGUE,
     "barometer is drifting", "GPS and the climb rate both contradict it"),
    ("gps_jump", "gps", "jump", "warning", _C.SPECIFIC,
     "GPS position jumped", "it moved further than its own velocity allows"),
    ("airspeed_step", "airspeed", "bias", "warning", _C.LIKELY,
     "airspeed reading jumped", "the pitot tube may be blocked or leaking"),
    ("airspeed_drift", "airspeed", "drift", "warning", _C.VAGUE,
     "airspeed reads wrong", "no wind explains it against the ground speed"),
    ("battery_sag", "power", "sag", "warning", _C.LIKELY,
     "battery voltage is collapsing", "it has fallen further than the load explains"),
    ("vibration", "airframe", "vibration", "warning", _C.VAGUE,
     "vibration has risen sharply", "a propeller or a mount may be damaged"),
    ("unusual_vibration", "airframe", "vibration", "warning", _C.VAGUE,
     "vibration is far above normal", "a propeller or a mount may be damaged"),
    ("unusual_motor", "propulsion", "thrust_loss", "warning", _C.VAGUE,
     "{part} is weak", "it is driven harder than on the flights that trained this bundle"),
    ("misfit", "airframe", "misfit", "info", _C.VAGUE,
     "bundle does not fit this vehicle", "its airframe profile is set aside, so run flightwatch train again"),
    ("hard_landing", "airframe", "hard_landing", "warning", _C.OUTCOME,
     "hard landing", "inspect the airframe before the next flight"),
    ("impact", "airframe", "impact", "critical", _C.OUTCOME,
     "impact", "the vehicle has hit something"),
    ("custom", "custom", "anomaly", "warning", _C.VAGUE,
     "unusual {part}", "it does not behave as on the flights that trained this bundle"),
]  # fmt: skip
DIAGNOSES: dict[str, Diagnosis] = {
    **{name: Diagnosis(*row) for name, *row in _TABLE},  # type: ignore[arg-type]
    **_sensor("imu", "imu"),
    **_sensor("compass", "compass"),
    **_sensor("barometer", "baro"),
    **_sensor("airspeed", "airspeed"),
    **_sensor("gps", "gps"),
    **_sensor("power", "power"),
}

CONSEQUENCES: dict[Subsystem, frozenset[Subsystem]] = {
    "propulsion": frozenset({"control", "imu", "compass", "barometer", "airspeed", "power", "airframe"}),
    "control": frozenset({"propulsion", "imu", "compass", "barometer", "airspeed", "airframe"}),
    "airframe": frozenset({"propulsion", "control", "imu", "compass", "barometer", "airspeed"}),
    "imu": frozenset({"propulsion", "control", "compass", "barometer", "airspeed", "airframe"}),
    "compass": frozenset({"imu"}),
    "barometer": frozenset({"imu"}),
    "gps": frozenset({"imu", "barometer", "airspeed"}),
    "airspeed": frozenset({"control", "imu"}),
    "power": frozenset({"propulsion"}),
}
"""While a subsystem's alert is open, symptoms of these count as its effects and raise no second alert."""


def message(diagnosis: Diagnosis, part: str) -> str:
    headline = diagnosis.headline.format(part=part)
    return f"{headline[:1].upper()}{headline[1:]}: {diagnosis.reason}"


def pilot_text(alert: Alert) -> str:
    """The message's headline, cut to what a STATUSTEXT holds."""
    headline = alert.message.partition(": ")[0]
    return headline.encode("ascii", "replace")[:PILOT_TEXT_BYTES].decode()
