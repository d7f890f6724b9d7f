"""The shipped bundle on the shared cases, and on a sample of the flights. The floors leave a margin."""
# ruff: noqa: E501 - a table reads best with one row a line

import pytest

from flightwatch.config import Config
from flightwatch.evaluation.labels import read_labels
from flightwatch.evaluation.scoring import score, summarize
from flightwatch.replay import replay
from tests.detection.simulation import default_bundle

OPEN, CLOSED = True, False
CASES = {  # each alarm's subsystem, first channel or stream, the time by which it is raised, and its end
    "short-gap/accel_frozen.tlog": [("imu", "accel", 38, OPEN)],
    "ended-too-soon/motor_from_40s.tlog": [("propulsion", "output.1", 42, OPEN)],
    "low-band/level_with_take_off.tlog": [("propulsion", "output.1", 124.5, OPEN)],
    "just-after-take-off/motor.tlog": [("propulsion", "output.1", 22, OPEN)],
    "second-fault/vib60_then_elevator93.tlog": [("airframe", "vibration", 67, OPEN), ("control", "attitude.pitch", 98, OPEN)],
    "second-fault/motor3_then_motor2.tlog": [("propulsion", "output.3", 70, OPEN), ("propulsion", "output.2", 83, OPEN)],
    "second-fault/gyro_then_motor3.tlog": [
        ("propulsion", "output.3", 31, CLOSED), ("imu", "gyro", 68, CLOSED), ("propulsion", "output.3", 71, CLOSED),
    ],
    "plane-lands-elsewhere/land_p002_20.tlog": [],
    "px4-slow-compass/healthy.ulg": [("barometer", "baro", 40, OPEN)],
    "ardupilot-motors-on-aux/motors_on_9_to_12.tlog": [("propulsion", "output.9", 30, OPEN)],
    "ardupilot-remapped-motor-name/remapped.tlog": [("propulsion", "output.2", 30, OPEN)],
    "quadplane-taken-for-plane/qloiter.tlog": [],
    "px4-tailsitter-cruise/tailsitter_cruise.tlog": [],
    "battery-over-65v/16s_pack.tlog": [],
    "mavros-two-batteries/main_pack_collapses.bag": [("power", "voltage", 31, OPEN)],
    "px4-scaled-pressure-1hz/with_1hz_scaled_pressure.tlog": [("barometer", "baro", 30, OPEN)],
    "mavros-px4-pitot-hpa/hpa.bag": [("airspeed", "pitot", 40, OPEN)],
    "mavros-stamp-step-1s/step.bag": [],
}  # fmt: skip


def alarms(path):
    (result,) = replay(path, default_bundle(), Config())
    return [alert for alert in result.alerts if alert.is_alarm]


@pytest.mark.parametrize("case", CASES)
def test_a_case_comes_out_right(data, case):
    found = alarms(data / "cases" / case)
    assert [alarm.subsystem for alarm in found] == [expected[0] for expected in CASES[case]]
    for alarm, (_, channel, by_s, is_open) in zip(found, CASES[case], strict=True):
        assert channel in (alarm.channels[0], alarm.channels[0].partition(".")[0])
        assert by_s - 10 < alarm.raised_s <= by_s and (alarm.ended_s is None) == is_open


@pytest.mark.parametrize(("folder", "every"), [("alfa/blind", 4), ("sitl", 13)])
def test_most_faults_of_a_sample_are_named_soon(data, folder, every):
    scores = []
    for label in read_labels(data / folder / "labels.csv")[::every]:
        (result,) = replay(label.path, default_bundle(), Config())
        scores.append(score(label, result.alerts, result.history.flights))
    figures = summarize(scores)
    assert figures.named >= 0.6 * figures.faults > 0 and figures.median_delay_s <= 3
    assert figures.false_alarms <= 1
