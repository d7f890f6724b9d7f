"""The shipped autoencoder in the engine, on the demo flight, which it did not train on."""

import math
import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from flightwatch.config import Config
from flightwatch.decision.rules import RULES
from flightwatch.replay import replay_batches
from flightwatch.sources.recordings import read_recording
from flightwatch.telemetry.samples import RECORD_TIME, Batch
from flightwatch_models import DEMO_FLIGHT
from tests.detection.simulation import default_bundle, freeze, offset, run, spoil

MOTOR_ONSET_S = 122.62
ONSET_S = 50.0


@cache
def whole_demo():
    """On the scale of its alerts."""
    samples = [sample for batch in read_recording(DEMO_FLIGHT, Config()) for sample in batch.samples]
    offset_s = next(values[0] - time for time, name, values in samples if name == RECORD_TIME)
    return [
        (time + offset_s, name, (time + offset_s,) if name == RECORD_TIME else values)
        for time, name, values in samples
    ]


def demo(until_s=ONSET_S + 15):
    return [sample for sample in whole_demo() if sample[0] < until_s]


def alone():
    manifest = replace(default_bundle().manifest, thresholds={rule.name: 1e9 for rule in RULES})
    return replace(default_bundle(), manifest=manifest)


def alarms_of(result):
    return [alert for alert in result.alerts if alert.is_alarm]


def noise(axis, spread):
    chance = random.Random(0)
    return lambda values, time: offset(axis, chance.gauss(0, spread))(values, time)


def test_every_second_in_the_air_is_scored_and_a_weak_motor_raises_an_alarm_alone():
    result = run(demo(math.inf), bundle=alone())
    assert result.status.windows_scored == pytest.approx(result.history.airborne_s - 3, abs=2)
    assert (
        max(moment.window_score for moment in result.history.timeline if moment.time_s < MOTOR_ONSET_S) < 0.5
    )
    alarm = alarms_of(result)[0]
    assert (alarm.raised_by, alarm.subsystem, alarm.channels[0]) == ("autoencoder", "propulsion", "output.1")
    assert alarm.onset_s == pytest.approx(MOTOR_ONSET_S, abs=0.6) and alarm.raised_s < MOTOR_ONSET_S + 15


@pytest.mark.parametrize(
    ("stream", "change", "subsystem", "channel"),
    [
        ("gyro", noise(1, 0.1), "imu", "gyro.y"),
        ("mag", noise(2, 3e-6), "compass", "mag.z"),
        ("baro", noise(0, 30), "barometer", "baro"),
        ("accel", freeze(0), "imu", "accel.x"),
    ],
)
def test_a_sensor_fault_is_named_dated_and_shown(stream, change, subsystem, channel):
    result = run(spoil(demo(), stream, change, ONSET_S), bundle=alone())
    (alarm,) = alarms_of(result)
    assert (alarm.raised_by, alarm.subsystem, alarm.channels[0]) == ("autoencoder", subsystem, channel)
    assert alarm.onset_s == pytest.approx(ONSET_S, abs=0.5)
    evidence = result.evidence[alarm.id]
    times, loss, edges = map(np.array, (evidence.times_s, evidence.loss[0], evidence.edges[0]))
    assert loss[times < ONSET_S - 1].max() < 0.5 < loss[times > ONSET_S + 1].min() <= 1
    assert times[edges.argmax()] == pytest.approx(ONSET_S, abs=0.5)


def test_the_reconstruction_follows_a_healthy_signal_and_not_a_bias():
    result = run(spoil(demo(ONSET_S + 4), "gyro", offset(0, 0.2), ONSET_S))
    evidence = result.evidence[alarms_of(result)[0].id]
    times, departure = (
        np.array(evidence.times_s),
        np.subtract(evidence.signals[0], evidence.reconstruction[0]),
    )
    assert np.nanmean(np.abs(departure[times < ONSET_S - 1])) < 0.03
    assert 0.05 < departure[times > ONSET_S + 0.3].mean() < 0.4
    assert np.isnan(evidence.reconstruction[-1]).all()  # a rule's own deviation is not read


def test_an_alert_outlasts_the_window_and_a_gap_and_closes_when_the_fault_ends():
    samples = demo(120)
    samples += [
        (time + 80, name, (time + 80,) if name == RECORD_TIME else values)
        for time, name, values in samples
        if time >= 40
    ]
    samples = spoil(spoil(samples, "baro", noise(0, 30), ONSET_S, 175), "baro", lambda *_: None, 70, 72)
    (alarm,) = [alert for alert in alarms_of(run(samples, bundle=alone())) if alert.subsystem == "barometer"]
    assert alarm.raised_s < ONSET_S + 10 and 175 < alarm.ended_s < 190


@pytest.mark.parametrize("muted", ["autoencoder", "imu", "gyro", "gyro.y"])
def test_what_is_muted_raises_nothing(muted):
    result = run(
        spoil(demo(ONSET_S + 12), "gyro", noise(1, 0.1), ONSET_S), Config(muted=frozenset({muted})), alone()
    )
    assert alarms_of(result) == [] and result.status.windows_scored > 30


def test_sensitivity_scales_the_score():
    samples = spoil(demo(ONSET_S + 4), "gyro", noise(1, 0.1), ONSET_S)
    usual, halved = (
        run(samples, Config(sensitivity={"imu": gain}), alone()).status.window_score for gain in (0.5, 0.25)
    )
    assert usual > 0 and halved == pytest.approx(usual / 2)


def test_a_sensor_with_no_noise_may_rest():
    """As in a stock simulator's hover."""
    samples = spoil(demo(), "accel", lambda values, _: (round(values[0] * 2) / 2, *values[1:]), 0)
    samples = spoil(samples, "accel", freeze(0), ONSET_S)
    assert alarms_of(run(samples, bundle=alone())) == []


def test_batches_change_nothing():
    samples = spoil(demo(), "gyro", noise(1, 0.1), ONSET_S)
    batches = [Batch("test", samples[first : first + 37]) for first in range(0, len(samples), 37)]
    (pieces,), whole = replay_batches(batches, alone(), Config()), run(samples, bundle=alone())
    assert pieces.alerts == whole.alerts and pieces.history.timeline == whole.history.timeline
