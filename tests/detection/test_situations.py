"""Faults in awkward circumstances, and awkward circumstances with no fault."""

import random

import pytest

from flightwatch.config import Config
from flightwatch.telemetry.samples import MODE, UNHEALTHY
from tests.detection.flights import (
    METRES_A_DEGREE,
    ONSET_S,
    alarms,
    beside,
    fly,
    frozen,
    gap,
    growing,
    lost,
    plus,
    pulse,
    reads,
    replayed,
    rise,
    slowed,
    spoilt,
    times,
    told,
)
from tests.detection.simulation import later

FAULTS = {  # the vehicle, the stream, its change, and the first channel of the alarm
    "weak motor": ("copter", "output", plus(0, 0.12), "output.2"),
    "gyro bias": ("copter", "gyro", plus(0.2), "gyro.x"),
    "accelerometer bias": ("plane", "accel", plus(0, 0, 3), "accel.z"),
    "compass offset": ("plane", "mag", plus(0, 0, 30e-6), "mag.z"),
    "vibration": ("copter", "vibration", times(7, 3, 3), "vibration.x"),
    "engine": ("plane", "current", times(0.2), "current"),
    "elevator": ("plane", "attitude_target", plus(0, -0.35), "attitude.pitch"),
    "blocked pitot": ("plane", "pitot", times(0.25), "pitot"),
}
each_fault = pytest.mark.parametrize(("vehicle", "stream", "change", "channel"), FAULTS.values(), ids=FAULTS)
WEAK_MOTOR = spoilt("output", plus(0, 0.12))


def blamed(samples, config=None):
    return [alarm.channels[0] for alarm in alarms(samples, config)]


@each_fault
def test_a_gap_at_the_onset_hides_nothing(vehicle, stream, change, channel):
    (alarm,) = alarms(fly(vehicle, spoilt(stream, change), gap(ONSET_S - 0.1, ONSET_S + 0.5)))
    assert alarm.channels[0] == channel and alarm.raised_s < ONSET_S + 5


@pytest.mark.parametrize(
    ("edit", "subsystem"),
    [
        (frozen("accel"), "imu"),
        (spoilt("baro", plus(120)), "barometer"),
        (spoilt("gps", plus(30 / METRES_A_DEGREE)), "gps"),
    ],
    ids=["frozen accelerometer", "barometer step", "GPS jump"],
)
@pytest.mark.parametrize("gap_s", [0.5, 3])
def test_a_gap_hides_no_step_and_no_freeze(edit, subsystem, gap_s):
    (alarm,) = alarms(fly("copter", edit, gap(ONSET_S - 0.1, ONSET_S + gap_s)))
    assert alarm.subsystem == subsystem


@each_fault
def test_an_alert_stays_open_through_gaps_while_its_fault_lasts_and_then_closes(
    vehicle, stream, change, channel
):
    (alarm,) = alarms(fly(vehicle, spoilt(stream, change, ONSET_S, 75), gap(45, 53), seconds=110))
    assert alarm.channels[0] == channel and 74 < alarm.ended_s < 105


@pytest.mark.parametrize("vehicle", ["copter", "plane"])
def test_sensors_that_stepped_stay_suspect_for_as_long_as_they_are_off(vehicle):
    steps = spoilt("gps", plus(30 / METRES_A_DEGREE), 40), spoilt("baro", plus(120))
    found = alarms(fly(vehicle, *steps, seconds=105))
    assert [(alarm.subsystem, alarm.ended_s) for alarm in found] == [("barometer", None), ("gps", None)]


@pytest.mark.parametrize(
    "edit",
    [
        spoilt("baro", plus(120), ONSET_S, 45),
        spoilt("gps", plus(30 / METRES_A_DEGREE), ONSET_S, 45),
        spoilt("baro", lambda values, seconds: (values[0] + 8 * (15 - seconds),), ONSET_S, 45),
    ],
    ids=["barometer steps back", "GPS steps back", "barometer fades back"],
)
def test_a_sensor_that_comes_back_closes_its_alert(edit):
    (alarm,) = alarms(fly("copter", edit, seconds=62))
    assert alarm.ended_s == pytest.approx(45, abs=8)


@pytest.mark.parametrize(
    ("stream", "subsystem"),
    [
        ("accel", "imu"),
        ("mag", "compass"),
        ("baro", "barometer"),
        ("pitot", "airspeed"),
    ],
)
def test_a_sensor_that_drops_to_zero_is_named(stream, subsystem):
    (alarm,) = alarms(fly("plane", spoilt(stream, times(0, 0, 0))))
    assert alarm.subsystem == subsystem


