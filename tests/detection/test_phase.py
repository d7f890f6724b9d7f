import pytest

from tests.detection.simulation import TAKE_OFF_S, copter_flight, offset, run, spoil


def flights(samples):
    return run(samples).history.flights


@pytest.mark.parametrize(
    "absent", [(), ("airborne",), ("airborne", "armed"), ("height",), ("height", "velocity")]
)
def test_the_take_off_is_found_from_what_there_is(absent):
    ((start_s, _),) = flights([sample for sample in copter_flight(20, 10) if sample[1] not in absent])
    assert TAKE_OFF_S < start_s < TAKE_OFF_S + 2.5


def test_a_log_may_start_in_flight():
    ((start_s, _),) = flights([sample for sample in copter_flight(30, 10) if sample[0] > 15])
    assert start_s < 2.5


def test_arming_with_the_propellers_off_is_no_flight():
    result = run(spoil(copter_flight(40, 10, climb_m=0, shake=0.03), "output", offset(0, 0.4), 20))
    assert result.history.flights == [] == result.alerts


def test_being_carried_upstairs_is_no_flight():
    assert flights(spoil(copter_flight(30, 10), "armed", lambda *_: (0.0,), 0)) == []


def test_disarming_ends_the_flight_and_its_alerts():
    faulty = spoil(copter_flight(40, 10), "output", offset(0, 0.1), 25)
    result = run(spoil(faulty, "armed", lambda *_: (0.0,), 30))
    assert not result.status.airborne and result.alerts[0].ended_s == pytest.approx(32, abs=1)
