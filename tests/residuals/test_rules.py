"""For every rule: a fault at which it fires, and the nearest harmless thing, at which nothing may."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pytest

from flightwatch.alerts.catalogue import CATALOGUE, INSPECT, LAND_NOW, LAND_SOON
from flightwatch.decision.rules import RULES
from flightwatch.telemetry.samples import MODE
from tests.detection.flights import (
    METRES_A_DEGREE,
    ONSET_S,
    VEHICLES,
    beside,
    fly,
    frozen,
    gap,
    growing,
    lost,
    plus,
    pulse,
    reads,
    replayed,
    rise,
    slowed,
    spoilt,
    times,
    told,
    without,
)

COPTER, PLANE, HELICOPTER = ("copter",), ("plane",), ("helicopter",)
BOTH = COPTER + PLANE
WINGS = ("plane", "vtol")
HEADING, HEIGHT, POSITION, AIRSPEED = (
    f"do not trust the {what}" for what in ("heading", "height", "position", "airspeed")
)
MARGIN = 0.5
"""On the delays, so that a tolerance may be tuned."""
UT, METRE_PA, METRE_DEGREES = 1e-6, -12.0, 1 / METRES_A_DEGREE


def flight(*edits, **path):
    return lambda vehicle: fly(vehicle, *edits, **path)


@dataclass
class Case:
    rule: str
    vehicles: tuple
    fault: object
    harmless: object
    subsystem: str
    channel: str
    """The first of the alert's, or a stream where any of its channels will do."""
    action: str
    within_s: float
    size: float | None = None


ESCS = (
    beside("output", "esc_speed", lambda drives, _: tuple(1200 * drive for drive in drives)),
    beside("output", "esc_current", lambda drives, _: tuple(40 * abs(drive) ** 2.5 for drive in drives)),
)
ONE_IMU = without("gyro2", "accel2")
NO_RATE = without("gyro2", "accel2", "rate")
DROPOUT = flight(gap(ONSET_S, ONSET_S + 6))
FALL = pulse(-3.5, 3)


def spikes(stream, size, count):
    starts = [ONSET_S + number for number in range(count)]
    return [spoilt(stream, plus(0, size), start, start + 0.01) for start in starts]


def rocking(time):
    return 0.45 * np.sin(1.5 * time) * rise(1, 10)(time)


def pack(number):
    return beside("voltage", f"voltage{number}"), beside("current", f"current{number}")


def in_steps(size):
    return lambda values, _: tuple(size * round(value / size) for value in values)


def blow(size, spin):
    return [
        spoilt(stream, plus(0, 0, each), ONSET_S, ONSET_S + 0.1)
        for stream, each in (("accel", -size), ("gyro", spin))
    ]


