import json
import math
import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightwatch.config import Config
from flightwatch.engine import Engine
from flightwatch.history import History
from flightwatch.telemetry import samples as facts
from flightwatch.telemetry.samples import AIRFRAME, NOTICE
from flightwatch.telemetry.streams import MAX_OUTPUTS, STREAMS, SUBSYSTEMS
from tests.detection.flights import (
    VEHICLES,
    alarms,
    beside,
    fly,
    frozen,
    gap,
    lost,
    plus,
    slowed,
    spoilt,
    times,
)
from tests.detection.flights import new_engine as engine
from tests.detection.flights import replayed as run
from tests.detection.simulation import NO_NETWORKS, default_bundle, later, spoil

HEALTHY = fly("copter", seconds=30)
FAULTY = spoilt("output", plus(0.12), 22)(HEALTHY)


@settings(max_examples=4)
@given(st.lists(st.integers(0, len(FAULTY)), max_size=200))
def test_the_cutting_of_batches_changes_nothing(cuts):
    whole, cut = engine().feed(FAULTY), engine()
    assert whole and repr(whole) == repr(
        [
            event
            for start, end in pairwise([0, *sorted(cuts), len(FAULTY)])
            for event in cut.feed(FAULTY[start:end])
        ]
    )


def test_samples_one_at_a_time_give_the_same_events_with_the_networks_too():
    whole, single = (Engine(default_bundle(), Config(), "test", "run") for _ in range(2))
    events = [event for sample in FAULTY for event in single.feed([sample])]
    assert events and repr(events) == repr(whole.feed(FAULTY))


@pytest.mark.parametrize(
    ("vehicle", "edit"),
    [
        ("copter", spoilt("output", plus(0.12))),
        ("copter", frozen("gyro")),
        ("plane", spoilt("pitot", times(0.25))),
        ("plane", spoilt("mag", lost)),
    ],
)
def test_a_log_cut_just_after_an_alarm_raises_it_too(vehicle, edit):
    samples = fly(vehicle, edit)
    (alarm,) = alarms(samples)
    (again,) = alarms([sample for sample in samples if sample[0] <= alarm.raised_s])
    assert (again.id, again.raised_s, again.subsystem) == (alarm.id, alarm.raised_s, alarm.subsystem)


def test_an_alert_carries_evidence_and_closes_when_the_fault_has_gone():
    result = run(fly("copter", spoilt("output", plus(0.12), 22, 26)))
    (alert,) = result.alerts
    evidence = result.evidence[alert.id]
    assert alert.onset_s == pytest.approx(22, abs=0.5) and 26 < alert.ended_s < 33
    assert evidence.channels[0] == "output.1" and evidence.channels[-1].startswith("residual.")
    assert len(evidence.times_s) == len(evidence.signals[0]) == len(evidence.reconstruction[0])
    assert max(evidence.signals[-1]) > evidence.limits[-1] > 0


def test_another_engine_takes_over_an_open_alarm_and_closes_it_only_once_the_motor_is_sound():
    first = engine()
    alarm = first.feed(FAULTY)[0].alert
    for edits, changes in (([spoilt("output", plus(0.12), 0)], set()), ([], {"closed"})):
        second = engine()
        second.reopen(first.open_faults())
        events = second.feed(fly("copter", *edits, seconds=55))
        assert {event.alert.id for event in events} <= {alarm.id}
        assert {event.change for event in events} - {"updated"} == changes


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


def spoil_oddly(samples, chance):
    """One stream, or the clock, goes wrong from some moment on."""
    name, start_s = (
        chance.choice(sorted({sample[1] for sample in samples} & STREAMS.keys())),
        chance.uniform(-4, 18),
    )
    limit, is_ragged = STREAMS[name].limit, STREAMS[name].ragged
    extremes, jump_s = (
        [0.0, 1e-300, -1.0, limit, -limit, math.nan],
        chance.choice([-50, -1, 1, 3, 9, 30, 1e9]),
    )
    constant = chance.choice(extremes)
    changes = [
        lost,
        lambda values, _: (constant,) * len(values),
        lambda values, _: tuple(chance.choice(extremes) for _ in values),
        lambda values, _: tuple(chance.choice([value, constant]) for value in values),
        lambda values, _: values if chance.random() < 0.2 else None,
        lambda values, _: (values * MAX_OUTPUTS)[
            : chance.randint(1, MAX_OUTPUTS) if is_ragged else len(values)
        ],
    ]
    fact = chance.choice(
        [
            (AIRFRAME, (chance.choice(["plane", "multirotor", "tailsitter", "vtol", "other", "unknown"]),)),
            (facts.REGIME, (chance.choice(["hover", "wing"]),)),
            (facts.OUTPUT_ROLE, (chance.randint(0, 17), chance.choice(["motor 1", "rudder"]))),
            (facts.MODE, ("ACRO",)),
            (facts.UNHEALTHY, ("imu", "gps")),
        ]
    )
    at = chance.randrange(len(samples))
    edits = [
        *(spoilt(name, change, start_s, start_s + chance.choice([0.3, 3, 99])) for change in changes),
        frozen(name, start_s),
        lambda _: [(time + jump_s * (time > start_s), *rest) for time, *rest in samples],
        lambda _: [
            *samples[:at],
            (samples[at][0], *fact),
            *(each for each in samples[at:] if each[1] != fact[0]),
        ],
    ]
    return chance.choice(edits)(samples)


