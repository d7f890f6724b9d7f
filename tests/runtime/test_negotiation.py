import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega as mav

from flightwatch.config import Config, CustomField
from flightwatch.runtime.mavlink import rates
from tests.runtime.autopilot import ESCS, Autopilot, encode
from tests.runtime.rig import FAST_SERIAL, Rig


def test_a_fast_serial_link_gets_full_rates_and_then_is_left_alone():
    rig = Rig(Autopilot(), FAST_SERIAL).run(8)
    wanted = {"RAW_IMU": 50, "ATTITUDE": 50, "ATTITUDE_TARGET": 25, "SERVO_OUTPUT_RAW": 25, "GPS_RAW_INT": 5}
    assert wanted.items() <= rig.autopilot.rates_hz.items()
    asked = len(rig.autopilot.messages("COMMAND_LONG"))
    assert len(rig.run(20).autopilot.messages("COMMAND_LONG")) == asked
    assert rig.link.settled and not rig.board.problems


def test_px4_is_asked_for_its_own_imu_message():
    autopilot = Rig(Autopilot("px4"), FAST_SERIAL).run(10).autopilot
    assert autopilot.rates_hz["HIGHRES_IMU"] == autopilot.rates_hz["ATTITUDE"] == 50
    assert not autopilot.requests_for("RAW_IMU")


def test_a_denied_rate_steps_down():
    plane = Autopilot("plane")
    del plane.parameters["SCHED_LOOP_RATE"]
    Rig(plane, FAST_SERIAL).run(15)
    assert plane.requests_for("RAW_IMU") == [50, 40] and plane.rates_hz["RAW_IMU"] == 40


def test_a_slow_loop_is_never_asked_for_a_rate_that_would_warn_the_pilot():
    plane = Rig(Autopilot("plane"), FAST_SERIAL).run(15).autopilot
    assert plane.requests_for("RAW_IMU") == [40] and not plane.warnings


@pytest.mark.parametrize(
    ("kind", "extras"),
    [
        ("copter", {ESCS, "SCALED_IMU2", "BATTERY_STATUS", "EKF_STATUS_REPORT", "EXTENDED_SYS_STATE"}),
        ("quadplane", {ESCS, "SCALED_IMU2", "ATTITUDE_TARGET", "NAV_CONTROLLER_OUTPUT"}),
        ("px4", {"SCALED_IMU2", "BATTERY_STATUS", "ESTIMATOR_STATUS", "EXTENDED_SYS_STATE"}),
    ],
)
def test_a_budget_of_12_brings_all_that_detection_can_use(kind, extras):
    rig = Rig(Autopilot(kind), budget=12_000).run(12)
    assert all(rig.autopilot.rates_hz[name] >= 2 for name in extras) and rig.link.settled
    assert rig.autopilot.rates_hz["ATTITUDE"] == 50 and rig.autopilot.rates_hz["SERVO_OUTPUT_RAW"] == 25
    assert {"firmware", "board_id"} <= {sample[1] for sample in rig.samples}


@pytest.mark.parametrize("budget", [None, 12_000])
def test_a_message_that_waits_for_a_fix_is_not_slow(budget):
    px4, waiting = Autopilot("px4", mode="onboard"), {"GLOBAL_POSITION_INT", "ATTITUDE"}
    rig = Rig(px4, budget=budget)
    for silent_s, flowing_s in ((21, 6.7), (0.9, 3), (3.1, 1), (12.3, 8)):
        px4.silent |= waiting
        rig.run(silent_s)
        px4.silent -= waiting
        rig.run(flowing_s)
    assert not px4.requests_for("GLOBAL_POSITION_INT") and not px4.requests_for("ATTITUDE")


def test_a_message_that_is_not_streamed_is_asked_for_once_it_has_data():
    px4 = Autopilot("px4", mode="minimal")
    px4.silent.add("ATTITUDE_TARGET")
    rig = Rig(px4, FAST_SERIAL).run(12)
    assert rig.link.settled and rig.link.comes_in_flight("attitude_target")
    px4.silent.remove("ATTITUDE_TARGET")
    assert rig.run(15).autopilot.rates_hz["ATTITUDE_TARGET"] == 25


def test_a_silent_message_in_a_fast_ardupilot_group_is_not_slow():
    plane = Autopilot("plane")
    plane.silent.add("NAV_CONTROLLER_OUTPUT")
    plane.override(20)
    link = Rig(plane).run(12).link
    assert not plane.requests_for("NAV_CONTROLLER_OUTPUT") and link.comes_in_flight("attitude_target")


@pytest.mark.parametrize("budget", [None, 12_000])
def test_streams_that_px4_has_slowed_on_a_full_link_are_not_lowered(budget):
    px4 = Autopilot("px4", mode="onboard")
    px4.throttle, before = 0.2, dict(px4.rates_hz)
    link = Rig(px4, budget=budget).run(40).link
    assert all(px4.rates_hz[name] >= rate for name, rate in before.items())
    assert "MAV_n_RATE" in link.fix_for({"accel": 10})


def test_a_message_that_the_autopilot_lacks_is_given_up():
    config = Config(custom_fields=(CustomField("custom.bus", "mavlink", "GENERATOR_STATUS", "bus_voltage"),))
    rig = Rig(Autopilot(), FAST_SERIAL, config).run(15)
    assert rig.autopilot.requests_for("GENERATOR_STATUS") == [5, 4, 1]


def test_old_ardupilot_is_asked_by_group_in_mavlink_1():
    rig = Rig(Autopilot("legacy"), FAST_SERIAL).run(15)
    assert rig.autopilot.rates_hz["RAW_IMU"] == rig.autopilot.rates_hz["ATTITUDE"] == 25
    assert {frame[0] for frame in rig.sent} == {0xFE}