# ruff: noqa: E501 - a table reads best with long rows
# fmt: off
CASES = [
    # Harmless: a load that shifts, a steady yaw, and a load that is dropped.
    Case("motor_shares", COPTER, flight(spoilt("output", plus(0, 0, 0.1))), flight(spoilt("output", plus(0.06, -0.06, 0.06, -0.06))),
         "propulsion", "output.3", LAND_NOW, 1, 0.19),
    Case("motor_shares", ("hovering vtol",), flight(spoilt("output", plus(0, 0, 0, 0, 0, 0.1))), flight(spoilt("output", plus(0.3))),
         "propulsion", "output.6", LAND_NOW, 1, 0.19),
    Case("motor_wear", COPTER, flight(spoilt("output", growing(plus(0, 0.035), 5))), flight(spoilt("output", growing(plus(0.035, -0.035), 5))),
         "propulsion", "output.2", LAND_NOW, 10),
    Case("motor_balance", COPTER, flight(spoilt("output", plus(0, 0, 0, 0.13))), flight(spoilt("output", plus(0.1, -0.1))),
         "propulsion", "output.4", LAND_NOW, 10),
    Case("motor_at_limit", COPTER, flight(spoilt("output", reads(1.0, 0.1, 0.6, 0.6))), flight(spoilt("output", reads(0.95, 0.94, 0.9, 0.9))),
         "propulsion", "output.1", LAND_NOW, 1),
    # Harmless: the ESCs follow a change of drive.
    Case("esc_speed", COPTER, flight(*ESCS, spoilt("esc_speed", times(1, 0.75))), flight(spoilt("output", plus(0.08, -0.08)), *ESCS),
         "propulsion", "output.2", LAND_NOW, 1.5, 0.25),
    Case("esc_current", COPTER, flight(*ESCS, spoilt("esc_current", times(1, 1, 0.5))), flight(*ESCS, spoilt("esc_current", times(1, 1, 0.75), 0)),
         "propulsion", "output.3", LAND_NOW, 2.5, 0.5),
    Case("spin", COPTER + HELICOPTER, flight(yaw_rate=rise(7), is_asked=False), flight(yaw_rate=pulse(4, 3)),
         "propulsion", "gyro.z", LAND_NOW, 1.5, 7),
    # Harmless: the same sink, and full throttle only to stop it.
    Case("lift", COPTER + HELICOPTER, flight(climb=FALL, throttle=pulse(0.7, 3)), flight(climb=FALL, throttle=pulse(0.7, 1, ONSET_S + 3, 0.3)),
         "propulsion", "throttle", LAND_NOW, 2.5),
    # The plane glides, with the throttle open or closed.
    Case("thrust", WINGS, flight(without("current"), climb=rise(-3), throttle=rise(0.4)), flight(without("current"), climb=rise(-3)),
         "propulsion", "accel.x", LAND_NOW, 2),
    Case("engine_current", WINGS, flight(spoilt("current", times(0.3))), flight(climb=pulse(-2.5, 5)),
         "propulsion", "current", LAND_NOW, 2.5, 0.7),
    Case("engine_quiet", PLANE, flight(spoilt("vibration", times(0.1, 0.05, 0.05))), flight(climb=pulse(-4.5, 4)),
         "propulsion", "vibration.x", LAND_NOW, 1.5, 0.9),
    Case("vibration", BOTH + HELICOPTER, flight(spoilt("vibration", times(3, 7, 3))), flight(spoilt("vibration", times(3, 3, 3), 0)),
         "airframe", "vibration.y", LAND_SOON, 4, 3.5),

    Case("upset", COPTER + HELICOPTER, flight(roll=rise(1.2, over_s=0.6), is_asked=False), flight(roll=pulse(0.8, 2, over_s=0.6)),
         "control", "attitude.roll", LAND_NOW, 1, 1.2),
    Case("upset", PLANE, flight(without("accel"), pitch=rise(-1.4, over_s=0.6), is_asked=False), flight(told(MODE, "ACRO"), without("accel"), pitch=pulse(-1.4, 2), is_asked=False),
         "control", "attitude.pitch", LAND_NOW, 1),
    Case("roll_tracking", WINGS, flight(roll=rise(-0.6), is_asked=False), flight(roll=pulse(-0.7, 4)),
         "control", "attitude.roll", LAND_NOW, 2.5),
    Case("pitch_tracking", WINGS, flight(spoilt("attitude_target", plus(0, -0.3))), flight(spoilt("attitude_target", plus(0, -0.08), 0)),
         "control", "attitude.pitch", LAND_NOW, 3.5, 0.3),
    # The target swings to and fro throughout. The wing stops following it, or goes on.
    Case("roll_response", PLANE, flight(spoilt("attitude_target", lambda v, t: (v[0] + 1.6 * rocking(ONSET_S + t + 0.6), v[1])),
                                        roll=lambda t: rocking(t) * (1 - rise(1, ONSET_S - 1)(t)), seconds=55),
         flight(roll=rocking, seconds=55), "control", "attitude.roll", LAND_NOW, 20),
    Case("swash_roll", HELICOPTER, flight(roll=rise(0.3), is_asked=False), flight(roll=rise(0.3)),
         "control", "attitude.roll", LAND_NOW, 2.5, 0.28),
    Case("swash_pitch", HELICOPTER, flight(pitch=rise(-0.3), is_asked=False), flight(pitch=rise(-0.3)),
         "control", "attitude.pitch", LAND_NOW, 2.5, 0.28),
    # Harmless: the pilot has the rudder.
    Case("side_force", WINGS, flight(spoilt("accel", plus(0, 2.5)), without("velocity", "accel2")),
         flight(told(MODE, "FBWA"), spoilt("accel", plus(0, 2.5)), without("velocity", "accel2")), "control", "accel.y", LAND_SOON, 2, 2.5),

    # Harmless: a real turn, and a small bias that was always there.
    Case("gyro", BOTH, flight(NO_RATE, spoilt("gyro", plus(0.2))), flight(NO_RATE, roll=pulse(0.5, 2)),
         "imu", "gyro.x", LAND_SOON, 1.5, 0.2),
    Case("gyro_drift", BOTH, flight(NO_RATE, spoilt("gyro", growing(plus(0, 0.06), 10)), seconds=55), flight(NO_RATE, spoilt("gyro", plus(0, 0.015), 0)),
         "imu", "gyro.y", LAND_SOON, 16),
    Case("gyro_correction", BOTH, flight(ONE_IMU, spoilt("gyro", plus(0, 0, 0.045))), flight(ONE_IMU, spoilt("gyro", plus(0, 0, 0.03), 0)),
         "imu", "gyro.z", LAND_SOON, 4, 0.04),
    # The attitude comes too seldom to judge the gyro by, which leaves the field.
    Case("gyro_field", BOTH, flight(NO_RATE, slowed("attitude", 1), spoilt("gyro", plus(0, 0.35))), flight(NO_RATE, slowed("attitude", 1), roll=pulse(0.6, 2)),
         "imu", "gyro.y", LAND_SOON, 5),
    Case("gyro_pair", BOTH, flight(spoilt("gyro2", plus(0, 0.2))), flight(spoilt("gyro2", times(1.03, 1.03, 1.03), 0), roll=pulse(0.5, 2)),
         "imu", "gyro.y", LAND_SOON, 1.5, 0.2),
    Case("gyro_pair_drift", BOTH, flight(spoilt("gyro2", growing(plus(0.055), 8)), seconds=55), flight(spoilt("gyro2", plus(0.02), 0)),
         "imu", "gyro.x", LAND_SOON, 16),
    Case("accel", BOTH, flight(ONE_IMU, spoilt("accel", plus(0, 0, 3))), flight(ONE_IMU, climb=pulse(3, 2)),
         "imu", "accel.z", LAND_SOON, 1.5, 3),
    Case("accel_drift", BOTH, flight(ONE_IMU, spoilt("accel", growing(plus(0, 0, 1.3), 10)), seconds=55), flight(ONE_IMU, spoilt("accel", plus(0, 0, 0.5), 0)),
         "imu", "accel.z", LAND_SOON, 20),
    Case("accel_pair", BOTH, flight(spoilt("accel2", plus(3))), flight(spoilt("accel2", plus(0.7), 0)),
         "imu", "accel.x", LAND_SOON, 1.5, 3),

    # Harmless: a poor calibration, and a disturbance that passes.
    Case("field_step", BOTH, flight(spoilt("mag", plus(0, 25 * UT))), flight(spoilt("mag", plus(0, 6 * UT), 0), yaw_rate=pulse(0.5, 1), is_asked=True),
         "compass", "mag.y", HEADING, 3),
    Case("field_strength", BOTH, flight(spoilt("mag", growing(plus(0, 0, 20 * UT), 8))), flight(spoilt("mag", plus(0, 0, 12 * UT), ONSET_S, ONSET_S + 0.5)),
         "compass", "mag.z", HEADING, 10),
    Case("field_beyond_earth", BOTH, flight(spoilt("mag", times(2.5, 2.5, 2.5), 0)), flight(spoilt("mag", times(1.35, 1.35, 1.35), 0)),
         "compass", "mag.z", HEADING, -ONSET_S, 58 * UT),

    # Harmless: airflow for 3 s, a real climb, and the weather.
    Case("baro_step", BOTH, flight(slowed("baro", 2), spoilt("baro", plus(15 * METRE_PA))), flight(spoilt("baro", growing(plus(2.5 * METRE_PA), 0.5), ONSET_S, ONSET_S + 3)),
         "barometer", "baro", HEIGHT, 3, 15),
    Case("baro_jump", BOTH, flight(spoilt("baro", plus(-8 * METRE_PA))), flight(climb=pulse(5, 2)),
         "barometer", "baro", HEIGHT, 1.5, 8),
    Case("baro_drift", BOTH, flight(spoilt("baro", growing(plus(20 * METRE_PA), 25)), seconds=55), flight(spoilt("baro", growing(plus(2 * METRE_PA), 25)), seconds=55),
         "barometer", "baro", HEIGHT, 22),
    Case("gps_height", BOTH, flight(spoilt("gps", plus(0, 0, 50))), flight(spoilt("gps", growing(plus(0, 0, 8), 4))),
         "gps", "gps.altitude", POSITION, 3),
    # Harmless: a fix that wanders, and a real dash.
    Case("gps_jump", BOTH, flight(spoilt("gps", plus(20 * METRE_DEGREES))), flight(spoilt("gps", plus(1.5 * METRE_DEGREES))),
         "gps", "gps.latitude", POSITION, 1, 20),
    Case("gps_walk", BOTH, flight(spoilt("gps", growing(plus(40 * METRE_DEGREES), 25)), seconds=55), flight(spoilt("gps", growing(plus(5 * METRE_DEGREES), 25)), seconds=55),
         "gps", "gps.latitude", POSITION, 18),
    Case("gps_velocity", BOTH, flight(without("gps"), spoilt("gps_velocity", plus(0, 30))), flight(without("gps"), speed=pulse(6, 3, over_s=3)),
         "gps", "gps_velocity.east", POSITION, 2),
    Case("satellites", BOTH, flight(spoilt("gps_quality", reads(3.0, 5.0, 2.5))), flight(spoilt("gps_quality", reads(3.0, 11.0, 1.1))),
         "gps", "gps_quality.satellites", POSITION, 2, 0.64),
    Case("position_innovation", BOTH, flight(spoilt("innovation", plus(0, 5))), flight(spoilt("innovation", plus(0, 5), ONSET_S, ONSET_S + 0.5)),
         "gps", "gps.latitude", POSITION, 3),
    # Harmless: a wind that rises, and a gust.
    Case("airspeed", WINGS, flight(*(spoilt(name, growing(times(factor), 8)) for name, factor in (("pitot", 0.04), ("airspeed", 0.2))), seconds=55), flight(wind=rise(2, over_s=8)),
         "airspeed", "pitot", AIRSPEED, 11),
    Case("pitot_jump", WINGS, flight(spoilt("pitot", times(0.36)), spoilt("airspeed", times(0.6))), flight(wind=pulse(1.5, 2)),
         "airspeed", "pitot", AIRSPEED, 1.5, 0.4),
    # Harmless: the sag under a burst of load.
    *(Case(f"battery{number}", BOTH if not number else COPTER, flight(*extra, spoilt(f"voltage{number}", growing(times(0.8), 12))), flight(*extra, climb=pulse(4, 3, over_s=2)),
           "power", f"voltage{number}", LAND_NOW, 7) for number in ("", "2", "3", "4") for extra in [pack(number) if number else ()]),

    # Harmless: as fast a descent that ends in a flare, and a blow that does not spin the vehicle.
    Case("descent", COPTER, flight(without("accel"), landing=(ONSET_S - 5, 4, 4, 0)), flight(without("accel"), landing=(ONSET_S - 8, 3, 0.5, 0)),
         "airframe", "velocity.down", "slow the descent", 1, 4),
    Case("touchdown", COPTER, flight(without("position"), wind=pulse(5, 10, 14), landing=(ONSET_S - 5, 4, 4, 0)), flight(landing=(ONSET_S - 8, 3, 0.7, 0)),
         "airframe", "accel.z", INSPECT, 2, 4),
    Case("touchdown", PLANE, flight(landing=(ONSET_S - 10, 3.7, 3.7, 0)), flight(landing=(ONSET_S - 12, 3.5, 1.2, 0)),
         "airframe", "accel.z", INSPECT, 3, 3.7),
    Case("impact", BOTH, flight(*blow(100, 5)), flight(climb=pulse(5, 1, over_s=0.6)),
         "airframe", "accel.z", INSPECT, 0.5, 100),

    # Harmless: a sensor that counts in coarse steps, or that repeats itself for a moment.
    *(Case(f"{name}_repeats", vehicles, flight(frozen(stream)), flight(spoilt(stream, in_steps(step), 0)), subsystem, channel, action, 2)
      for name, stream, vehicles, step, subsystem, channel, action in (
          ("accel", "accel", BOTH, 0.1, "imu", "accel", LAND_SOON), ("gyro", "gyro", BOTH, 0.01, "imu", "gyro", LAND_SOON),
          ("compass", "mag", BOTH, 0.6 * UT, "compass", "mag", HEADING), ("baro", "baro", BOTH, 10, "barometer", "baro", HEIGHT),
          ("pitot", "pitot", WINGS, 5, "airspeed", "pitot", AIRSPEED))),
    Case("accel_repeats", COPTER, flight(frozen("accel", axes=(1,))), flight(frozen("accel", ONSET_S, ONSET_S + 0.15)), "imu", "accel.y", LAND_SOON, 2),
    # Harmless: one spike is only a note, and a small one is nothing.
    *(case for name, stream, size, subsystem, action in (
          ("accel", "accel", 12, "imu", LAND_SOON), ("gyro", "gyro", 0.5, "imu", LAND_SOON), ("compass", "mag", 20 * UT, "compass", HEADING))
      for case in (
          Case(f"{name}_spikes", BOTH, flight(*spikes(stream, size, 5)), flight(*spikes(stream, size, 2)), subsystem, f"{stream}.y", action, 4.5),
          Case(f"{name}_spikes_once", BOTH, flight(*spikes(stream, size, 1)), flight(*spikes(stream, size / 20, 1)), subsystem, f"{stream}.y", INSPECT, 0.5))),
    # Harmless: the link drops everything for as long.
    *(Case(f"{name}_silence", vehicles, flight(spoilt(stream, lost)), DROPOUT, subsystem, channel, action, 4)
      for name, stream, vehicles, subsystem, channel, action in (
          ("imu", "gyro", BOTH, "imu", "gyro.x", LAND_SOON), ("compass", "mag", BOTH, "compass", "mag.x", HEADING),
          ("baro", "baro", BOTH, "barometer", "baro", HEIGHT), ("gps", "gps_quality", BOTH, "gps", "gps_quality.fix", POSITION),
          ("pitot", "pitot", PLANE, "airspeed", "pitot", AIRSPEED), ("battery", "voltage", BOTH, "power", "voltage", LAND_SOON))),
]
# fmt: on
BY_NAME = {rule.name: rule for rule in RULES}
each_case = partial(
    pytest.mark.parametrize,
    ("case", "vehicle"),
    [pytest.param(case, vehicle, id=f"{case.rule}-{vehicle}") for case in CASES for vehicle in case.vehicles],
)


