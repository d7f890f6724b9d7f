import math

from flightwatch.history import History
from flightwatch_training.train.calibration import calibrate_checks


def flight(*suspicions, healthy_until_s=math.inf):
    return History(suspicions=list(suspicions)), healthy_until_s


def test_a_threshold_clears_the_healthy_peak_and_never_drops_below_the_floor():
    flights = [flight((1, "motor", 2.0), (2, "rudder", 0.5), (3, "imu_spike", 9.0))]
    flights.append(flight((1, "motor", 1.0), (60, "motor", 50.0), healthy_until_s=30))
    assert calibrate_checks(flights) == {"motor": 2.2, "rudder": 1.0}


def test_one_recording_among_many_is_not_trusted():
    assert calibrate_checks([flight((1, "motor", 9.0)), *[flight((1, "motor", 2.0))] * 40]) == {"motor": 2.2}
