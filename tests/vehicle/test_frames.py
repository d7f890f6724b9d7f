import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.telemetry.samples import AIRFRAME, REGIME
from flightwatch.vehicle.vehicle import Vehicle
from tests.detection.flights import alarms, fly, gap, new_engine, plus, replayed, rise, spoilt, without

TAILSITTERS = ["tailsitter", "upright tailsitter"]
angles = st.tuples(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(-3, 3))


def hop(vehicle, time, **streams):
    for name, values in streams.items():
        track = vehicle.tracks[name]
        track.time, track.pending = time, [values]
        track.close_hop()
    vehicle.update(time)


@given(angles, st.tuples(*[st.floats(-10, 10)] * 3))
def test_a_vector_comes_back_from_the_world_unchanged(attitude, vector):
    vehicle = Vehicle()
    hop(vehicle, 0.0, attitude=attitude, mag=vector)
    in_world = vehicle.motion.to_world(vehicle.tracks["mag"])
    assert vehicle.motion.to_body(*in_world) == pytest.approx(vector, abs=1e-9)


@given(angles, st.floats(-1, 1))
def test_a_change_of_heading_is_a_turn_about_the_vertical_even_across_south(attitude, turn):
    vehicle, (roll, pitch, yaw) = Vehicle(), attitude
    hop(vehicle, 0.0, attitude=attitude)
    hop(vehicle, 0.1, attitude=(roll, pitch, math.remainder(yaw + turn, math.tau)))
    assert vehicle.motion.turned == pytest.approx(vehicle.motion.to_body(0, 0, turn), abs=1e-6)


def test_an_estimators_reset_of_its_heading_blames_no_sensor():
    assert alarms(fly("copter", spoilt("attitude", plus(0, 0, 0.5)))) == []


@pytest.mark.parametrize(("regime", "pitch"), [("hover", math.pi / 2 - 0.1), ("wing", -0.1), ("hover", -0.1)])
def test_a_tailsitter_leans_from_where_it_flies_level(regime, pitch):
    vehicle = Vehicle([(AIRFRAME, ("tailsitter",)), (REGIME, (regime,))])
    hop(vehicle, 0.0, attitude=(0.0, pitch, 0.0))
    assert vehicle.lean(0.0, pitch) == pytest.approx((0, -0.1))


@pytest.mark.parametrize("vehicle", TAILSITTERS)
def test_a_tailsitters_faults_are_found_on_the_wing(vehicle):
    (alarm,) = alarms(fly(vehicle, roll=rise(-0.6), is_asked=False))
    assert (alarm.subsystem, alarm.channels[0]) == ("control", "attitude.roll")
    (alarm,) = alarms(fly(vehicle, without("current"), climb=rise(-3), throttle=rise(0.4)))
    assert (alarm.subsystem, alarm.raised_by) == ("propulsion", "thrust")


@pytest.mark.parametrize("vehicle", TAILSITTERS)
def test_a_tailsitters_log_may_start_on_the_wing(vehicle):
    result = replayed(fly(vehicle, gap(0, 25)))
    assert result.alerts == [] and result.status.regime == "wing" and result.status.airborne


@pytest.mark.parametrize("absent", [(), (REGIME,), (REGIME, "airspeed", "pitot")], ids="+".join)
def test_a_vtols_regime_is_told_or_else_read_from_its_speed(absent):
    engine, samples, regimes = new_engine(), fly("vtol", without(*absent)), []
    for start_s, end_s in ((0, 10), (10, 15), (15, 25)):
        assert engine.feed([sample for sample in samples if start_s <= sample[0] < end_s]) == []
        regimes.append(engine.status().regime)
    assert regimes == ["hover", "transition", "wing"]
