import pytest

from flightwatch.alerts.catalogue import DIAGNOSES, message
from flightwatch.alerts.manager import AlertKeeper, Review
from flightwatch.decision.symptom import Symptom
from flightwatch.telemetry.clock import Clock


class Reviewer:
    def locate(self, symptom, now):
        return Review(symptom.channels, now, None)

    def classify(self, channel):
        return "bias", 0.9


def story(*spells):
    """Each spell is a symptom, and from when to when it shows. Returns the alerts as they end up."""
    keeper = AlertKeeper("vehicle", "run", "bundle", Clock(), Reviewer())
    symptoms = {name: Symptom(name, ("accel.x",), "it") for name, _, _ in spells}
    alerts = {}
    for hop in range(600):
        for name, symptom in symptoms.items():
            symptom.evidence = 2.0 * any(
                name == each and start <= hop / 10 < end for each, start, end in spells
            )
        for event in keeper.update(
            hop / 10, [symptom for symptom in symptoms.values() if symptom.score >= 1]
        ):
            assert (event.change == "opened") == (event.alert.id not in alerts)
            alerts[event.alert.id] = event.alert
    return list(alerts.values())


def test_a_flickering_fault_is_one_alert():
    (alert,) = story(("motor", 1, 2), ("motor", 8, 9), ("motor", 15, 16))
    assert (alert.raised_s, alert.ended_s, alert.score) == (1, 15.9, 2)
    assert len(story(("motor", 1, 2), ("motor", 20, 21))) == 2


@pytest.mark.parametrize(("second_s", "subsystem"), [(2.5, "imu"), (3.5, "compass")])
def test_the_subsystem_may_be_corrected_for_two_seconds(second_s, subsystem):
    (alert,) = story(("compass_step", 1, 9), ("gyro_bias", second_s, 9))
    assert (alert.subsystem, alert.raised_s, alert.kind) == (subsystem, 1, "bias")


def test_an_open_alert_hides_its_effects_and_nothing_else():
    assert len(story(("motor", 1, 30), ("vibration", 9, 30))) == 1
    assert len(story(("baro_step", 1, 30), ("motor", 9, 30))) == 2
    assert len(story(("motor", 1, 30), ("compass_stuck", 9, 30))) == 2


def test_what_follows_an_impact_is_not_taken_for_its_cause():
    (alert,) = story(("hard_landing", 1, 2), ("impact", 1.2, 2), ("imu_stuck", 1.5, 9))
    assert (alert.kind, alert.severity) == ("impact", "critical")


def test_a_notice_is_raised_anew_when_it_becomes_a_warning():
    (alert,) = story(("imu_spike", 1, 1.1), ("accel_bias", 5, 9))
    assert (alert.severity, alert.raised_s) == ("warning", 5)


@pytest.mark.parametrize("name", DIAGNOSES)
def test_every_headline_fits_a_statustext_that_says_it_has_ended(name):
    part = "the motor on output 12" if "motor" in name else "airspeed sensor"
    assert len(f"Ended: {message(DIAGNOSES[name], part).partition(': ')[0]}".encode("ascii")) <= 50
