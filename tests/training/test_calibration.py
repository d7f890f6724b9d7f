import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.decision.rules import RULES
from flightwatch.history import History
from flightwatch_training.train.calibration import (
    HIGHEST,
    LOWEST,
    LOWEST_OF_SENSORS,
    MARGIN,
    SECONDS_AN_ALARM,
    fit_thresholds,
    healthy_peaks,
)
from tests.detection.flights import fly, plus, replayed, spoilt
from tests.detection.simulation import NO_NETWORKS, alarms


def test_only_healthy_time_and_sound_subsystems_count():
    history = History(suspicions=[(5, "gyro", 0.6), (6, "gyro", 0.9), (7, "field_step", 3), (20, "gyro", 8)])
    assert healthy_peaks(history, 10, ["field_step"]) == {"gyro": 0.9}


def test_thresholds_go_up_and_down_and_plain_rules_get_none():
    thresholds = fit_thresholds([{"gyro": 1.2, "impact": 1.2}, {"gyro": 0.6}], 3600)
    assert thresholds["gyro"] == pytest.approx(1.2 * MARGIN)
    assert thresholds["vibration"] == LOWEST < 1
    assert "impact" not in thresholds and thresholds.keys() < {rule.name for rule in RULES}


@given(st.lists(st.floats(0.5, HIGHEST / MARGIN - 1e-6), max_size=12), st.integers(0, 4))
def test_no_more_healthy_flights_alarm_than_the_budget_allows(peaks, budget):
    threshold = fit_thresholds([{"gyro": peak} for peak in peaks], budget * SECONDS_AN_ALARM + 1)["gyro"]
    assert sum(peak >= threshold for peak in peaks) <= budget


def test_a_long_record_passes_over_its_worst_flight():
    flights = [{"gyro": 1.25}, {"gyro": 1.0}]
    assert fit_thresholds(flights, SECONDS_AN_ALARM)["gyro"] < fit_thresholds(flights, 3600)["gyro"]


def test_an_outlier_raises_no_threshold_and_uses_up_the_budget_of_every_rule():
    thresholds = fit_thresholds([{"accel": 50}, {"gyro": 1.2}], SECONDS_AN_ALARM)
    assert thresholds["accel"] == LOWEST_OF_SENSORS and thresholds["gyro"] > 1.2


def test_fitted_thresholds_silence_the_flight_that_they_were_fitted_on_but_not_a_larger_fault():
    rough, faulty = (fly("copter", spoilt("innovation", plus(0, size))) for size in (2.6, 6))
    thresholds = fit_thresholds([healthy_peaks(replayed(rough).history, math.inf)], 40)
    bundle = replace(NO_NETWORKS, manifest=replace(NO_NETWORKS.manifest, thresholds=thresholds))
    assert alarms(rough, bundle=NO_NETWORKS) and alarms(faulty, bundle=bundle)
    assert alarms(rough, bundle=bundle) == []
