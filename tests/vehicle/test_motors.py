import random

import pytest

from flightwatch.config import Config
from flightwatch.telemetry.samples import OUTPUT_ROLE
from flightwatch.telemetry.streams import UNUSED_OUTPUT
from flightwatch.vehicle.motors import find_motors
from tests.detection.flights import alarms, fly, plus, replayed, spoilt

WEAK = spoilt("output", plus(0.12))


def outputs(layout):
    """A letter for each output: a Motor, a Gimbal that moves, a Servo at rest, a Twin servo, or none."""
    chance = random.Random(0)
    rows = []
    for _ in range(10):
        usual = {"G": chance.gauss(0.12, 0.01), "S": 0.5, "T": chance.gauss(0.5, 0.02), "-": UNUSED_OUTPUT}
        rows.append(tuple(usual.get(letter) or chance.gauss(0.55, 0.02) for letter in layout))
    return rows


def roles(time, numbers):
    return [(time, OUTPUT_ROLE, (output, f"motor {motor}")) for output, motor in enumerate(numbers, 1)]


@pytest.mark.parametrize(
    "layout",
    ["MMMM", "--------MMMM", "SSSS----MMMM", "MMMMMMSS", "M" * 8, "MMMMGG", "GMMMM", "MM------MM", "M" * 12],
)
def test_motors_are_told_from_other_outputs(layout):
    assert find_motors(outputs(layout)) == [place for place, letter in enumerate(layout) if letter == "M"]


@pytest.mark.parametrize("layout", ["SSSS", "TTTT", "----", "MM--", "GGMM"])
def test_no_motors_are_made_up(layout):
    assert find_motors(outputs(layout)) == []


def test_a_weak_motor_on_the_second_bank_is_named_by_its_output():
    on_aux = spoilt("output", lambda values, _: (*[UNUSED_OUTPUT] * 8, *values), 0)
    (alarm,) = alarms(fly("copter", WEAK, on_aux))
    assert alarm.channels[0] == "output.9" and alarm.message.startswith("The motor on output 9 ")


def test_motors_that_are_not_sent_are_not_called_watched():
    result = replayed(fly("copter", spoilt("output", lambda *_: (0.5,) * 8, 0), seconds=20))
    assert result.alerts == [] and result.status.subsystems["propulsion"].state != "watched"


@pytest.mark.parametrize("motors", [6, 8])
def test_a_weak_motor_among_many_is_named(motors):
    (alarm,) = alarms(fly("copter", spoilt("output", plus(0, 0, 0, 0, 0.14, -0.06)), motors=motors))
    assert alarm.channels[0] == "output.5" and alarm.raised_s > 30


def test_a_motor_is_named_by_its_role_and_the_config_outranks_the_source():
    samples = roles(0.0, (4, 3, 2, 1)) + fly("copter", WEAK)
    stated = Config(facts=tuple(sample[1:] for sample in roles(0.0, (2, 1, 3, 4))))
    assert [alarms(samples, config)[0].message[:7] for config in (None, stated)] == ["Motor 4", "Motor 2"]


def test_roles_that_arrive_in_flight_leave_the_motors_watched():
    samples = sorted(fly("copter", WEAK) + roles(20.0, (1, 2, 3, 4)), key=lambda sample: sample[0])
    assert [alarm.message[:7] for alarm in alarms(samples)] == ["Motor 1"]
