"""The alert manager, driven by symptoms that the tests raise and lower."""

import pytest

from flightwatch.alerts.catalogue import INSPECT, LAND_NOW, UNCLASSIFIED
from flightwatch.alerts.incident import CORRECTABLE_S
from flightwatch.alerts.manager import PROOF_S, AlertManager
from flightwatch.alerts.review import Review
from flightwatch.decision.symptom import CLOSING_S, Symptom
from flightwatch.telemetry.clock import Clock


class PlainReviewer:
    def review(self, symptom, now, blamed=()):
        return Review(symptom.channels, now - 0.5, None)

    def channels(self, symptom):
        return symptom.channels

    def classify(self, symptom, since_onset_s):
        return ("bias", 0.9) if since_onset_s > 2 else (UNCLASSIFIED, 0.0)


class Bench:
    def __init__(self):
        self.now, self.outcomes, self.events, self.symptoms = 10.0, [], [], {}
        self.manager = AlertManager(
            "test", "run", "bundle", Clock(), PlainReviewer(), lambda _, kind: self.outcomes.append(kind)
        )

    @property
    def alerts(self):
        return list({event.alert.id: event.alert for event in self.events}.values())

    def run(self, seconds, **scores):
        """By fault, each symptom's score for this long. A digit at the end is the number of a motor."""
        for name in scores.keys() - self.symptoms.keys():
            symptom = self.symptoms[name] = Symptom(name, name.rstrip("1234"))
            symptom.channels, symptom.part = (name,), name
            symptom.motor = int(name[-1]) if name[-1].isdigit() else None
        for _ in range(round(10 * seconds)):
            self.now += 0.1
            for name, symptom in sorted(self.symptoms.items()):
                symptom.follow(self.now, 0.1, scores.get(name, 0.0), scores.get(name, 0.0) < 0.5)
            stirring = [
                each for _, each in sorted(self.symptoms.items()) if each.is_raised or each.score >= 0.5
            ]
            self.events += self.manager.update(self.now, stirring)
        return self

    def land(self):
        self.events += self.manager.end_flight(self.now, {"lane/motor1": [1.0], "lane/gyro": [2.0]})
        self.symptoms = {}
        return self

    def prove(self, seconds, **scores):
        for _ in range(seconds):
            self.now += 1
            self.events += self.manager.prove(self.now, scores)
        return self


def test_an_alert_opens_at_the_threshold_keeps_its_peak_and_ends_when_the_fault_did():
    bench = Bench().run(2, gyro=0.9)
    assert bench.events == []
    (alert,) = bench.run(1, gyro=1.1).run(2, gyro=4).run(20, gyro=0.7).run(CLOSING_S + 1).alerts
    assert (alert.raised_s, alert.onset_s, alert.ended_s, alert.score) == (12.1, 11.6, 35.0, 4)
    changes = [event.change for event in bench.events]
    assert changes == ["opened", *["updated"] * (len(changes) - 2), "closed"] and len(changes) < 8


def test_a_sensors_fault_gets_its_kind_once_enough_of_it_is_seen():
    bench = Bench().run(4, gyro=2)
    assert (bench.events[0].alert.kind, bench.alerts[0].kind) == (UNCLASSIFIED, "bias")


def test_a_better_name_replaces_the_first_within_two_seconds():
    bench = Bench().run(CORRECTABLE_S - 0.5, vibration=2).run(1, vibration=2, motor1=2)
    (alert,), first = bench.alerts, bench.events[0].alert
    assert (alert.subsystem, alert.raised_by, alert.action) == ("propulsion", "motor1", LAND_NOW)
    assert (alert.raised_s, alert.onset_s) == (first.raised_s, first.onset_s)


def test_and_after_that_is_a_second_alert():
    bench = Bench().run(CORRECTABLE_S + 0.5, vibration=2).run(1, vibration=2, motor1=2)
    assert [alert.subsystem for alert in bench.alerts] == ["airframe", "propulsion"]


@pytest.mark.parametrize(("score", "subsystem"), [(0.9, "propulsion"), (0.3, "airframe")])
def test_evidence_short_of_an_alarm_still_names_the_cause(score, subsystem):
    (alert,) = Bench().run(10, vibration=2, motor1=score).alerts
    assert (alert.subsystem, alert.ended_s) == (subsystem, None)


def test_an_effect_does_not_keep_its_cause_open_and_is_judged_afresh():
    bench = Bench().run(3, motor1=2).run(3, motor1=2, vibration=2).run(CLOSING_S + 1, vibration=2)
    (alert,) = bench.alerts
    assert alert.ended_s == 16 and bench.symptoms["vibration"].is_stale


@pytest.mark.parametrize(("apart_s", "count"), [(0.5, 1), (5, 2)])
def test_a_second_motor_is_a_second_alert_unless_the_first_drags_it_along(apart_s, count):
    assert len(Bench().run(apart_s, motor1=2).run(1, motor1=2, motor2=2).alerts) == count