@pytest.mark.parametrize("kind", ["copter", "plane", "quadplane", "px4", "legacy"])
@pytest.mark.parametrize("line_rate", [None, 5760])
def test_a_link_that_may_be_a_radio_gains_at_most_1500_bytes_a_second(kind, line_rate):
    before = Rig(Autopilot(kind), passive=True).run(1).bytes_per_s()
    rig = Rig(Autopilot(kind), line_rate).run(12)
    assert 300 < rig.bytes_per_s() - before <= 1500


def test_a_radio_on_a_fast_port_is_noticed():
    rig = Rig(Autopilot(), FAST_SERIAL)
    rig.neighbours = [encode(mav.MAVLink_radio_status_message(200, 200, 100, 0, 0, 0, 0), 51, 68)]
    assert rig.run(8).bytes_per_s() <= 1530


def test_a_stated_budget_is_used_and_kept():
    assert 3000 < Rig(Autopilot(), budget=4000).run(8).bytes_per_s() <= 4030


def test_a_higher_rate_is_never_lowered_even_through_short_outages():
    rig = Rig(Autopilot(), FAST_SERIAL)
    rig.autopilot.rates_hz |= {"RAW_IMU": 200, "VIBRATION": 20}
    for outage_s in (1.0, 1.5, 2.5, 5):
        rig.run(7.3).channel = lambda frames: []
        rig.run(outage_s).channel = list
    rig.run(5)
    assert (rig.autopilot.rates_hz["RAW_IMU"], rig.autopilot.rates_hz["VIBRATION"]) == (200, 20)
    assert not rig.board.problems


@pytest.mark.parametrize("kind", ["copter", "plane", "px4"])
def test_reboots_are_followed_by_requests_and_are_not_overrides(kind):
    rig = Rig(Autopilot(kind), FAST_SERIAL).run(10)
    for _ in range(3):
        rig.autopilot.reboot()
        assert rig.run(12).autopilot.rates_hz["ATTITUDE"] >= 40
    assert not rig.board.problems


def test_after_three_overrides_it_stops_asking_and_says_so():
    rig = Rig(Autopilot(), FAST_SERIAL).run(8)
    for restored_hz in (50, 50, 4, 4):
        assert "rates_overridden" not in rig.board.problems or restored_hz == 4
        rig.autopilot.override()
        assert rig.run(15).autopilot.rates_hz["RAW_IMU"] == restored_hz
    assert "3 times" in rig.board.problems["rates_overridden"]
    assert "ground station" in rig.link.fix_for({"accel": 4})


def test_a_px4_stream_that_someone_lowered_is_not_taken_for_a_full_link():
    rig = Rig(Autopilot("px4"), FAST_SERIAL).run(12)
    for name in ("HIGHRES_IMU", "ATTITUDE"):
        rig.autopilot.rates_hz[name] = 5
        assert rig.run(20).autopilot.rates_hz[name] == 50


def test_firmware_that_ignores_requests_for_a_message_still_gets_its_rates():
    px4 = Autopilot("px4", mode="minimal")
    px4.ignored_commands = {mav.MAV_CMD_REQUEST_MESSAGE}
    rig = Rig(px4, FAST_SERIAL).run(20)
    assert px4.rates_hz["ATTITUDE_TARGET"] == 25 and not rig.board.problems


def test_an_override_right_after_the_grant_is_noticed():
    rig = Rig(Autopilot(), FAST_SERIAL)
    while "SYSTEM_TIME" not in rig.autopilot.rates_hz:
        rig.run(0.06)
    rig.autopilot.override()
    assert rig.run(10).autopilot.rates_hz["RAW_IMU"] == 50


@pytest.mark.parametrize("loss", [0.2, 0.5])
def test_a_lossy_link_still_gets_its_rates_and_is_no_override(loss):
    chance = random.Random(1)
    rig = Rig(Autopilot(), FAST_SERIAL)
    rig.channel = lambda frames: [frame for frame in frames if chance.random() > loss]
    assert rig.run(60).autopilot.rates_hz["RAW_IMU"] == 50
    assert "rates_overridden" not in rig.board.problems
    stats = rig.link.stats()
    assert stats.lost_messages / (stats.messages + stats.lost_messages) == pytest.approx(loss, abs=0.03)


def test_unanswered_requests_are_reported_and_stay_rare():
    rig = Rig(Autopilot(), FAST_SERIAL)
    rig.cut_transmit_wire = True
    assert "transmit wire" in rig.run(60).board.problems["rates_unanswered"]
    assert len(rig.sent) < 120
    rig.cut_transmit_wire = False
    assert not rig.run(20).board.problems and rig.autopilot.rates_hz["RAW_IMU"] == 50


@given(st.floats(0, 20_000), st.booleans(), st.sampled_from(["plane", "multirotor", "vtol"]), st.booleans())
def test_shares_fit_any_budget(budget, is_px4, airframe, signed):
    needs = rates.wanted_messages(is_px4, airframe)
    sizes = {need.message: rates.frame_bytes(need.message, signed) for need in needs}
    shares = rates.allocate_rates(needs, sizes, budget)
    assert sum(rate * sizes[name] for name, rate in shares.items()) <= budget
    assert all(shares.get(need.message, 0) <= need.full_hz for need in needs)


def test_advice_tells_a_missing_sensor_from_a_small_budget():
    link = Rig(Autopilot("plane")).run(10).link
    assert link.fix_for({"pitot": 0}).startswith("fit an airspeed sensor")
    assert "--budget 12" in link.fix_for({"accel": 4})


def test_a_slow_line_is_not_told_to_spend_more():
    fix = Rig(Autopilot(), 5760).run(12).link.fix_for({"accel": 4})
    assert "SERIALn_BAUD" in fix and "--budget 12" not in fix
