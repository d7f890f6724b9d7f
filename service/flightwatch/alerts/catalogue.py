"""The alert catalogue: how each fault is put to the pilot, and what to do about it."""

from dataclasses import dataclass

from flightwatch.alerts.alert import Severity
from flightwatch.decision.signatures import unusual
from flightwatch.telemetry.streams import Subsystem

UNCLASSIFIED = "anomaly"
"""The kind of a sensor's fault until WTDAN has named it."""
LAND_NOW, LAND_SOON, INSPECT = "land now", "land soon", "inspect before the next flight"
STAY_DOWN = "do not take off"
_DISTRUST: dict[Subsystem, str] = {
    "compass": "do not trust the heading",
    "barometer": "do not trust the height",
    "gps": "do not trust the position",
    "airspeed": "do not trust the airspeed",
}


@dataclass(frozen=True)
class Entry:
    kind: str
    action: str
    headline: str
    """`{part}` is the motor or the sensor."""
    reason: str
    severity: Severity = "warning"
    leaves_a_mark: bool = False
    """It is over in a moment, but the vehicle is suspect until a later flight shows it sound."""

    def message(self, part: str) -> str:
        headline = self.headline.format(part=part)
        return f"{headline[:1].upper()}{headline[1:]}: {self.reason}"


def _of_any_sensor(subsystem: Subsystem, prefix: str) -> dict[str, Entry]:
    action = _DISTRUST.get(subsystem, LAND_SOON)
    return {
        f"{prefix}_stuck": Entry("constant", action, "{part} is stuck", "its reading has stopped changing"),
        f"{subsystem}_silent": Entry("silent", action, "{part} is silent", "other data still comes"),
        f"{prefix}_spike": Entry(
            "instant", INSPECT, "{part} spiked", "one sample was far from its neighbours", "info"
        ),
        f"{prefix}_spikes": Entry("instant", action, "{part} keeps spiking", "single samples are far off"),
    }


