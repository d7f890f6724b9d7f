"""The checks on the ground, and a trained bundle's profile."""

import math
from dataclasses import replace

import pytest

from flightwatch.config import Config
from flightwatch.health.briefing import briefing
from flightwatch.telemetry.samples import UNHEALTHY
from tests.health.flying import NO_NETWORKS, G, alarms_of, flight, new_engine, standing


def plus(*bias):
    return lambda _, values: map(sum, zip(values, bias, strict=True))


def times(factor):
    return lambda _, values: [value * factor for value in values]


def frozen(start_s):
    held = {}
    return lambda time, values: held.setdefault("values", values) if time >= start_s else values


def turned(angle, x, y, z):
    return x * math.cos(angle) + y * math.sin(angle), y * math.cos(angle) - x * math.sin(angle), z


def judge(samples, config=None):
    engine = new_engine(config=config)
    alarms = alarms_of(engine.feed(samples))
    return [alarm.subsystem for alarm in alarms], briefing(engine.failures_at_rest(), (), False)


@pytest.mark.parametrize(
    ("changes", "subsystem"),
    [
        ({"gyro": plus(0.1, 0, 0), "gyro2": plus(0.1, 0, 0)}, "imu"),
        ({"gyro": plus(0, 0, 0.1), "gyro2": plus(0, 0, 0.1)}, "imu"),
        ({"accel": times(1.2), "accel2": times(1.2)}, "imu"),
        ({"accel2": plus(1.5, 0, 0)}, "imu"),
        ({"gyro2": plus(0, 0.2, 0)}, "imu"),
        ({"mag": times(3)}, "compass"),
        ({"mag": times(0.2)}, "compass"),
        ({"baro": times(0.1)}, "barometer"),
        *(
            ({stream: frozen(start_s)}, subsystem)
            for stream, subsystem in (
                ("accel", "imu"),
                ("gyro", "imu"),
                ("mag", "compass"),
                ("baro", "barometer"),
            )
            for start_s in (0, 10)
        ),
    ],
)
def test_a_sensor_that_is_wrong_at_rest_raises_an_alarm_and_the_pilot_hears_it(changes, subsystem):
    alarms, (verdict, *reasons) = judge(standing(**changes))
    assert alarms == [subsystem]
    assert verdict == (True, "Flightwatch: inspect before you fly") and reasons


def test_a_sound_vehicle_passes_even_on_a_turntable_or_with_noiseless_sensors():
    turning = {
        "gyro": plus(0, 0, 0.3),
        "gyro2": plus(0, 0, 0.3),
        "mag": lambda t, field: turned(0.3 * t, *field),
    }
    noiseless = {name: frozen(0) for name in ("accel", "accel2", "gyro", "gyro2", "mag")}
    coarse = {"gyro": lambda *_: (0.001, 0.0, -0.001)}
    for changes in ({}, turning, noiseless, coarse):
        assert judge(standing(**changes)) == ([], [(False, "Flightwatch: pre-flight checks passed")])


def test_carrying_the_vehicle_raises_nothing_and_checks_nothing():
    def swaying(time, _):
        return 2 * math.sin(2 * time), math.cos(3 * time), -G + 2 * math.sin(11 * time)

    alarms, texts = judge(standing(accel=swaying, gyro=lambda time, _: (0.2 + math.sin(time), 0.3, 0.4)))
    assert (alarms, texts) == ([], [(False, "Flightwatch: not checked, never seen at rest")])


def test_steel_and_the_autopilots_health_bits_are_told_but_are_no_alarm():
    assert judge(standing(mag=times(1.75)))[0] == []
    complaining = [(0.0, UNHEALTHY, ("compass",)), *standing()]
    alarms, texts = judge(complaining)
    assert alarms == [] and texts[1:] == [(True, "Autopilot calls compass unhealthy")]
    assert not judge(complaining, Config(muted=frozenset({"autopilot"})))[1][0][0]


def test_an_alarm_from_the_ground_outlasts_take_off_and_a_reboot_until_the_sensor_is_seen_sound():
    for afterwards in (flight(0, seconds=15), standing(45)):
        engine = new_engine()
        (alarm,) = alarms_of(engine.feed(standing(accel=times(1.2), accel2=times(1.2))))
        engine.feed(sample for sample in afterwards if sample[0] < 14)
        assert [fault.alert.id for fault in engine.open_faults()] == [alarm.id]
    (closed,) = alarms_of(engine.feed(sample for sample in afterwards if sample[0] >= 14))
    assert closed.id == alarm.id and closed.ended_s is not None


_PROFILE = {"is_plane": 0.0, "motors": 4.0, "voltage": 16.0, "hover_throttle": 0.4}
_PROFILE |= {f"output.{n}": -0.06 if n == 3 else 0.02 for n in range(1, 5)} | {
    f"vibration.{axis}.high": 3.2 for axis in "xyz"
}


@pytest.mark.parametrize(
    ("fault", "raised_by"),
    [
        ({}, []),
        ({"shake": 20}, ["vibration_history"]),
        ({"weak": {}}, ["shares_history"]),  # now like the others, so only the profile shows it
        ({"shake": 20, "cells": 12}, []),  # another vehicle
    ],
)
def test_the_airframe_profile_of_a_trained_bundle_stands_in_for_the_history(fault, raised_by):
    bundle = replace(NO_NETWORKS, manifest=replace(NO_NETWORKS.manifest, airframe_profile=_PROFILE))
    fault = {"weak": {3: -0.38}} | fault  # this vehicle's third motor is a stronger one
    alarms = alarms_of(new_engine(bundle).feed(flight(0, seconds=25, load=(0, 0), lands=False, **fault)))
    assert [alarm.raised_by for alarm in alarms] == raised_by
