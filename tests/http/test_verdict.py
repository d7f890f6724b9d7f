from collections import Counter
from dataclasses import replace
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from flightwatch.config import Config
from flightwatch.decision.status import Watch
from flightwatch.history import History
from flightwatch.replay import Replay
from flightwatch.reports.table import alert_row, printable, recording_text
from flightwatch.reports.verdict import of_replay
from flightwatch.telemetry.samples import FAILSAFE
from flightwatch.telemetry.streams import STREAMS
from tests.detection.simulation import TAKE_OFF_S, copter_flight, later, run
from tests.http.support import WATCHED, alert, status

LANDED_S = 52.0


def replayed(*alerts, **fields):
    defaults = {"airborne_s": 100.0, "coverage": WATCHED, "watched_s": Counter(dict.fromkeys(WATCHED, 100))}
    return Replay("kestrel", status(), History(**defaults | fields), list(alerts))


@cache
def whole_flight():
    """Out, and the same way back to the ground."""
    out = copter_flight((LANDED_S + TAKE_OFF_S) / 2, rate_hz=25)
    negated = {"velocity", "gyro"}
    back = [
        (LANDED_S + TAKE_OFF_S - time, name, tuple(-value for value in values) if name in negated else values)
        for time, name, values in reversed(out)
    ]
    return out + back + later([sample for sample in out if sample[0] < 2], LANDED_S + TAKE_OFF_S + 0.04)


def cut(samples, start_s, end_s, streams=None):
    return [s for s in samples if not (start_s <= s[0] < end_s and (streams is None or s[1] in streams))]


def coverage_verdict(samples):
    return of_replay(replace(run(samples), alerts=[]))


def test_a_whole_flight_with_every_stream_is_healthy():
    assert of_replay(run(whole_flight())).state == "healthy"


@pytest.mark.parametrize(
    ("start_s", "end_s", "said"),
    [
        (15, 40, "25 s of the"),
        (15, 55, "in a gap from 15 s to 55 s"),
        (1, 30, "in a gap from 1 s to 30 s"),
        (30, 99, "ends in the air"),
        (0, 20, "begins in the air"),
    ],
)
def test_flight_time_that_the_recording_lacks_is_unwatched(start_s, end_s, said):
    verdict = coverage_verdict(cut(whole_flight(), start_s, end_s))
    assert verdict.state == "partial"
    assert said in verdict.summary


def test_short_gaps_add_up():
    samples = cut(cut(cut(whole_flight(), 12, 20), 24, 32), 36, 44)
    assert "24 s of the" in coverage_verdict(samples).summary


def test_a_pause_on_the_ground_between_two_flights_costs_nothing():
    result = run(whole_flight() + later(whole_flight(), 600))
    assert [gap.in_flight for gap in result.history.gaps] == [False]
    assert of_replay(result).state == "healthy"


def test_the_battery_alone_is_never_called_healthy():
    kept = {"voltage", "current", "armed", "airborne", "height", "throttle"}
    text = recording_text("a.tlog", [run(cut(whole_flight(), 0, 99, STREAMS.keys() - kept))])
    assert "PARTLY WATCHED" in text and "healthy" not in text.lower()


SENSORS = ("accel", "gyro", "mag", "baro", "gps", "voltage", "output", "attitude")
spans = st.tuples(st.integers(0, 56), st.integers(1, 60)).map(lambda span: (span[0], sum(span)))
cuts = st.tuples(spans, st.none() | st.sets(st.sampled_from(sorted(STREAMS)), min_size=1, max_size=20))
lacks = st.tuples(st.integers(6, 24), st.none() | st.sets(st.sampled_from(SENSORS), min_size=1))


@settings(max_examples=30)
@given(lacks, st.lists(cuts, min_size=1, max_size=2))
def test_cutting_time_or_streams_never_makes_a_flight_healthy(lack, further_cuts):
    start_s, streams = lack
    samples = cut(whole_flight(), start_s, start_s + 25, streams)
    was_healthy = coverage_verdict(samples).state == "healthy"
    for span, streams in further_cuts:
        samples = cut(samples, *span, streams)
    assert was_healthy or not samples or coverage_verdict(samples).state != "healthy"


def test_healthy_needs_a_flight_in_which_each_subsystem_was_watched():
    assert of_replay(replayed()).state == "healthy"
    assert of_replay(replayed(airborne_s=0.0)).state == "not_watching"
    muted = {"imu": Watch("muted", 0.0, (), "")}
    assert of_replay(replayed(coverage=muted, watched_s=Counter())).state == "not_watching"


def test_a_vehicle_may_lack_its_battery_monitor_but_no_more():
    def verdict(*lacking):
        unseen = dict.fromkeys(lacking, Watch("not_watched", 0.0, (), ""))
        return of_replay(replayed(coverage=WATCHED | unseen))

    assert verdict("power").summary.endswith(
        "2 of 3 subsystems watched for 100 % of the flight, but not power"
    )
    assert [verdict("power").state, verdict("power", "airframe").state, verdict("compass").state] == [
        "healthy", "partial", "partial",
    ]  # fmt: skip


def test_a_shortfall_says_how_much_why_and_the_remedy():
    slow = Watch("degraded", 0.0, ("gyro",), "the gyro is too slow", remedy="log it at 10 Hz")
    result = replayed(watched_s=Counter(propulsion=100, imu=60), lapses={"imu": slow})
    assert recording_text("a.tlog", [result]).splitlines()[1] == (
        "Watched for 60 % of the flight: imu. The gyro is too slow. Log it at 10 Hz."
    )
    assert of_replay(result).summary == "No alarm, but IMU was not fully watched"


def test_failsafes_are_folded_and_settings_show_in_the_verdict():
    failsafes = [(time, FAILSAFE, ("Radio failsafe",)) for time in (20.01, 25.01, 30.01)]
    result = run(sorted(whole_flight() + failsafes, key=lambda sample: sample[0]))
    config = Config(muted=frozenset({"mag.x"}), sensitivity={"gps": 0.5})
    assert recording_text("a.tlog", [result], config).endswith(
        "Radio failsafe, 3 times from 20 s to 30 s. Muted: mag.x. Sensitivity changed: GPS x0.5"
    )


def test_the_first_of_the_gravest_alarms_speaks_for_the_flight():
    alerts = [
        alert(severity="critical", subsystem="link", raised_s=1.0),
        alert(severity="warning", raised_s=2.0),
        alert(severity="critical", raised_s=3.0, message="the cause", action="land now"),
        alert(severity="critical", raised_s=4.0),
    ]
    assert of_replay(replayed(alerts[0])).state == "healthy"
    verdict = of_replay(replayed(*alerts))
    assert (verdict.summary, verdict.action) == ("the cause", "land now")


def test_a_row_has_the_action_and_the_size_in_familiar_units():
    assert "Land soon | 23.4 µT | output.1" in alert_row(alert(action="land soon", size=2.341e-5, unit="T"))


@given(st.text(st.characters()))
def test_nothing_that_a_terminal_obeys_is_printed(text):
    assert printable(text).isprintable()
    assert printable(text) == text or not text.isprintable()
