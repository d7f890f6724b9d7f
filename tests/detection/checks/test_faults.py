"""Each kind of fault, put into a made-up flight, gives one alarm that names it."""

import math
from dataclasses import replace

import pytest

from flightwatch.config import Config
from flightwatch.telemetry.samples import AIRFRAME, MODE, OUTPUT_ROLE
from flightwatch_training.train.calibration import profile_airframe
from tests.detection.simulation import NO_NETWORKS, alarms, copter_flight, freeze, later, offset, run, spoil

FLIGHT = copter_flight(70)
ONSET_S = 45.0


def silence(values, seconds):
    return None


FAULTS = {
    "weak motor": ("output", offset(2, 0.08), "propulsion", "thrust_loss", "output.3", 1),
    "accel bias": ("accel", offset(1, 4.0), "imu", "bias", "accel.y", 1.5),
    "gyro bias": ("gyro", offset(0, 0.15), "imu", "bias", "gyro.x", 1.5),
    "gyro drift": ("gyro", lambda v, t: (v[0], v[1] + 0.01 * t, v[2]), "imu", "drift", "gyro.y", 8),
    "one axis stuck": ("accel", freeze(0), "imu", "constant", "accel.x", 1),
    "compass offset": ("mag", offset(1, 1e-5), "compass", "bias", "mag.y", 1),
    "compass stuck": ("mag", freeze(0, 1, 2), "compass", "constant", "mag.x", 1),
    "baro step": ("baro", offset(0, 60), "barometer", "bias", "baro", 1),
    "baro drift": ("baro", lambda v, t: (v[0] - 8 * t,), "barometer", "drift", "baro", 10),
    "baro stuck": ("baro", freeze(0), "barometer", "constant", "baro", 1.5),
    "GPS jump": ("gps", offset(0, 1e-4), "gps", "jump", "gps.latitude", 1),
    "vibration": (
        "vibration",
        lambda v, _: (v[0] * 8, v[1] * 2, v[2] * 2),
        "airframe",
        "vibration",
        "vibration.x",
        3,
    ),
    "battery sag": ("voltage", lambda v, t: (v[0] - min(t, 3),), "power", "sag", "voltage", 4),
    "silent compass": ("mag", silence, "compass", "silent", "mag.x", 3),
    "silent barometer": ("baro", silence, "barometer", "silent", "baro", 3),
    "silent GPS": ("gps", silence, "gps", "silent", "gps.latitude", 4),
    "gyro reads NaN": ("gyro", lambda v, _: (math.nan, *v[1:]), "imu", "silent", "gyro.x", 3),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_one_alarm_names_the_fault(fault):
    stream, change, subsystem, kind, channel, within_s = FAULTS[fault]
    (alarm,) = alarms(spoil(FLIGHT, stream, change, ONSET_S))
    assert (alarm.subsystem, alarm.kind, alarm.channels[0]) == (subsystem, kind, channel)
    assert ONSET_S - 1 <= alarm.onset_s <= alarm.raised_s
    assert ONSET_S <= alarm.raised_s <= ONSET_S + within_s


@pytest.mark.parametrize("rate_hz", [1, 4, 10, 50, 200])
def test_a_healthy_flight_is_silent(rate_hz):
    result = run(copter_flight(40, rate_hz, seed=rate_hz))
    assert result.alerts == [] and result.history.airborne_s > 30


def test_a_lone_spike_is_a_notice_and_several_are_a_warning():
    samples = spoil(FLIGHT, "gyro", offset(1, 0.2), ONSET_S, ONSET_S + 0.01)
    assert [(alert.severity, alert.kind, alert.channels[0]) for alert in run(samples).alerts] == [
        ("info", "instant", "gyro.y")
    ]
    for more in (1, 2, 3):
        samples = spoil(samples, "gyro", offset(1, 0.2), ONSET_S + more, ONSET_S + more + 0.01)
    (alert,) = run(samples).alerts
    assert alert.severity == "warning" and alert.raised_s == pytest.approx(ONSET_S + 3, abs=0.3)


def test_a_motor_is_named_by_its_role():
    roles = [(0.0, OUTPUT_ROLE, (number, f"motor {5 - number}")) for number in range(1, 5)]
    (alarm,) = alarms(roles + spoil(FLIGHT, "output", offset(0, 0.08), ONSET_S))
    assert alarm.message.startswith("Motor 4 ") and alarm.channels[0] == "output.1"


@pytest.mark.parametrize("shifts", [(-0.1,) * 4, (0.05, 0.05, -0.05, -0.05), (0.04, -0.04, 0, 0)])
def test_a_released_or_shifted_payload_is_no_fault(shifts):
    assert (
        alarms(spoil(FLIGHT, "output", lambda v, _: tuple(map(sum, zip(v, shifts, strict=True))), ONSET_S))
        == []
    )


def test_a_sag_under_more_load_is_no_fault():
    loaded = spoil(FLIGHT, "current", lambda v, _: (3 * v[0],), ONSET_S, ONSET_S + 5)
    assert alarms(spoil(loaded, "voltage", lambda v, _: (0.83 * v[0],), ONSET_S, ONSET_S + 5)) == []


def test_a_poor_fix_may_wander_and_drop_out():
    indoors = spoil(FLIGHT, "gps_quality", lambda *_: (3.0, 5.0, 3.5), 0)
    assert alarms(spoil(spoil(indoors, "gps", offset(0, 3e-4), 30), "gps", silence, 50)) == []


def test_a_sensor_that_is_not_fitted_is_not_watched():
    result = run(spoil(FLIGHT, "mag", lambda *_: (0.0, 0.0, 0.0), 0))
    assert result.alerts == [] and result.history.coverage["compass"].state == "not_watched"
    assert result.history.watched_s["compass"] == 0 < result.history.watched_s["imu"]


@pytest.mark.parametrize(("mode", "kinds"), [("LOITER", ["loss_of_control"]), ("ACRO", [])])
def test_being_upside_down(mode, kinds):
    upset = spoil(FLIGHT, "attitude", lambda v, t: (min(3.0, 4 * t), *v[1:]), ONSET_S)
    samples = [(0.0, MODE, (mode,)), *(each for each in upset if each[1] not in ("accel", "gyro", "mag"))]
    assert [(alarm.kind, alarm.severity) for alarm in alarms(samples)] == [
        (kind, "critical") for kind in kinds
    ]


def test_an_impact_makes_the_open_alert_critical():
    samples = spoil(FLIGHT, "output", offset(0, 0.3), ONSET_S)
    for stream, size in (("accel", -200), ("gyro", 8)):
        samples = spoil(samples, stream, offset(2, size), ONSET_S + 4, ONSET_S + 4.05)
    (alarm,) = alarms(samples)
    assert (alarm.subsystem, alarm.severity) == ("propulsion", "critical") and alarm.message.endswith(
        "impact"
    )


def test_a_muted_sensor_shows_as_muted():
    assert run(FLIGHT, Config(muted=frozenset({"mag"}))).history.coverage["compass"].state == "muted"


def test_an_open_alert_does_not_hide_a_later_weak_motor():
    shaking = spoil(FLIGHT, "vibration", lambda values, _: tuple(5 * value for value in values), 30)
    assert [alarm.subsystem for alarm in alarms(spoil(shaking, "output", offset(1, 0.15), 55))] == [
        "airframe",
        "propulsion",
    ]


def test_a_fault_outlasts_a_gap_in_the_data():
    (alarm,) = alarms(
        [sample for sample in spoil(FLIGHT, "output", offset(1, 0.15), 30) if not 40 < sample[0] < 46]
    )
    assert alarm.ended_s is None


def test_it_watches_below_the_take_off_point():
    samples = [
        sample for sample in spoil(FLIGHT, "output", offset(1, 0.15), 50) if sample[1] not in ("baro", "gps")
    ]
    (alarm,) = alarms(spoil(samples, "height", lambda v, t: (v[0] - min(30, 2 * t),), 20))
    assert alarm.subsystem == "propulsion"


def test_one_wild_voltage_is_no_sag():
    assert alarms(spoil(FLIGHT, "voltage", lambda *_: (60.0,), 30, 30.1)) == []


@pytest.mark.parametrize(
    ("stream", "change", "subsystem"),
    [
        ("output", lambda values, _: (0.5, 0.5, -1.0, -1.0, *values), "propulsion"),
        ("baro", freeze(0), "barometer"),
        ("gps_quality", lambda *_: (3.0, 12.0, 2.5), "gps"),
    ],
)
def test_a_check_that_can_find_nothing_shows_as_degraded(stream, change, subsystem):
    assert run(spoil(FLIGHT, stream, change, 3)).status.subsystems[subsystem].state == "degraded"


def test_muting_and_sensitivity():
    slight, plain = (spoil(FLIGHT, "output", offset(0, size), ONSET_S) for size in (0.008, 0.08))
    assert alarms(slight) == [] and len(alarms(slight, Config(sensitivity={"propulsion": 3}))) >= 1
    for muted in ("propulsion", "output", "output.1"):
        assert alarms(plain, Config(muted=frozenset({muted}))) == []
    assert len(alarms(plain, Config(muted=frozenset({"output.2"})))) == 1
    assert run(plain, Config(muted=frozenset({"propulsion"}))).history.coverage["propulsion"].state == "muted"


@pytest.fixture(scope="module")
def profiled():
    profile = profile_airframe(
        [(run(copter_flight(30, 10), bundle=NO_NETWORKS, keep_grid=True).history, math.inf)]
    )
    return replace(NO_NETWORKS, manifest=replace(NO_NETWORKS.manifest, airframe_profile=profile))


def test_a_profile_finds_what_is_there_from_take_off(profiled):
    shaking = copter_flight(30, 10, seed=1, shake=2.0)
    assert alarms(shaking) == [] == alarms(copter_flight(30, 10, seed=1), bundle=profiled)
    (alarm,) = alarms(shaking, bundle=profiled)
    assert alarm.subsystem == "airframe" and alarm.raised_s < 14
    (alarm,) = alarms(spoil(copter_flight(30, 10, seed=1), "output", offset(1, 0.1), 0), bundle=profiled)
    assert (alarm.subsystem, alarm.channels) == ("propulsion", ("output.2",))


def test_a_profile_that_does_not_fit_says_so_once(profiled):
    shaking = copter_flight(25, 10, shake=2.0)
    flights = [sample for number in range(5) for sample in later(shaking, 100 * number)]
    assert [alert.kind for alert in run(flights, bundle=profiled).alerts] == [
        "vibration",
        "vibration",
        "misfit",
    ]
    for stream, other in (("voltage", (25.0,)), (AIRFRAME, ("plane",))):
        another = spoil(flights, stream, lambda *_, other=other: other, 0)
        assert [alert.kind for alert in run(another, bundle=profiled).alerts] == ["misfit"]
