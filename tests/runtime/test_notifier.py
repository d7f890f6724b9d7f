from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from flightwatch.alerts.alert import Alert, AlertEvent
from flightwatch.decision.status import Watch
from flightwatch.runtime.notifier import BLIND, BURST, PilotNotifier
from flightwatch.runtime.pilot_text import CRITICAL, ERROR, WARNING, PilotText
from flightwatch.telemetry.streams import SUBSYSTEMS

MOTOR = Alert(
    "a", "mav1", 1, None, "test", "warning", "propulsion", "thrust_loss", (), 1.0, 1.2, None, 1.5,
    "Motor 1 is losing thrust: it is driven harder", "land soon",
)  # fmt: skip


def watches(**states):
    return {
        name: Watch(state, 0.0, (), "")
        for name, state in {"imu": "watched", "gps": "watched", **states}.items()
    }


class Pilot:
    def __init__(self):
        self.notifier, self.now_s = PilotNotifier(), 100.0

    def hear(self, seconds, *alerts, armed=True, covered=watches(), problems=(), briefing=list):  # noqa: B008
        self.notifier.follow(AlertEvent("updated", alert) for alert in alerts)
        heard = []
        for _ in range(round(seconds * 2)):
            self.now_s += 0.5
            heard += self.notifier.texts(self.now_s, armed, covered, problems, briefing)
        return heard


def flying():
    pilot = Pilot()
    pilot.hear(10)
    return pilot


def test_it_says_what_it_watches_at_every_arming_and_nothing_else():
    pilot = Pilot()
    covered = watches(compass="not_watched", power="muted", barometer="degraded")
    for _ in range(2):
        assert pilot.hear(30, armed=False, covered=covered) == []
        assert pilot.hear(600, covered=covered) == [
            PilotText(WARNING, "Flightwatch watching: IMU GPS"),
            PilotText(WARNING, "Flightwatch muted: power"),
            PilotText(WARNING, "Flightwatch partly watching: baro"),
            PilotText(ERROR, "Flightwatch NOT watching: compass"),
        ]


def test_the_briefing_comes_once_an_arming_and_the_worst_news_last():
    def briefing():
        return [(False, "checks passed"), (True, "Motor 3 down")]

    pilot, coverage = Pilot(), "Flightwatch watching: IMU GPS"
    for _ in range(2):
        assert pilot.hear(5, armed=False, briefing=briefing) == []
        assert [t.text for t in pilot.hear(9, briefing=briefing)] == [
            "checks passed",
            coverage,
            "Motor 3 down",
        ]
        assert pilot.hear(9, covered=BLIND, briefing=briefing) == [BLIND]
        assert [t.text for t in pilot.hear(9, briefing=briefing)] == [coverage]


def test_coverage_that_shrinks_is_told_once_and_a_blip_is_not():
    pilot = flying()
    assert pilot.hear(2, covered=watches(gps="not_watched")) + pilot.hear(20) == []
    assert pilot.hear(6, covered=watches(gps="degraded")) + pilot.hear(20) == []
    assert pilot.hear(60, covered=watches(gps="not_watched")) == [
        PilotText(ERROR, "Flightwatch NOT watching: GPS")
    ]
    assert pilot.hear(60) == [PilotText(WARNING, "Flightwatch watching: GPS")]


def test_arming_with_no_telemetry_is_not_met_with_silence():
    pilot = Pilot()
    assert pilot.hear(30, covered=BLIND) == [BLIND]
    assert pilot.hear(30) == [PilotText(WARNING, "Flightwatch watching: IMU GPS")]
    assert pilot.hear(30, covered=BLIND) == [BLIND]


def test_an_alarm_is_told_on_changes_of_state_and_repeated_only_when_critical():
    pilot = flying()
    assert pilot.hear(0.5, MOTOR) == [PilotText(ERROR, "Motor 1 is losing thrust: land soon")]
    assert pilot.hear(60, replace(MOTOR, score=9.0)) == []
    critical = replace(MOTOR, severity="critical", action="land now")
    assert pilot.hear(25, critical) == [PilotText(CRITICAL, "LAND NOW! Motor 1 is losing thrust")] * 3
    assert pilot.hear(60, replace(critical, ended_s=9.0)) == [
        PilotText(WARNING, "Ended: Motor 1 is losing thrust")
    ]


def test_an_open_alarm_is_not_repeated_on_the_ground_and_is_told_again_at_arming():
    pilot, critical = flying(), replace(MOTOR, severity="critical")
    (told,) = pilot.hear(60, critical, armed=False)
    assert pilot.hear(1)[0] == told


def test_info_and_link_alerts_are_not_for_the_pilot():
    assert flying().hear(30, replace(MOTOR, severity="info"), replace(MOTOR, id="b", subsystem="link")) == []


def test_an_alarm_never_waits_behind_other_news():
    pilot = Pilot()
    everything = watches(**dict.fromkeys(SUBSYSTEMS, "watched"))
    pilot.hear(0.5, covered=everything, problems=("bundle", "recording", "rates_overridden"))
    assert pilot.hear(0.5, MOTOR, covered=everything)[0].text == "Motor 1 is losing thrust: land soon"


def test_a_storm_is_rate_limited_and_every_alarm_gets_its_turn():
    storm = [replace(MOTOR, id=str(n), severity="critical", message=f"Fault {n}") for n in range(30)]
    heard = flying().hear(30, *storm)
    assert len(heard) <= BURST + 30 and len(set(heard)) == 30


def test_a_problem_is_told_at_once_and_again_at_arming():
    pilot = Pilot()
    (told,) = pilot.hear(60, armed=False, problems=("bundle", "clock"))
    assert "default" in told.text and told in pilot.hear(10, problems=("bundle",))


@given(
    st.dictionaries(st.sampled_from(SUBSYSTEMS), st.sampled_from(["watched", "degraded", "not_watched"])),
    st.text(),
)
def test_every_text_fits(states, message):
    pilot, alert = Pilot(), replace(MOTOR, message=message)
    problems = ("bundle", "rates_overridden", "engine_restarted", "recording")
    heard = pilot.hear(30, alert, covered=watches(**states), problems=problems)
    heard += pilot.hear(5, replace(alert, ended_s=2.0), covered=watches(**states))
    assert len(heard) >= 6 and all(len(text.text.encode("ascii")) <= 50 for text in heard)
