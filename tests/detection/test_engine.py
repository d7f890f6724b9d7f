import math
import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightwatch.config import Config
from flightwatch.engine import Engine
from flightwatch.telemetry.samples import AIRFRAME, NOTICE
from flightwatch.telemetry.streams import STREAMS, SUBSYSTEMS
from tests.detection.simulation import alarms, copter_flight, default_bundle, later, offset, run, spoil

HEALTHY = copter_flight(30, 20)
FAULTY = spoil(HEALTHY, "output", offset(0, 0.1), 22)


def engine(config=None):
    return Engine(default_bundle(), config or Config(), "test", "run")


@settings(max_examples=10)
@given(st.lists(st.integers(0, len(FAULTY)), max_size=200))
def test_the_cutting_of_batches_changes_nothing(cuts):
    whole, cut = engine().feed(FAULTY), engine()
    assert whole and whole == [
        event
        for start, end in pairwise([0, *sorted(cuts), len(FAULTY)])
        for event in cut.feed(FAULTY[start:end])
    ]


def test_a_log_cut_just_after_an_alarm_raises_it_too():
    (alarm,) = alarms(FAULTY)
    (again,) = alarms([sample for sample in FAULTY if sample[0] <= alarm.raised_s])
    assert (again.id, again.raised_s, again.subsystem) == (alarm.id, alarm.raised_s, alarm.subsystem)


def test_an_alert_carries_evidence_and_closes_when_the_fault_has_gone():
    result = run(spoil(copter_flight(45, 20), "output", offset(0, 0.1), 22, 26))
    (alert,) = result.alerts
    evidence = result.evidence[alert.id]
    assert alert.ended_s == pytest.approx(26.5, abs=1) and evidence.channels[0] == "output.1"
    assert len(evidence.times_s) == len(evidence.loss[0]) == len(evidence.reconstruction[0])


@pytest.mark.parametrize("jump_s", [-1000, 15, 1e9])
def test_a_jump_in_time_starts_a_new_flight_and_raises_nothing(jump_s):
    result = run(HEALTHY + later(FAULTY, 30 + jump_s))
    assert result.status.segments == 2 and [alert.flight for alert in result.alerts] == [2]
    assert len(result.history.flights) == 2


def test_stray_and_late_stamps_are_dropped_and_counted():
    samples = list(HEALTHY)
    samples[3000:3000] = [(1e7, "accel", (0.0, 0.0, 50.0)), (1.0, "baro", (5.0,))]
    result = run(samples)
    assert (result.alerts, result.status.segments, result.status.late_samples) == ([], 1, 2)


@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, 1e300])
def test_bad_values_in_every_stream_poison_nothing(bad):
    samples = FAULTY
    for name in STREAMS:
        samples = spoil(samples, name, lambda values, _: (bad, *values[1:]), 14, 14.3)
    result = run(samples)
    assert result.status.invalid_samples > 0 and [alert.channels[0] for alert in result.alerts] == [
        "output.1"
    ]


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from(["multirotor", "plane", "vtol"]), st.sampled_from([1, 10]))
def test_no_values_within_the_limits_crash_it_or_leave_a_score_that_is_not_finite(
    seed, airframe, sensitivity
):
    chance = random.Random(seed)
    names = [name for name in STREAMS if name not in ("armed", "airborne") and chance.random() < 0.9]
    watcher = engine(Config(sensitivity=dict.fromkeys(SUBSYSTEMS, sensitivity)))
    events = watcher.feed([(0.0, AIRFRAME, (airframe,)), (0.0, "armed", (1.0,))])
    time = 0.0
    for step in range(350):
        time += chance.choice([1e-7, 0.02, 0.1, 0.1, 0.1, 0.2] if chance.random() < 0.995 else [2.0])
        for name in names:
            stream, is_wild = STREAMS[name], step > 200 and chance.random() < 0.3
            width = chance.randint(1, 16) if stream.ragged and is_wild else min(len(stream.channels), 4)
            extremes = [0.0, 1e-300, stream.limit, -stream.limit]
            usual = min(10.0, stream.limit / 4)
            values = [
                chance.choice(extremes) if is_wild else chance.gauss(usual, usual / 50) for _ in range(width)
            ]
            events += watcher.feed([(time, name, tuple(values))])
    assert all(math.isfinite(watch.score) for watch in watcher.status().subsystems.values())
    assert all(
        math.isfinite(event.alert.score) and event.alert.onset_s <= event.alert.raised_s for event in events
    )


def test_ticks_raise_and_end_a_link_alert():
    watcher = engine()
    assert watcher.tick(0.0) == watcher.tick(100.0) == []
    watcher.feed(HEALTHY[:500])
    assert watcher.tick(101.0) == watcher.tick(103.0) == []
    (lost,) = watcher.tick(104.5)
    assert (lost.change, lost.alert.subsystem, lost.alert.is_alarm) == ("opened", "link", False)
    watcher.feed(HEALTHY[500:1000])
    (back,) = watcher.tick(105.0)
    assert (back.change, back.alert.id) == ("closed", lost.alert.id)


def test_a_readers_notice_is_raised_once():
    (alert,) = run([*HEALTHY, *[(30.0, NOTICE, ("a topic has no definition",))] * 2]).alerts
    assert (alert.severity, alert.message) == ("info", "a topic has no definition")


def test_slow_streams_and_gaps_show_as_degraded():
    assert run(copter_flight(30, 50)).history.coverage["imu"].state == "watched"
    slow = run(copter_flight(30, 4)).history.coverage["imu"]
    assert slow.state == "degraded" and "gyro" in slow.lacking
    after_gap = run([sample for sample in HEALTHY if not 24 < sample[0] < 27])
    assert after_gap.alerts == [] and after_gap.status.subsystems["imu"].state == "degraded"


def test_a_vtol_is_watched_in_part_and_says_so():
    coverage = run(spoil(HEALTHY, AIRFRAME, lambda *_: ("vtol",), 0)).history.coverage
    assert coverage["imu"].state == "watched"
    assert coverage["propulsion"].state == "not_watched" and "VTOL" in coverage["propulsion"].reason