@pytest.mark.parametrize("vehicle", ["copter", "plane"])
def test_a_link_that_loses_a_third_raises_nothing_and_hides_no_gross_fault(vehicle):
    chance = random.Random(0)
    samples = [sample for sample in fly(vehicle, spoilt("gyro", plus(0.3), 35)) if chance.random() > 0.33]
    (alarm,) = alarms(samples)
    assert alarm.channels[0] == "gyro.x" and alarm.raised_s > 35


def test_losing_the_stream_is_no_evidence_of_health():
    (alarm,) = alarms(fly("copter", WEAK_MOTOR, spoilt("output", lost, 34), seconds=55))
    assert alarm.ended_s is None


def test_a_fault_outlasts_a_gap_long_enough_to_start_a_new_segment():
    result = replayed(fly("copter", WEAK_MOTOR, gap(35, 50), seconds=90))
    (alarm,) = result.alerts
    assert result.status.segments == 2 and alarm.ended_s is None


def test_a_fault_that_begins_within_such_a_gap_is_found():
    assert blamed(fly("copter", spoilt("output", plus(0, 0.05), 35), gap(30, 45), seconds=55)) == ["output.2"]


@pytest.mark.parametrize(
    ("vehicle", "edit", "channel"),
    [
        ("copter", spoilt("output", plus(0, 0.15)), "output.2"),
        ("plane", spoilt("gyro", plus(0.2)), "gyro.x"),
        ("plane", frozen("baro"), "baro"),
    ],
)
def test_a_gross_fault_is_found_in_a_log_that_starts_after_it(vehicle, edit, channel):
    assert blamed(fly(vehicle, edit, gap(0, ONSET_S + 3), seconds=55, climb=rise(1))) == [channel]


@pytest.mark.parametrize("height_m", [0, -15])
def test_a_fault_is_found_level_with_the_take_off_point_and_below_it(height_m):
    over_a_valley = {"speed": rise(6, 12, 4), "seconds": 50}
    over_a_valley["climb"] = lambda time: rise(1, 16)(time) * (1 - rise(1, 28)(time)) * (height_m - 20) / 12
    assert alarms(fly("copter", **over_a_valley)) == []
    (alarm,) = alarms(fly("copter", spoilt("output", plus(0, 0.12), 42), **over_a_valley))
    assert alarm.channels[0] == "output.2" and alarm.raised_s < 43.5


@pytest.mark.parametrize("motor", range(4))
def test_a_motor_that_weakens_just_after_take_off_is_found(motor):
    (alarm,) = alarms(fly("copter", spoilt("output", plus(*[0] * motor, 0.12), 7), seconds=20))
    assert alarm.channels[0] == f"output.{motor + 1}" and alarm.raised_s < 14


@pytest.mark.parametrize(
    ("vehicle", "first", "second", "channels"),
    [
        ("plane", FAULTS["vibration"], FAULTS["elevator"], ["vibration.x", "attitude.pitch"]),
        ("copter", FAULTS["vibration"], FAULTS["weak motor"], ["vibration.x", "output.2"]),
        ("copter", FAULTS["gyro bias"], FAULTS["weak motor"], ["gyro.x", "output.2"]),
        ("copter", FAULTS["weak motor"], FAULTS["gyro bias"], ["output.2", "gyro.x"]),
        ("copter", ("", "output", plus(0, 0, 0.12)), FAULTS["weak motor"], ["output.3", "output.2"]),
        ("plane", FAULTS["compass offset"], FAULTS["engine"], ["mag.z", "current"]),
    ],
)
def test_a_second_fault_gets_its_own_alert_and_both_stay_open(vehicle, first, second, channels):
    found = alarms(fly(vehicle, spoilt(*first[1:3]), spoilt(*second[1:3], 45), seconds=55))
    assert [(alarm.channels[0], alarm.ended_s) for alarm in found] == [(each, None) for each in channels]


def test_a_fault_that_comes_back_behind_another_is_raised_again():
    edits = (
        spoilt("output", plus(0, 0, 0.12), 22, 28),
        spoilt("gyro", plus(0.2), 40, 50),
        spoilt("output", plus(0, 0, 0.12), 45),
    )
    assert blamed(fly("copter", *edits, seconds=55)) == ["output.3", "gyro.x", "output.3"]


def test_what_a_fault_itself_sets_off_is_no_second_alert():
    shaking = spoilt("vibration", times(5, 5, 5), ONSET_S + 1)
    assert blamed(fly("copter", WEAK_MOTOR, shaking)) == ["output.2"]


