from hypothesis import given
from hypothesis import strategies as st

from flightwatch.decision.status import Watch
from flightwatch.history import History
from flightwatch.replay import Replay
from flightwatch.reports.table import printable, recording_text
from flightwatch.reports.verdict import of_replay
from tests.http.support import alert, status


def replayed(*alerts, airborne_s=60.0, coverage=None):
    history = History(airborne_s=airborne_s, coverage=coverage or status().subsystems)
    return Replay("kestrel", status(), history, list(alerts))


def test_healthy_needs_a_flight_and_something_watched():
    assert of_replay(replayed()).summary == "No alarm, with 2 of 4 subsystems watched"
    assert "Not watched: compass, power." in recording_text("a.tlog", [replayed()])
    assert of_replay(replayed(airborne_s=0.0)).state == "not_watching"
    assert of_replay(replayed(coverage={"imu": Watch("muted", 0.0, (), "")})).state == "not_watching"


def test_the_first_of_the_gravest_alarms_speaks_for_the_flight():
    alerts = [
        alert(severity="critical", subsystem="link", raised_s=1.0),
        alert(severity="warning", raised_s=2.0),
        alert(severity="critical", raised_s=3.0, message="the cause"),
        alert(severity="critical", raised_s=4.0),
    ]
    assert of_replay(replayed(alerts[0])).state == "healthy"
    assert of_replay(replayed(*alerts)).summary == "the cause"


@given(st.text(st.characters()))
def test_nothing_that_a_terminal_obeys_is_printed(text):
    assert printable(text).isprintable()
    assert printable(text) == text or not text.isprintable()
