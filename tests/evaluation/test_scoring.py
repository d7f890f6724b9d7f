from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.alerts.alert import Alert
from flightwatch.evaluation.labels import Label
from flightwatch.evaluation.scoring import score, summarize

FAULT = Label(Path("a"), "a", "engine", ("propulsion", "airframe"), 100.0, 130.0, None, None, None, {})
FLIGHTS = [(0.0, 140.0)]


def alert(raised_s, subsystem="propulsion", severity="warning"):
    return Alert("", "", 1, None, "", severity, subsystem, "", (), raised_s, raised_s, None, 1.0, "")


@pytest.mark.parametrize(
    ("changes", "raised", "found", "delay_s", "false", "healthy_s"),
    [
        ({}, [99.4, 99.5, 120], 99.5, 0.0, 1, 100),
        ({}, [103], 103, 3.0, 0, 100),
        ({"impact_s": 102.0}, [103], None, None, 0, 100),
        ({"onset_s": None}, [3], 3, None, 0, 0),
        ({"by_s": 102.0, "impact_s": 100.0}, [20, 101], 101, None, 0, 0),
        ({"by_s": 102.0}, [89, 103], None, None, 0, 0),
        ({"fault": "none", "onset_s": None}, [5, 50], None, None, 2, 130),
        ({"fault": "none", "onset_s": None, "airborne_s": None}, [], None, None, 0, 140),
        ({"fault": "none", "onset_s": None, "ignored": ("propulsion",)}, [5], None, None, 0, 130),
        ({"fault": "unknown"}, [5], None, None, 0, 0),
    ],
)
def test_the_rules(changes, raised, found, delay_s, false, healthy_s):
    outcome = score(replace(FAULT, **changes), [alert(time_s) for time_s in raised], FLIGHTS)
    assert (outcome.finder and outcome.finder.raised_s, outcome.delay_s) == (found, delay_s)
    assert (len(outcome.false_alarms), outcome.healthy_s) == (false, healthy_s)


def test_notices_and_link_alerts_are_not_alarms():
    outcome = score(
        FAULT, [alert(5, "link"), alert(101, severity="info"), alert(104, "imu"), alert(105)], FLIGHTS
    )
    assert (outcome.delay_s, outcome.is_named, outcome.false_alarms) == (4.0, False, [])


def test_an_ignored_subsystem_is_neither_false_nor_a_find():
    label = replace(FAULT, ignored=("compass",))
    outcome = score(label, [alert(5, "compass"), alert(101, "compass"), alert(104)], FLIGHTS)
    assert (outcome.delay_s, outcome.is_named, outcome.false_alarms) == (4.0, True, [])


def test_only_time_in_the_air_before_the_onset_is_healthy():
    assert score(FAULT, [], [(10, 30), (80, 120), (125, 130)]).healthy_s == 40
    assert score(FAULT, [], []).healthy_s == 0


def test_the_summary():
    figures = summarize(
        [score(FAULT, alerts, FLIGHTS) for alerts in ([alert(101)], [alert(9), alert(104, "gps")], [])]
    )
    assert (figures.faults, figures.found, figures.named, figures.mean_delay_s) == (3, 2, 1, 2.5)
    assert figures.false_alarms_an_hour == 12


@given(st.lists(st.floats(0, 130)))
def test_the_order_of_alerts_does_not_matter(times):
    assert score(FAULT, list(map(alert, times)), FLIGHTS) == score(
        FAULT, list(map(alert, sorted(times))), FLIGHTS
    )