@cache
def outcome(made, vehicle):
    return replayed(made(vehicle))


def told_of(result, case):
    """The alarms, and the notes too where the rule gives only a note."""
    is_note = CATALOGUE[BY_NAME[case.rule].fault].severity == "info"
    return [alert for alert in result.alerts if alert.is_alarm or is_note]


@each_case()
def test_it_fires_and_one_alert_names_the_fault(case, vehicle):
    result = outcome(case.fault, vehicle)
    (alert,) = told_of(result, case)
    assert (alert.subsystem, alert.action) == (case.subsystem, case.action)
    assert case.channel in (alert.channels[0], alert.channels[0].partition(".")[0])
    assert max([score for _, rule, score in result.history.suspicions if rule == case.rule], default=0) >= 1
    assert alert.onset_s <= alert.raised_s <= ONSET_S + case.within_s + MARGIN * abs(case.within_s)
    assert alert.raised_s >= ONSET_S - 0.5 or case.within_s < 0
    if case.size is not None:
        assert alert.size == pytest.approx(case.size, rel=0.35)


@each_case()
def test_the_nearest_harmless_thing_raises_nothing(case, vehicle):
    result = outcome(case.harmless, vehicle)
    assert told_of(result, case) == [] and result.history.airborne_s > 20


@pytest.mark.parametrize("vehicle", VEHICLES)
def test_a_healthy_flight_is_silent_and_fully_watched(vehicle):
    result = replayed(fly(vehicle, seed=1))
    assert result.alerts == [] and len(result.history.flights) == 1
    assert {watch.state for watch in result.status.subsystems.values() if watch.applies} == {"watched"}


def test_every_rule_has_a_case():
    assert {case.rule for case in CASES} == set(BY_NAME)