@pytest.mark.parametrize(
    ("vehicle", "landing"),
    [
        *(("plane", (24, 3, 0.8, ground_m)) for ground_m in (20, 0, -15)),
        *(("copter", (24, 2, 0.5, ground_m)) for ground_m in (10, 0, -15)),
    ],
)
def test_landing_higher_or_lower_than_the_take_off_is_no_fault(vehicle, landing):
    result = replayed(fly(vehicle, wind=pulse(5, 10, 12, 3), landing=landing, seconds=62))
    assert result.alerts == [] and len(result.history.flights) == 1 and not result.status.airborne


@pytest.mark.parametrize("vehicle", ["copter", "plane"])
@pytest.mark.parametrize("rate_hz", [1, 2, 5])
def test_a_slow_compass_is_not_blamed_for_a_barometers_jump(vehicle, rate_hz):
    assert blamed(fly(vehicle, slowed("mag", rate_hz), spoilt("baro", plus(120)))) == ["baro"]


@pytest.mark.parametrize("vehicle", ["copter", "plane"])
@pytest.mark.parametrize("rate_hz", [1, 2, 4])
def test_a_healthy_flight_is_silent_over_a_slow_radio(vehicle, rate_hz):
    names = {name for _, name, values in fly(vehicle) if isinstance(values[0], float)}
    result = replayed(fly(vehicle, *(slowed(name, rate_hz) for name in sorted(names))))
    assert result.alerts == [] and result.history.airborne_s > 30


@pytest.mark.parametrize("vehicle", ["copter", "plane"])
def test_a_compass_offset_is_put_down_to_its_own_axis(vehicle):
    assert blamed(fly(vehicle, spoilt("mag", plus(0, 25e-6)), seconds=110)) == ["mag.y"]


def test_a_second_battery_is_named():
    second = beside("voltage", "voltage2"), beside("current", "current2")
    (alarm,) = alarms(fly("copter", *second, spoilt("voltage2", growing(times(0.7), 8))))
    assert alarm.message.startswith("Battery 2 ")


def test_one_wild_voltage_is_no_sag():
    assert alarms(fly("copter", spoilt("voltage", reads(60.0), 25, 25.1))) == []


def test_a_sensor_that_is_not_fitted_raises_nothing_and_is_not_watched():
    result = replayed(fly("copter", spoilt("mag", reads(0.0, 0.0, 0.0), 0)))
    assert result.alerts == [] and result.history.coverage["compass"].state == "not_watched"
    assert result.history.watched_s["compass"] == 0 < result.history.watched_s["imu"]


@pytest.mark.parametrize(("mode", "kinds"), [("LOITER", ["loss_of_control"]), ("ACRO", [])])
def test_being_upside_down_is_a_fault_only_in_a_levelling_mode(mode, kinds):
    found = alarms(fly("copter", told(MODE, mode), roll=rise(3.0), is_asked=False))
    assert [(alarm.kind, alarm.severity) for alarm in found] == [(kind, "critical") for kind in kinds]


def test_muting_and_sensitivity():
    slight, plain = fly("copter", spoilt("output", plus(0, 0.012))), fly("copter", WEAK_MOTOR)
    assert blamed(slight) == [] and blamed(slight, Config(sensitivity={"propulsion": 4})) == ["output.2"]
    for muted in ("propulsion", "output", "output.2"):
        assert alarms(plain, Config(muted=frozenset({muted}))) == []
    assert blamed(plain, Config(muted=frozenset({"output.1"}))) == ["output.2"]
    assert replayed(plain, Config(muted=frozenset({"mag"}))).history.coverage["compass"].state == "muted"


def test_the_autopilots_complaint_adds_weight_unless_it_is_muted():
    def peak(*edits, muted=()):
        samples = fly("copter", spoilt("gyro2", plus(0.06)), *edits)
        timeline = replayed(samples, Config(muted=frozenset(muted))).history.timeline
        return max(moment.scores["imu"] for moment in timeline if ONSET_S < moment.time_s < ONSET_S + 2)

    complaint = told(UNHEALTHY, "imu")
    assert peak(complaint) > 1.2 * peak() and peak(complaint, muted=["autopilot"]) == peak()


@pytest.mark.parametrize("origin_s", [-5000, 1.8e9])
@pytest.mark.parametrize(
    "edit", [spoilt("output", plus(0, 0.12), ONSET_S, 33), spoilt("mag", lost)], ids=["motor", "silence"]
)
def test_time_may_count_from_anything(origin_s, edit):
    samples = fly("copter", edit)
    (usual,), (moved,) = alarms(samples), alarms(later(samples, origin_s))
    assert moved.channels == usual.channels
    assert (moved.raised_s, moved.ended_s) == pytest.approx((usual.raised_s, usual.ended_s), abs=0.6)
