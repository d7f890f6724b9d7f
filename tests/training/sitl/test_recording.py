from dataclasses import replace
from itertools import count

import pytest
from pymavlink import mavutil

from flightwatch_training.data.sitl.frames import message_id
from flightwatch_training.data.sitl.plans import plan_flight
from flightwatch_training.data.sitl.recording import write_tlog
from tests.training.sitl.made_up import frame, outputs


def recorded(tmp_path, plan, frames, esc_telemetry="none"):
    plan = replace(plan, sensors=replace(plan.sensors, esc_telemetry=esc_telemetry))
    write_tlog(tmp_path / "a.tlog", plan, [], [(1.0, message_id(each), each) for each in frames])
    log = mavutil.mavlogfile(str(tmp_path / "a.tlog"))
    try:
        return list(iter(log.recv_msg, None))
    finally:
        log.close()


def test_nothing_of_the_injection_is_left(tmp_path):
    plan = next(plan for plan in map(plan_flight, count()) if plan.fault and plan.fault.jammed_output == 2)
    frames = [
        frame("ATTITUDE"),
        frame("PARAM_VALUE", param_id=b"SERVO2_MIN"),
        frame("TIMESYNC"),
        frame("SIM_STATE"),
        frame("RPM"),
        frame("STATUSTEXT", text=b"SIM Hit ground at 1 m/s"),
        frame("STATUSTEXT", text=b"Land complete"),
        outputs({1: 1400, 2: 1500, 16: 1777}),
    ]
    messages = recorded(tmp_path, plan, frames)
    assert [each.get_type() for each in messages] == ["ATTITUDE", "STATUSTEXT", "SERVO_OUTPUT_RAW"]
    assert [each.get_seq() for each in messages] == [0, 1, 2]
    assert (messages[2].servo1_raw, messages[2].servo2_raw, messages[2].servo16_raw) == (1400, 1777, 0)


def test_an_esc_reports_the_speed_of_the_motor_and_not_its_command(tmp_path):
    plan = next(plan for plan in map(plan_flight, count()) if plan.vehicle.airframe == "quad")
    frames = [
        frame("SYS_STATUS", voltage_battery=16000),
        outputs(dict.fromkeys(range(1, 5), 1500)),
        frame("SIM_STATE"),
        frame("PARAM_VALUE", param_id=b"SIM_ENGINE_FAIL", param_value=2),
        frame("PARAM_VALUE", param_id=b"SIM_ENGINE_MUL", param_value=0),
        frame("SIM_STATE"),
    ]
    before, after = recorded(tmp_path, plan, frames, "full")[2:]
    half_speed = pytest.approx(30 * plan.vehicle.vibration_hz, rel=0.05)
    assert (before.rpm, after.rpm) == ([half_speed] * 4, [half_speed, half_speed, 0, half_speed])
    assert after.current[0] > after.current[2] == 0 and after.voltage == [1600] * 4