_HEADING, _HEIGHT, _POSITION, _AIRSPEED = _DISTRUST.values()
_UNUSUAL: dict[Subsystem, str] = {
    "propulsion": "propulsion", "control": "attitude control", "imu": "IMU readings", "compass": "compass readings",
    "barometer": "barometer readings", "gps": "GPS readings", "airspeed": "airspeed readings",
    "power": "battery readings", "airframe": "vibration",
}  # fmt: skip
# ruff: noqa: E501 - a table reads best with one row a line
# fmt: off
CATALOGUE: dict[str, Entry] = {
    "motor": Entry("thrust_loss", LAND_NOW, "{part} is losing thrust", "it is driven harder than the others"),
    "motor_esc": Entry("thrust_loss", LAND_NOW, "{part} is losing thrust", "its ESC reports less than the others do"),
    "spin": Entry("thrust_loss", LAND_NOW, "a rotor has stopped", "the vehicle spins, and that was not asked for", "critical"),
    "lift": Entry("thrust_loss", LAND_NOW, "not enough thrust", "the vehicle sinks at full throttle"),
    "engine": Entry("thrust_loss", LAND_NOW, "engine is losing thrust", "it does less than this throttle should give"),
    "engine_power": Entry("thrust_loss", LAND_NOW, "engine is losing power", "it draws less current than this throttle should"),
    "aileron": Entry("stuck_surface", LAND_NOW, "roll control is failing", "an aileron may be stuck"),
    "elevator": Entry("stuck_surface", LAND_NOW, "pitch control is failing", "the elevator may be stuck"),
    "rudder": Entry("stuck_surface", LAND_SOON, "plane is yawing sideways", "the rudder may be jammed"),
    "swash": Entry("stuck_surface", LAND_NOW, "cyclic control is failing", "a swashplate servo may be stuck"),
    "loss_of_control": Entry("loss_of_control", LAND_NOW, "loss of control", "the attitude is far from any that was asked for", "critical"),
    "gyro": Entry(UNCLASSIFIED, LAND_SOON, "gyro reads wrong", "it disagrees with how the attitude changes"),
    "accel": Entry(UNCLASSIFIED, LAND_SOON, "accelerometer reads wrong", "it disagrees with how the velocity changes"),
    "imus": Entry(UNCLASSIFIED, LAND_SOON, "the two IMUs disagree", "one of them reads wrong"),
    "compass": Entry(UNCLASSIFIED, _HEADING, "compass reads wrong", "the field moved, and the vehicle did not"),
    "compass_strength": Entry(UNCLASSIFIED, _HEADING, "compass reads wrong", "the field has the wrong strength"),
    "barometer": Entry(UNCLASSIFIED, _HEIGHT, "barometer jumped", "its height moved, and the vehicle did not"),
    "baro_drift": Entry("drift", _HEIGHT, "barometer is drifting", "GPS and the climb rate both contradict it"),
    "gps_jump": Entry("jump", _POSITION, "GPS position jumped", "it moved further than its own velocity allows"),
    "gps_motion": Entry("jump", _POSITION, "GPS velocity jumped", "the accelerometer felt no such change"),
    "gps_height": Entry("jump", _POSITION, "GPS height jumped", "the barometer and the climb rate both contradict it"),
    "gps_rejected": Entry("jump", _POSITION, "GPS position is off", "the autopilot's estimator keeps rejecting it"),
    "satellites": Entry("signal_loss", _POSITION, "GPS is losing satellites", "it may be jammed or shadowed"),
    "airspeed": Entry(UNCLASSIFIED, _AIRSPEED, "airspeed reads wrong", "no wind explains it, so the pitot may be blocked"),
    "battery": Entry("sag", LAND_NOW, "{part} is running out", "its voltage falls faster than the load explains"),
    "vibration": Entry("vibration", LAND_SOON, "vibration has risen", "a propeller or a mount may be damaged"),
    "descent": Entry("hard_landing", "slow the descent", "hard landing ahead", "it sinks too fast this near the ground"),
    "hard_landing": Entry("hard_landing", INSPECT, "hard landing", "it met the ground too fast", leaves_a_mark=True),
    "impact": Entry("impact", INSPECT, "impact", "the vehicle has hit something", "critical", leaves_a_mark=True),
    "motor_history": Entry("thrust_loss", LAND_SOON, "{part} is weak", "the motors share the load otherwise than on earlier flights"),
    "vibration_history": Entry("vibration", LAND_SOON, "vibration is high", "it is far above earlier flights, so a propeller may be damaged"),
    "accel_at_rest": Entry("bias", STAY_DOWN, "accelerometer reads wrong", "gravity has the wrong size"),
    "gyro_at_rest": Entry("bias", STAY_DOWN, "gyro reads wrong", "it turns while the vehicle stands still"),
    "imus_at_rest": Entry("bias", STAY_DOWN, "the two IMUs disagree", "one of them reads wrong at rest"),
    "field_disturbed": Entry("bias", "move away from steel", "magnetic field is disturbed", "it is outside the Earth's range here", "info"),
    "field_at_rest": Entry("bias", STAY_DOWN, "compass reads wrong", "the field is far from any on Earth; if it stands on steel, move it"),
    "pressure_at_rest": Entry("bias", STAY_DOWN, "barometer reads wrong", "no air on the ground has this pressure"),
    **{f"{name}_frozen": Entry("constant", STAY_DOWN, "{part} is stuck", "its reading has stopped changing")
       for name in ("imu", "compass", "barometer")},
    **{f"{name}_unhealthy": Entry("unhealthy", INSPECT, "{part} is unhealthy", "the autopilot says so", "info")
       for name in ("imu", "compass", "barometer")},
    **_of_any_sensor("imu", "imu"),
    **_of_any_sensor("compass", "compass"),
    **_of_any_sensor("barometer", "baro"),
    **_of_any_sensor("airspeed", "airspeed"),
    **_of_any_sensor("gps", "gps"),
    **_of_any_sensor("power", "power"),
    **{unusual(name): Entry(UNCLASSIFIED, _DISTRUST.get(name, LAND_SOON), f"unusual {words}", "healthy vehicles do not behave so")
       for name, words in _UNUSUAL.items()},
    unusual("custom"): Entry(UNCLASSIFIED, INSPECT, "unusual {part}", "it does not behave as on the flights that trained this bundle"),
}
# fmt: on