def test_a_note_becomes_an_alarm_that_is_raised_when_it_does():
    bench = Bench().run(4, imu_spike=2)
    assert not bench.alerts[0].is_alarm
    (alert,) = bench.run(1, imu_spike=2, imu_spikes=2).alerts
    assert (alert.severity, alert.raised_s) == ("warning", 14.1)


def test_a_note_hides_no_alarm():
    bench = Bench().run(1, compass_spike=2).run(1, compass_spike=2, gyro=2)
    assert [alert.subsystem for alert in bench.alerts if alert.is_alarm] == ["imu"]


def test_what_a_fault_ends_in_makes_its_alert_worse_and_the_wreck_raises_nothing():
    bench = Bench().run(3, motor1=2).run(1, motor1=2, loss_of_control=2).run(0.2, impact=3)
    (alert,) = bench.run(5, imu_stuck=2, battery=2).alerts
    assert (alert.subsystem, alert.severity, alert.action) == ("propulsion", "critical", INSPECT)
    assert alert.message.endswith("; then loss of control; then impact")
    assert bench.outcomes == ["loss_of_control", "impact"]


def test_a_crash_long_after_another_alarm_is_news_of_its_own():
    bench = Bench().run(60, compass=2).run(0.2, compass=2, impact=2)
    assert [alert.subsystem for alert in bench.alerts] == ["compass", "airframe"]


def test_a_sensor_that_is_jarred_by_a_blow_is_not_its_cause():
    (alert,) = Bench().run(0.2, accel=2).run(0.2, accel=2, impact=2).alerts
    assert (alert.subsystem, alert.kind) == ("airframe", "impact")


@pytest.mark.parametrize("fault", ["impact", "hard_landing"])
def test_a_blow_leaves_a_mark_until_a_later_flight_is_sound(fault):
    bench = Bench().run(0.2, **{fault: 2}).run(30).land()
    assert bench.alerts[0].ended_s is None
    assert bench.prove(PROOF_S, airframe=0.1).alerts[0].ended_s


def test_a_warning_of_a_hard_landing_becomes_it_or_ends_with_the_flight():
    (alert,) = Bench().run(1, descent=2).run(0.2, hard_landing=2).land().alerts
    assert (alert.action, alert.ended_s) == (INSPECT, None)
    assert Bench().run(1, descent=2).land().alerts[0].ended_s == 11


def test_landing_closes_only_notes_and_what_was_seen_to_be_over():
    bench = Bench().run(3, motor1=2, barometer=2, compass_spike=2).run(4, motor1=2, compass_spike=2).land()
    assert [alert.subsystem for alert in bench.alerts if alert.ended_s is None] == ["propulsion"]
    (fault,) = bench.manager.open_faults({})
    assert (fault.fault, fault.motor, fault.references) == ("motor", 1, {"lane/motor1": [1.0]})


def test_a_carried_alarm_closes_only_after_an_unbroken_spell_of_health():
    bench = Bench().run(3, motor1=2).land().prove(3 * PROOF_S, imu=0.0)
    bench.prove(PROOF_S - 1, propulsion=0.1).prove(1, propulsion=0.8).prove(PROOF_S - 1, propulsion=0.1)
    assert bench.alerts[0].ended_s is None
    assert bench.prove(1, propulsion=0.1).events[-1].change == "closed"


def test_a_carried_alarm_whose_fault_is_back_stays_one_alert():
    (alert,) = Bench().run(3, motor1=2).land().run(3, motor1=3).prove(2 * PROOF_S, propulsion=0.0).alerts
    assert (alert.ended_s, alert.score) == (None, 3)


def test_a_carried_alarm_hides_no_other_motor():
    assert len(Bench().run(3, motor1=2).land().run(3, motor2=2).alerts) == 2


def test_a_carried_alarm_hides_no_other_fault_of_its_subsystem():
    bench = Bench().run(0.2, hard_landing=2).run(15).land().run(3, vibration=2)
    assert any("ibration" in alert.message and alert.action != INSPECT for alert in bench.alerts)


def test_a_passing_note_does_not_close_a_carried_alarm():
    bench = Bench().run(3, gyro=2).land().run(0.2, imu_spike=2).run(CLOSING_S + 1)
    assert bench.alerts[0].ended_s is None


def test_a_second_battery_that_runs_out_is_told():
    bench = Bench().run(20, battery=2)
    bench.symptoms["second"] = second = Symptom("battery2", "battery")
    second.part, second.channels = "battery 2", ("voltage2",)
    assert any("Battery 2" in alert.message for alert in bench.run(1, battery=2, second=2).alerts)


def test_a_repair_closes_only_its_own_alarm():
    bench = Bench().run(3, motor1=2, compass=2).land()
    motor = next(alert for alert in bench.alerts if alert.subsystem == "propulsion")
    (event,) = bench.manager.close_alarms(bench.now, [motor.id, "no such id"])
    assert (event.change, event.alert.id, len(bench.manager.open_faults({}))) == ("closed", motor.id, 1)
