"""Which topics of ArduPilot's own DDS client give which samples."""

import math
from collections.abc import Iterable

from flightwatch.sources.ardupilot import mode_name
from flightwatch.sources.ros import rep103
from flightwatch.sources.ros.rep103 import quaternion, vector
from flightwatch.sources.rules import Rule, scaled
from flightwatch.telemetry.samples import AIRFRAME, MODE, Sample

_VEHICLES = {2: ("Copter", "multirotor"), 3: ("Plane", "plane"), 13: ("Copter", "other")}


def ap_dds_rules() -> list[Rule]:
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
        Rule("status", "status", "vehicle_type mode armed flying", _status),
    ]


def _battery(time: float, volts: float, amperes: float, instance: str) -> Iterable[Sample]:
    """Every battery shares the topic, with its number as the frame."""
    return () if instance.isdigit() and instance != "0" else rep103.battery(time, volts, amperes)


def _airspeed(time: float, *velocity: float) -> Iterable[Sample]:
    return ((time, "airspeed", (math.hypot(*velocity),)),)


def _status(time: float, vehicle_type: int, mode: int, armed: bool, flying: bool) -> Iterable[Sample]:
    family, airframe = _VEHICLES.get(vehicle_type, ("", "other"))
    return (
        (time, AIRFRAME, (airframe,)),
        (time, MODE, (mode_name(family, mode),)),
        (time, "armed", (float(armed),)),
        (time, "airborne", (float(flying),)),
    )
