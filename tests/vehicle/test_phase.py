import math
import random

import pytest

from flightwatch.telemetry.samples import AIRFRAME
from tests.detection.flights import fly, gap, plus, pulse, reads, replayed, rise, spoilt, without
from tests.detection.simulation import TAKE_OFF_S, copter_flight

ABSENT = [(), ("airborne",), ("airborne", "armed"), ("height",), ("height", "velocity"), ("accel",)]


def flights(samples):
    return replayed(samples).history.flights


@pytest.mark.parametrize("vehicle", ["copter", "plane"])
@pytest.mark.parametrize("absent", ABSENT, ids="+".join)
def test_the_take_off_is_found_from_what_there_is(vehicle, absent):
    ((start_s, _),) = flights(fly(vehicle, without(*absent), seconds=12))
    assert TAKE_OFF_S < start_s < TAKE_OFF_S + 3


@pytest.mark.parametrize(("vehicle", "landing"), [("copter", (16, 2.5, 0.6, 0)), ("plane", (20, 4, 1, 0))])
def test_the_landing_is_found_with_no_word_from_the_autopilot(vehicle, landing):
    samples = fly(vehicle, without("armed", "airborne"), landing=landing, seconds=46)
    down_s = max(time for time, name, values in samples if name == "throttle" and values[0] > 0.05)
    ((_, end_s),) = flights(samples)
    assert down_s < end_s < down_s + 8 < 45


@pytest.mark.parametrize("vehicle", ["copter", "plane"])
def test_a_log_may_start_in_flight(vehicle):
    ((start_s, _),) = flights(fly(vehicle, gap(0, 30)))
    assert start_s < 2.5


def test_a_throttle_chop_is_no_landing():
    result = replayed(fly("copter", climb=pulse(-3, 2), throttle=pulse(-0.3, 2, over_s=0.3)))
    assert len(result.history.flights) == 1 and result.status.airborne


def test_a_plane_that_stands_still_in_a_headwind_has_not_landed():
    result = replayed(fly("plane", spoilt("velocity", reads(0.5, 0.0, 0.0), 25)))
    assert len(result.history.flights) == 1 and result.status.airborne


def test_arming_with_the_propellers_off_is_no_flight():
    result = replayed(spoilt("output", plus(0.4), 20)(copter_flight(30, 10, climb_m=0, shake=0.03)))
    assert result.history.flights == [] == result.alerts


@pytest.mark.parametrize("absent", [(), ("airborne",)], ids="+".join)
def test_a_ground_run_is_no_flight_though_it_shakes_and_its_height_drifts(absent):
    drifting = spoilt("height", lambda values, seconds: (values[0] + seconds / 20,), 0)
    assert flights(drifting(without(*absent)(copter_flight(40, 10, climb_m=0, shake=1.0)))) == []


def test_taxiing_is_no_flight():
    chance = random.Random(0)
    parked = copter_flight(30, 10, climb_m=0, shake=0.5)
    taxiing = spoilt("velocity", lambda _, seconds: (3 * math.tanh(seconds), 0.0, chance.gauss(0, 0.05)), 5)
    assert flights(spoilt(AIRFRAME, reads("plane"), 0)(taxiing(parked))) == []


def test_being_carried_upstairs_or_driven_along_a_road_is_no_flight():
    assert flights(fly("copter", spoilt("armed", reads(0.0), 0), speed=rise(20, 10, 8), seconds=22)) == []


def test_disarming_ends_the_flight_and_leaves_its_alarm_open():
    result = replayed(fly("copter", spoilt("output", plus(0.12), 25), spoilt("armed", reads(0.0), 30)))
    assert result.history.flights[0][1] == pytest.approx(31.5, abs=1.5) and not result.status.airborne
    assert (result.alerts[0].channels[0], result.alerts[0].ended_s) == ("output.1", None)
