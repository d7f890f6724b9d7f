from dataclasses import replace
from itertools import count

import pytest

from flightwatch_training.data.sitl.flying import FlownFlight
from flightwatch_training.data.sitl.labelling import label
from flightwatch_training.data.sitl.plans import plan_flight
from tests.training.sitl.made_up import frame, snapshot

GYRO = next(
    plan
    for plan in map(plan_flight, count())
    if plan.fault and plan.fault.name == "gyro_bias" and not plan.fault.ramp_s
)
HEALTHY = replace(GYRO, fault=None)


def flown(bias=0.0, true_roll=0.0, **changes):
    def moment(time_s):
        rates = dict.fromkeys(("xgyro", "ygyro", "zgyro"), round(1000 * bias) * (time_s >= 30))
        truth = frame("SIM_STATE", roll=true_roll)
        return snapshot(time_s, truth, frame("ATTITUDE"), frame("RAW_IMU", **rates), frame("SCALED_IMU2"))

    return replace(FlownFlight([], [], 10.0, list(map(moment, range(10, 60))), 15, landing_s=50), **changes)


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({}, "none"),
        ({"contacts": [(55, 2.0)]}, "unknown"),
        ({"contacts": [(55, 3.0)]}, "hard_landing"),
        ({"contacts": [(40, 0.5)]}, "unknown"),
        ({"contacts": []}, "unknown"),
        ({"has_disarmed": False}, "unknown"),
        ({"true_roll": 0.3}, "unknown"),
    ],
)
def test_a_flight_is_healthy_only_if_the_truth_says_so(changes, fault):
    assert (
        label(HEALTHY, flown(**{"contacts": [(55, 0.5)], "has_disarmed": True} | changes))["fault"] == fault
    )


def test_a_fault_is_labelled_only_if_it_took_hold():
    size = GYRO.fault.expected
    row = label(GYRO, flown(size, onset_s=30))
    assert (row["fault"], row["subsystem"], row["onset_s"]) == ("gyro_bias", "imu", "20.00")
    for wrong in (0, 0.3 * size, -size):
        assert label(GYRO, flown(wrong, onset_s=30))["fault"] == "unknown"
