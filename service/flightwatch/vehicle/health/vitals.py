"""The table of vitals. A vital is named `family` or `family.part`, such as `motor_effectiveness.3`."""

from dataclasses import dataclass

from flightwatch.telemetry.streams import Subsystem


@dataclass(frozen=True)
class Vital:
    label: str
    unit: str
    subsystem: Subsystem


VITALS = {
    "motor_effectiveness": Vital("Motor effectiveness", "share", "propulsion"),
    "yaw_imbalance": Vital("Yaw imbalance of the motors", "share", "propulsion"),
    "yaw_uncertainty": Vital("Yaw imbalance: its standard error, and its scatter", "share", "propulsion"),
    "yaw_per_drag": Vital("Yaw imbalance for the drag", "s2/m", "propulsion"),
    "motor_speed": Vital("Motor speed for its drive", "share", "propulsion"),
    "motor_current": Vital("Motor current for its speed", "share", "propulsion"),
    "hover_throttle": Vital("Hover throttle", "0 to 1", "propulsion"),
    "hover_power": Vital("Hover power", "W", "propulsion"),
    "cruise_throttle": Vital("Cruise throttle", "0 to 1", "propulsion"),
    "cruise_power": Vital("Cruise power", "W", "propulsion"),
    "vibration": Vital("Vibration", "m/s2", "airframe"),
    "vibration_peak": Vital("Peak vibration", "m/s2", "airframe"),
    "cruise_vibration": Vital("Vibration on the wing", "m/s2", "airframe"),
    "cruise_vibration_peak": Vital("Peak vibration on the wing", "m/s2", "airframe"),
    "accel_noise": Vital("Accelerometer noise", "m/s2", "airframe"),
    "tracking_error": Vital("Attitude tracking error", "rad", "control"),
    "battery_voltage": Vital("Battery voltage", "V", "power"),
    "battery_resistance": Vital("Battery resistance", "ohm", "power"),
    "battery_sag": Vital("Battery sag", "V", "power"),
    "compass_interference": Vital("Compass error against current", "T/A", "compass"),
    "compass_error": Vital("Compass error at the flight's current", "T", "compass"),
    "gyro_bias": Vital("Gyro bias", "rad/s", "imu"),
    "accel_bias": Vital("Accelerometer bias", "m/s2", "imu"),
}
VIBRATION = {"hover": "vibration", "wing": "cruise_vibration"}
"""The family for each regime."""


def describe(name: str) -> Vital:
    family = name.partition(".")[0]
    return VITALS.get(family) or Vital(family, "", "custom")