def feed_oddly(seed):
    chance = random.Random(seed)
    escs = (beside("output", name, times(*[40] * 8)) for name in ("esc_speed", "esc_current"))
    samples = fly(chance.choice(VEHICLES), *escs, seconds=22)
    for _ in range(chance.randint(3, 14)):
        samples = spoil_oddly(samples, chance)
    config = Config(sensitivity=dict.fromkeys(SUBSYSTEMS, chance.choice([1, 10])))
    bundle = default_bundle() if chance.random() < 0.2 else NO_NETWORKS
    watcher = Engine(bundle, config, "test", "run", History(keep_traces=True))
    events = watcher.feed(samples)
    status = watcher.status()
    events += watcher.finish()
    assert all(math.isfinite(watch.score) for watch in status.subsystems.values())
    is_open = {}
    for event in events:
        alert = event.alert
        json.dumps(alert.to_json(), allow_nan=False)
        assert alert.onset_s <= alert.raised_s <= (math.inf if alert.ended_s is None else alert.ended_s)
        assert is_open.get(alert.id) is (None if event.change == "opened" else True)
        is_open[alert.id] = event.change != "closed"


@pytest.mark.parametrize("seed", range(25))
def test_odd_input_raises_no_exception_and_leaves_every_alert_well_formed(seed):
    feed_oddly(seed)


@pytest.mark.parametrize("seed", range(6))
def test_nor_does_noise_at_the_limit_of_every_stream(seed):
    chance = random.Random(seed)
    names = [name for name in STREAMS if name not in ("armed", "airborne") and chance.random() < 0.9]
    airframe = ("multirotor", "plane", "vtol", "tailsitter", "helicopter", "unknown")[seed % 6]
    watcher = engine(Config(sensitivity=dict.fromkeys(SUBSYSTEMS, chance.choice([1, 10]))))
    events = watcher.feed([(0.0, AIRFRAME, (airframe,)), (0.0, "armed", (1.0,))])
    time = 0.0
    for step in range(200):
        time += chance.choice([1e-7, 0.02, 0.1, 0.1, 0.1, 0.2] if chance.random() < 0.995 else [2.0])
        for name in names:
            stream, is_wild = STREAMS[name], step > 100 and chance.random() < 0.3
            width = (chance.randint(1, 16) if is_wild else 4) if stream.ragged else len(stream.channels)
            extremes, usual = [0.0, 1e-300, stream.limit, -stream.limit], min(10.0, stream.limit / 4)
            values = [
                chance.choice(extremes) if is_wild else chance.gauss(usual, usual / 50) for _ in range(width)
            ]
            events += watcher.feed([(time, name, tuple(values))])
    assert all(math.isfinite(watch.score) for watch in watcher.status().subsystems.values())
    assert events and json.dumps([event.alert.to_json() for event in events], allow_nan=False)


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


def test_a_slow_stream_shows_as_degraded_and_one_that_stops_as_not_watched():
    slow = run(slowed("gyro", 4)(HEALTHY)).history.coverage["imu"]
    assert slow.state == "degraded" and "gyro" in slow.lacking
    stopped = run(spoilt("voltage", lost, 15)(HEALTHY)).status.subsystems["power"]
    assert stopped.state == "not_watched" and "voltage" in stopped.lacking


def test_a_gap_is_not_counted_as_watched():
    whole, cut = run(HEALTHY), run(gap(18, 26)(HEALTHY))
    assert cut.alerts == [] and cut.history.watched_s["imu"] < whole.history.watched_s["imu"] - 3
