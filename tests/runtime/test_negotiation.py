import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymavlink.dialects.v20 import ardupilotmega as mav

from flightwatch.config import Config, CustomField
from flightwatch.runtime.mavlink import rates
from tests.runtime.autopilot import Autopilot, encode
from tests.runtime.rig import FAST_SERIAL, Rig


def test_a_fast_serial_link_gets_full_rates_and_then_is_left_alone():
    rig = Rig(Autopilot(), FAST_SERIAL).run(8)
    wanted = {"RAW_IMU": 50, "ATTITUDE": 50, "ATTITUDE_TARGET": 25, "SERVO_OUTPUT_RAW": 25, "GPS_RAW_INT": 5}
    assert wanted.items() <= rig.autopilot.rates_hz.items()
    asked = len(rig.autopilot.messages("COMMAND_LONG"))
    assert len(rig.run(20).autopilot.messages("COMMAND_LONG")) == asked
    assert rig.link.settled and not rig.board.problems


def test_px4_is_asked_for_its_own_imu_message():
    autopilot = Rig(Autopilot("px4"), FAST_SERIAL).run(8).autopilot
    assert autopilot.rates_hz["HIGHRES_IMU"] == autopilot.rates_hz["ATTITUDE"] == 50
    assert not autopilot.requests_for("RAW_IMU")


def test_a_denied_rate_steps_down():
    rig = Rig(Autopilot("plane"), FAST_SERIAL).run(15)
    assert rig.autopilot.requests_for("RAW_IMU") == [50, 40]
    assert rig.autopilot.rates_hz["RAW_IMU"] == 40


def test_a_message_that_the_autopilot_lacks_is_given_up():
    config = Config(custom_fields=(CustomField("custom.bus", "mavlink", "GENERATOR_STATUS", "bus_voltage"),))
    rig = Rig(Autopilot(), FAST_SERIAL, config).run(15)
    assert rig.autopilot.requests_for("GENERATOR_STATUS") == [5, 4, 1]


def test_old_ardupilot_is_asked_by_group_in_mavlink_1():
    rig = Rig(Autopilot("legacy"), FAST_SERIAL).run(15)
    assert rig.autopilot.rates_hz["RAW_IMU"] == rig.autopilot.rates_hz["ATTITUDE"] == 25
    assert {frame[0] for frame in rig.sent} == {0xFE}


@pytest.mark.parametrize("kind", ["copter", "plane", "px4", "legacy"])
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
    rig = Rig(Autopilot(kind), FAST_SERIAL).run(8)
    for _ in range(3):
        rig.autopilot.reboot()
        assert rig.run(9).autopilot.rates_hz["ATTITUDE"] >= 40
    assert not rig.board.problems


def test_after_three_overrides_it_stops_asking_and_says_so():
    rig = Rig(Autopilot(), FAST_SERIAL).run(8)
    for restored_hz in (50, 50, 4, 4):
        assert "rates_overridden" not in rig.board.problems or restored_hz == 4
        rig.autopilot.override()
        assert rig.run(15).autopilot.rates_hz["RAW_IMU"] == restored_hz
    assert "3 times" in rig.board.problems["rates_overridden"]
    assert "ground station" in rig.link.fix_for({"accel": 4})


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
    assert len(rig.sent) < 80
    rig.cut_transmit_wire = False
    assert not rig.run(20).board.problems and rig.autopilot.rates_hz["RAW_IMU"] == 50


@given(st.floats(0, 20_000), st.sampled_from([3, 12]), st.sampled_from([1, 2, 20]), st.booleans())
def test_shares_fit_any_budget(budget, firmware, vehicle_type, signed):
    needs = rates.wanted_messages(firmware, vehicle_type)
    sizes = {need.message: rates.frame_bytes(need.message, signed) for need in needs}
    shares = rates.allocate_rates(needs, sizes, budget)
    assert sum(rate * sizes[name] for name, rate in shares.items()) <= budget
    assert all(shares.get(need.message, 0) <= need.full_hz for need in needs)


def test_advice_tells_a_missing_sensor_from_a_small_budget():
    link = Rig(Autopilot("plane")).run(10).link
    assert link.fix_for({"pitot": 0}).startswith("fit an airspeed sensor")
    assert "--budget" in link.fix_for({"accel": 4})
