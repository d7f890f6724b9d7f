"""Which topics of ArduPilot's own DDS client give which samples."""

import math
from collections.abc import Iterable

from flightwatch.sources.ardupilot.setup import ArduPilotSetup, mode_name
from flightwatch.sources.batteries import pack_samples
from flightwatch.sources.ros import rep103
from flightwatch.sources.ros.rep103 import quaternion, vector
from flightwatch.sources.rules import Rule, scaled
from flightwatch.telemetry.samples import MODE, Airframe, Sample

_VEHICLES: dict[int, tuple[str, Airframe]] = {
    2: ("Copter", "multirotor"),
    3: ("Plane", "plane"),
    13: ("Copter", "helicopter"),
}


class ApDdsTopics:
    """One vehicle's rules. Its attitude is always in the IMU's frame."""

    def __init__(self) -> None:
        self._setup = ArduPilotSetup()

    def rules(self) -> list[Rule]:
        return [*_sensor_rules(), Rule("status", "status", "vehicle_type mode armed flying", self._status)]

    def mend(self, samples: list[Sample]) -> list[Sample]:
        return samples

    def _status(self, time: float, kind: int, mode: int, armed: bool, flying: bool) -> Iterable[Sample]:
        self._setup.family, airframe = _VEHICLES.get(kind, ("", "other"))
        name = mode_name(self._setup.family, mode)
        return (
            *self._setup.state(time, airframe),
            *self._setup.mode(time, name),
            (time, MODE, (name,)),
            (time, "armed", (float(armed),)),
            (time, "airborne", (float(flying),)),
        )


def _sensor_rules() -> list[Rule]:
    return [
        # Unlike every other topic here, the IMU is forward-right-down.
        Rule("accel", "imu/experimental/data", vector("linear_acceleration"), scaled("accel")),
        Rule("gyro", "imu/experimental/data", vector("angular_velocity"), scaled("gyro")),
        Rule("attitude", "pose/filtered", quaternion("pose.orientation"), rep103.attitude),
        Rule("place", "pose/filtered", vector("pose.position"), rep103.place),
        Rule("velocity", "twist/filtered", vector("twist.linear"), rep103.velocity),
        Rule("rate", "twist/filtered", vector("twist.angular"), scaled("rate", 1, -1, -1)),
        *(Rule("gps", topic, rep103.FIX, rep103.fix) for topic in ("navsat", "navsat/navsat0")),
        *(
            Rule("battery", topic, "voltage current header.frame_id", _battery)
            for topic in ("battery", "battery/battery0")
        ),
        Rule("airspeed", "airspeed", vector("true_airspeed"), _airspeed),
        Rule("airspeed", "airspeed", vector("vector"), _airspeed),
    ]


def _battery(time: float, volts: float, amperes: float, instance: str) -> Iterable[Sample]:
    """Every battery shares the topic, with its number as the frame."""
    return pack_samples(time, int(instance) if instance.isdigit() else 0, *rep103.battery(volts, amperes))


def _airspeed(time: float, *velocity: float) -> Iterable[Sample]:
    return ((time, "airspeed", (math.hypot(*velocity),)),)
