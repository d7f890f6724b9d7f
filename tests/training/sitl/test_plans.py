import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.telemetry.streams import SUBSYSTEMS
from flightwatch_training.data.sitl.plans import Series, plan_flight, plan_series_flight
from flightwatch_training.data.sitl.truth import thrust_lost
from flightwatch_training.data.sitl.vehicles import AIRFRAME_SHARES, pwm_for, thrust_at
from tests.training.sitl.made_up import frame, outputs, snapshot


def test_the_seeds_cover_every_airframe_and_subsystem_with_two_in_five_healthy():
    plans = [plan_flight(seed) for seed in range(600)]
    assert {plan.vehicle.airframe for plan in plans} == set(AIRFRAME_SHARES)
    subsystems = Counter(plan.fault.subsystem for plan in plans if plan.fault)
    assert set(subsystems) == set(SUBSYSTEMS) - {"power", "link", "custom"}
    assert 200 < sum(not plan.fault and not plan.hard_landing_m_s for plan in plans) < 280


@given(st.integers(0, 10**9))
def test_a_seed_always_gives_one_plan_that_the_simulator_can_take(seed):
    plan, again = plan_flight(seed), plan_flight(seed)
    assert (plan.vehicle, plan.mission, plan.sensors) == (again.vehicle, again.mission, again.sensors)
    parameters = plan.vehicle.parameters | plan.sensors.parameters | plan.mission.parameters
    if plan.fault and plan.fault.inject:
        assert plan.fault.magnitude == again.fault.magnitude
        onset = snapshot(0, outputs(dict.fromkeys(range(1, 9), 1500)), frame("VFR_HUD", airspeed=20))
        parameters |= plan.fault.inject(1, onset).parameters
    assert all(len(name) <= 16 and math.isfinite(value) for name, value in parameters.items())


def test_a_series_keeps_its_vehicle_and_wears_one_motor():
    plans = [plan_series_flight(Series(1, "hexa", 2, 0.1, 0.015), number) for number in range(1, 6)]
    assert all((plan.vehicle, plan.sensors) == (plans[0].vehicle, plans[0].sensors) for plan in plans)
    assert len({plan.loading for plan in plans}) == len({plan.weather for plan in plans}) == 5
    assert [plan.fault for plan in plans[:2]] == [None, None]
    (motor,) = {motor for plan in plans[2:] for motor in plan.fault.thrust_lost}
    assert [plan.fault.thrust_lost[motor] for plan in plans[2:]] == pytest.approx([0.115, 0.13, 0.145])


@given(st.floats(0, 1))
def test_the_thrust_curve_inverts(thrust):
    assert thrust_at(pwm_for(thrust)) == pytest.approx(thrust, abs=1e-9)


@pytest.mark.parametrize("lost", [0, 0.3])
def test_lost_thrust_is_measured_from_the_balance_of_moments(lost):
    rotors = plan_series_flight(Series(1, "quad"), 1).vehicle.rotors
    needed = [0.3 / -rotor.thrust[2] for rotor in rotors]
    needed[2] /= 1 - lost
    hover = snapshot(0, outputs({number: pwm_for(thrust) for number, thrust in enumerate(needed, 1)}))
    assert thrust_lost([hover], rotors, 1, 3) == pytest.approx(lost, abs=0.005)
