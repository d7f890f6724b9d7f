"""What the sources say of the vehicle: its airframe, wiring, frames, batteries and its autopilot's word."""

import math
import random
from itertools import pairwise
from types import SimpleNamespace as Message

import numpy as np
import pytest
from fastcrc.crc16 import mcrf4xx
from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.config import Config
from flightwatch.sources.ardupilot.frames import _FRAMES, motor_places
from flightwatch.sources.complaints import warning
from flightwatch.sources.mavlink.frames import MESSAGES, FrameDecoder
from flightwatch.sources.mavlink.senders import Senders
from flightwatch.sources.mavlink.translate import WANTED, MavlinkTranslator
from flightwatch.sources.px4.events import event_id
from flightwatch.sources.ros.translate import RosTranslator
from flightwatch.sources.units import euler
from tests.sources.reading import by_stream, check_shape, streams_of, texts
from tests.sources.writers import dataflash, ulog
from tests.sources.writers import flight as f
from tests.sources.writers.tlog import (
    attitude,
    heartbeat,
    highres_imu,
    parameter,
    px4_parameter,
    raw_imu,
    record,
)

PLANE, COPTER, PX4 = heartbeat(1, mode=10), heartbeat(2), heartbeat(2, 12)
UNSET = 0xFFFF


def frames_of(messages):
    records = (m if isinstance(m, bytes) else record(0, m) for m in messages)
    return FrameDecoder(WANTED, prefix=8).decode(b"".join(records), last=True)


def heard(*messages):
    """The streams of these messages, which must not depend on how they are batched."""
    frames = frames_of([attitude(1), *messages])
    samples, single = MavlinkTranslator().translate(frames), MavlinkTranslator()
    assert samples == [sample for frame in frames for sample in single.translate([frame])]
    for sample in samples:
        check_shape(sample)
    return by_stream(samples)


def values(streams, name):
    return [values for _, values in streams.get(name, [])]


def roles(streams):
    return {output: role for output, role in dict(values(streams, "output_role")).items() if role != "other"}


def functions(*numbers, first=1):
    return [parameter(f"SERVO{output}_FUNCTION", number) for output, number in enumerate(numbers, first)]


def px4(**parameters):
    return [px4_parameter(name, value) for name, value in parameters.items()]


def state(vtol_state):
    return dialect.MAVLink_extended_sys_state_message(vtol_state, 2)


def servos(port, *pulses):
    return dialect.MAVLink_servo_output_raw_message(0, port, *pulses, *[0] * (8 - len(pulses)))


def text(words, severity=2):
    return dialect.MAVLink_statustext_message(severity, words.encode())


def status(millivolts=15_000, bits=(0, 0, 0)):
    return dialect.MAVLink_sys_status_message(*bits, 0, millivolts, 2000, 0, 0, 0, 0, 0, 0, 0)


def battery(number, *cells):
    cells = [*cells, *[UNSET] * (10 - len(cells))]
    return dialect.MAVLink_battery_status_message(number, 0, 0, 0, cells, 2000, 0, 0, 50)


def unknown_to_pymavlink(name, payload):
    body = bytes([len(payload), 0, 0, 0, 1, 1]) + MESSAGES[name].id.to_bytes(3, "little") + payload
    return bytes(8) + b"\xfd" + body + mcrf4xx(body + bytes([MESSAGES[name].crc_extra])).to_bytes(2, "little")


@pytest.mark.parametrize(
    ("messages", "airframe"),
    [
        ([PLANE, parameter("Q_ENABLE", 1)], "vtol"),
        ([PLANE, parameter("Q_ENABLE", 0)], "plane"),
        ([parameter("Q_FRAME_CLASS", 1)], "vtol"),
        ([heartbeat(1, mode=19)], "vtol"),
        ([PLANE, state(4)], "vtol"),
        ([PLANE, state(0)], "plane"),
        ([PLANE, text("QuadPlane Frame: QUAD/X", 6)], "vtol"),
        ([PLANE, parameter("Q_FRAME_CLASS", 10)], "tailsitter"),
        ([PLANE, parameter("Q_FRAME_CLASS", 1), parameter("Q_TAILSIT_ENABLE", 1)], "tailsitter"),
    ],
)
def test_a_plane_that_is_more_stays_so_at_the_next_heartbeat(messages, airframe):
    assert texts(heard(*messages, PLANE), "airframe")[-1] == airframe


def test_a_copter_that_reports_hover_is_no_vtol():
    streams = heard(COPTER, state(3), COPTER)
    assert set(texts(streams, "airframe")) == {"multirotor"} and "regime" not in streams


def test_the_regime_is_the_autopilots_where_it_tells_it():
    streams = heard(heartbeat(22, 12), *map(state, (3, 1, 4, 2, 0)))
    assert texts(streams, "regime") == ["hover", "transition", "wing", "transition"]


def test_the_regime_is_inferred_from_the_lift_motors_where_it_does_not():
    flight = [(0, 1000, 1600), (6, 1900, 1600), (20, 1500, 1000), (15, 1000, 1300), (1, 1000, 1600)]
    messages = [
        message
        for speed, forward, lift in flight
        for message in (
            dialect.MAVLink_vfr_hud_message(speed, 0, 0, 0, 0, 0),
            servos(0, forward, *[lift] * 4),
        )
    ]
    streams = heard(PLANE, parameter("Q_ENABLE", 1), *functions(70, 33, 34, 35, 36), *messages)
    assert texts(streams, "regime") == ["hover", "transition", "wing", "transition", "hover"]


def test_only_parameters_name_a_motor():
    assert roles(heard(COPTER, text("Frame: QUAD/X", 6), servos(0, 1500, 1500, 1500, 1500))) == {}
    assert roles(heard(PX4)) == {}
    assert roles(heard(COPTER, *functions(34, 33, first=9))) == {9: "motor 2", 10: "motor 1"}


def test_a_helicopters_motor_functions_are_its_servos():
    streams = heard(*functions(33, 34, 35, 36, 31), heartbeat(4))
    assert list(roles(streams).values()) == ["swash 1", "swash 2", "swash 3", "tail rotor", "main rotor"]


@pytest.mark.parametrize("frame", _FRAMES)
def test_every_frame_is_balanced(frame):
    forward, right, spin = np.array(list(motor_places(*frame).values())).T
    assert np.allclose([forward.sum(), right.sum(), spin.sum()], 0, atol=1e-3)


def test_both_autopilots_put_motor_1_at_the_front_right_turning_anticlockwise():
    ardupilot = heard(COPTER, parameter("FRAME_CLASS", 1), parameter("FRAME_TYPE", 1))
    other = heard(PX4, *px4(CA_ROTOR_COUNT=4, CA_ROTOR0_PX=0.7071, CA_ROTOR0_PY=0.7071, CA_ROTOR0_KM=0.05))
    for streams in (ardupilot, other):
        assert values(streams, "motor_place")[0] == pytest.approx((1, 0.7071, 0.7071, -1))


def test_px4s_aux_bank_is_outputs_9_to_16_and_its_escs_follow():
    wiring = px4(PWM_AUX_FUNC1=102, PWM_AUX_FUNC3=101, PWM_AUX_TIM0=-3)
    escs = unknown_to_pymavlink("ESC_STATUS", np.array([0, 0, 600, 1200], "<i4").tobytes())
    banks = [m for n in range(9) for m in (servos(0, 1500), servos(1, 990 + n, 0, 1490 + n))]
    streams = heard(*wiring, PX4, *banks, escs)
    assert roles(streams) == {9: "motor 2", 11: "motor 1"}
    assert values(streams, "output")[-1] == pytest.approx([0.5, *[-1] * 7, 0.5, -1, 0.75, -1], abs=0.01)
    assert values(streams, "esc_speed") == [pytest.approx([*[0] * 8, 20 * math.pi, 0, 40 * math.pi])]


def test_a_second_bank_is_main_where_nothing_is_on_aux():
    banks = [m for n in range(20) for m in (servos(0, 0, 1200), servos(1, 1480 + n))]
    streams = heard(PX4, *px4(PWM_MAIN_FUNC1=101, PWM_AUX_FUNC1=0), *banks)
    assert values(streams, "output")[-1] == pytest.approx([0.5, 0.2, -1, -1], abs=0.01)


def test_a_px4_vtols_forward_motor_is_no_lift_motor():
    wiring = px4(CA_AIRFRAME=2, PWM_MAIN_FUNC1=101, PWM_MAIN_FUNC2=102, CA_ROTOR0_AZ=-1.0, CA_ROTOR1_AZ=0.0)
    assert roles(heard(heartbeat(22, 12), *wiring)) == {1: "motor 1", 2: "throttle"}


@pytest.mark.parametrize(
    ("beat", "encode", "has", "most"),
    [
        (
            PLANE,
            parameter,
            {"Q_ENABLE": 1, "Q_FRAME_CLASS": 1, "Q_FRAME_TYPE": 1, "SERVO16_FUNCTION": 33},
            21,
        ),
        (
            PX4,
            px4_parameter,
            {"CA_ROTOR_COUNT": 4, "PWM_AUX_FUNC1": 101, "PWM_AUX_FUNC4": 104, "CA_ROTOR3_KM": 0.05},
            26,
        ),
    ],
)
def test_asking_for_the_wanted_parameters_finds_all_that_tell(beat, encode, has, most):
    translator, asked = MavlinkTranslator(), set()
    assert translator.wanted_parameters() == []
    translator.translate(frames_of([beat]))
    while name := next((name for name in translator.wanted_parameters() if name not in asked), None):
        asked.add(name)
        translator.translate(frames_of([encode(name, has[name])] if name in has else []))
    assert translator.parameters == pytest.approx(has) and len(asked) <= most


def multiply(a, b):
    return (
        a[0] * b[0] - np.dot(a[1:], b[1:]),
        *(a[0] * np.array(b[1:]) + b[0] * np.array(a[1:]) + np.cross(a[1:], b[1:])),
    )


def down(roll, pitch, *_):
    return -math.sin(pitch), math.sin(roll) * math.cos(pitch), math.cos(roll) * math.cos(pitch)


@pytest.mark.parametrize("known_by", ["parameter", "accelerometer", "px4"])
def test_a_tailsitters_attitude_and_targets_are_in_the_imus_frame(known_by):
    """It hovers, pitches over to the wing and back. ArduPilot's view changes over halfway, unannounced."""
    is_px4, truths = known_by == "px4", []
    messages = [heartbeat(20, 12) if is_px4 else PLANE, state(3)]
    messages += [parameter("Q_TAILSIT_ENABLE", 1)] * (known_by == "parameter")
    for tick, nose_up in enumerate(np.radians([88] * 30 + [*range(88, 4, -4), *range(4, 88, 4)])):
        wing = multiply(f.quaternion(0, 0, 1), multiply(f.quaternion(0, nose_up, 0), f.quaternion(0.1, 0, 0)))
        hover = multiply(wing, f.quaternion(0, -math.pi / 2, 0))
        truth, shown, ms = hover if is_px4 else wing, hover if nose_up > 0.8 else wing, 2000 + 100 * tick
        truths.append(euler(*truth))
        messages += [
            dialect.MAVLink_raw_imu_message(ms * 1000, *f.rounded(-1000, down(*truths[-1])), *[0] * 6),
            dialect.MAVLink_attitude_message(ms, *euler(*(truth if is_px4 else shown)), 0, 0, 0),
            dialect.MAVLink_attitude_target_message(ms, 0, shown if is_px4 else hover, 1, 2, 3, 0.5),
        ]
    streams = heard(*messages)
    assert texts(streams, "airframe")[-1] == "tailsitter"
    last = len(truths) - 15
    for found, target, truth in zip(
        *(rows[-last:] for rows in (values(streams, "attitude"), values(streams, "attitude_target"), truths)),
        strict=True,
    ):
        assert abs(np.dot(f.quaternion(*found), f.quaternion(*truth))) == pytest.approx(1)
        assert down(*target) == pytest.approx(down(*truth), abs=1e-3)
    assert values(streams, "rate_target")[-1] == ((1, 2, 3) if is_px4 else (-3, 2, 1))


def test_the_drag_of_a_transition_back_does_not_turn_a_tailsitters_frame():
    """It is upright, and the air that still meets its belly feels like level flight's lift."""
    felt = [(1000, 0, 0)] * 40 + [(0, 0, -1000)] * 30
    flight = (
        message
        for ms, accel in zip(range(2000, 9000, 100), felt, strict=True)
        for message in (
            dialect.MAVLink_raw_imu_message(ms * 1000, *accel, *[0] * 6),
            dialect.MAVLink_attitude_message(ms, 0, -0.1, 0, 0, 0, 0),
        )
    )
    attitudes = values(heard(PLANE, parameter("Q_FRAME_CLASS", 10), *flight), "attitude")[1:]
    assert [pitch for _, pitch, _ in attitudes] == pytest.approx([math.pi / 2 - 0.1] * 70)


def test_a_quadplane_in_hover_is_not_taken_for_a_tailsitter():
    flight = (m for n in range(20, 60) for m in (raw_imu(n * 100_000), attitude(n / 10)))
    assert texts(heard(PLANE, state(3), *flight), "airframe")[-1] == "vtol"


def test_each_battery_is_apart_and_px4s_summary_is_not_mixed_in():
    rounds = (
        m
        for n in range(2, 9)
        for m in (attitude(n), *[status(11_000)] * 3, battery(0, 48_000), battery(1, 3700, 3600, 3700))
    )
    streams = heard(PX4, *rounds)
    assert (set(texts(streams, "voltage")), set(texts(streams, "voltage2"))) == ({48}, {11})


@pytest.mark.parametrize("volts", [[65.1, 65.4, 65.7, 66.0, 65.2], [67.0, 66.0, 65.0], [50.0, 0.2]])
def test_a_voltage_that_wraps_is_unwrapped(volts):
    streams = heard(COPTER, *(status(round(v * 1000) % 65_536) for v in volts))
    assert texts(streams, "voltage") == pytest.approx(volts)


def test_a_high_voltage_comes_at_the_summarys_rate():
    rounds = (
        m
        for n in range(20, 99)
        for m in (attitude(n / 5), *[battery(0, 65_534, 34_466)] * (n % 10 == 0), status(34_464))
    )
    volts = texts(heard(COPTER, *rounds), "voltage")
    assert len(volts) > 70 and volts == pytest.approx([100] * len(volts))


def test_each_quantity_comes_from_its_fastest_message():
    def tick(n):
        slow = [dialect.MAVLink_scaled_pressure_message(n * 100, 900, 0, 0)] * (n % 10 == 0)
        return [*slow, *[highres_imu(n / 10)] * (n < 100), attitude(n / 10)]

    baro = heard(PX4, *(m for n in range(10, 200) for m in tick(n)))["baro"]
    assert [value for time, (value,) in baro if 1 < time < 10] == [f.BARO] * 89
    assert baro[-1] == (19, (90_000,))


def test_an_imu_whose_stamps_lag_ever_more_keeps_its_place():
    ticks = [20 + n / 3 for n in range(100)]
    streams = heard(*(m for t in ticks for m in (attitude(t), raw_imu(round((t * 0.99 - 2.3) * 1e6)))))
    assert [time for time, _ in streams["accel"]] == pytest.approx(ticks, abs=0.01)


def test_a_reboot_is_not_taken_for_a_lag():
    streams = heard(attitude(30), raw_imu(30_000_000), raw_imu(2_000_000), attitude(2.1), raw_imu(2_200_000))
    assert [time for time, _ in streams["accel"]] == pytest.approx([30, 2, 2.2])


def test_health_bits_of_sensors_in_use_are_told_on_change():
    bits = [
        (0x2F, 0x2F, 0x2F),
        (0x2F, 0x2F, 0x2F),
        (0x2F, 0x0F, 0x0B),
        (0x2F, 0x2F, 0x0A),
        (0x2F, 0x2F, 0x2F),
    ]
    streams = heard(*(status(bits=each) for each in bits))
    assert values(streams, "unhealthy") == [(), ("compass",), ("compass", "gps", "imu"), ()]


@pytest.mark.parametrize(
    ("words", "fact"),
    [
        ("Radio Failsafe - Continuing Auto Mode", "failsafe"),
        ("Battery 1 is low 10.40V used 3000 mAh", "failsafe"),
        ("Radio Failsafe Cleared", None),
        ("Throttle failsafe off", None),
        ("PreArm: Battery failsafe", None),
        ("EKF3 lane switch 1", "imu_change"),
        ("[sensors] Accel #0 fail:  TIMEOUT!", "imu_change"),
    ],
)
def test_what_a_warning_tells(words, fact):
    assert [name for _, name, _ in warning(0, words)] == ["autopilot_warning", *[fact] * bool(fact)]


def test_px4s_events_are_spelt_out_and_its_other_messages_are_not_junk():
    def event(name, sequence, arguments):
        head = event_id(name).to_bytes(8, "little") + bytes([sequence, 0, 0, 0, 0x42])
        return unknown_to_pymavlink("EVENT", head + arguments)

    failsafe = event("commander_failsafe_enter", 1, bytes([0, 0, 0, 0, 6, 3]))
    streams = heard(PX4, failsafe, failsafe, event("sensor_failover", 2, b"\1\0"), event("unlisted", 3, b""))
    assert texts(streams, "failsafe") == ["Failsafe, battery low: switching to Return"]
    assert texts(streams, "imu_change") == ["Gyroscope #0 failed"]
    assert len(streams["autopilot_warning"]) == 2
    decoder = FrameDecoder({}, prefix=8)
    names = [name for name, message in MESSAGES.items() if message.id in (8, 380, 410, 411, 436)]
    decoder.decode(b"".join(unknown_to_pymavlink(name, b"\1") for name in names), last=True)
    assert (decoder.frames, decoder.junk_bytes) == (5, 0)


def test_innovations_are_0_where_a_sensor_is_not_fused():
    ardupilot = dialect.MAVLink_ekf_status_report_message(0, 1, 2, 3, 4, 9, 5)
    other = dialect.MAVLink_estimator_status_message(0, 0, 1, 2, 3, 4, 9, math.nan, 9, 9)
    assert values(heard(ardupilot, other), "innovation") == [(1, 2, 3, 4, 5), (1, 2, 3, 4, 0)]


def test_a_board_has_one_id_on_the_link_and_in_its_banner():
    cpu = [*bytes.fromhex("410036000b51393136383734"), *[0] * 6]
    version = dialect.MAVLink_autopilot_version_message(0, 0, 0, 0, 0, *[[0] * 8] * 3, 0, 0, 0, cpu)
    streams = heard(version, COPTER, text("CubeOrange 00360041 3139510B 34373836", 6))
    assert texts(streams, "board_id") == ["003600413139510b34373836"] * 2


def test_senders_are_judged_alike_however_the_frames_are_batched():
    senders = [(9, 1, heartbeat(27)), (1, 154, COPTER), (1, 1, COPTER), (7, 5, PLANE)]
    frames = frames_of(
        record(0, message, system, component)
        for second in range(1, 5)
        for system, component, beat in senders
        for message in (attitude(second + component), beat)
    )

    def read(size):
        reader, found = Senders(Config()), {}
        batches = [
            b for at in range(0, len(frames), size) for b in reader.take(frames[at : at + size], float)
        ]
        for batch in [*batches, *reader.finish()]:
            found.setdefault(batch.vehicle, []).extend(s for s in batch.samples if s[1] != "record_time")
        return found

    whole = read(99)
    assert whole == read(1) == read(5)
    assert {name: len(by_stream(own)["attitude"]) for name, own in whole.items()} == {"mav1": 4, "mav7": 4}
    assert "Component 154 is not read" in whole["mav1"][-1][2][0]


def read_ulog(path, formats, parameters, *records):
    data = (ulog.data(time, name, *fields, formats=formats) for time, name, *fields in records)
    path.write_bytes(ulog.start(formats, parameters.items()) + b"".join(data))
    return streams_of(path)


def test_a_ulogs_regime_failsafe_and_change_of_imu(tmp_path):
    formats = {
        "vtol_vehicle_status": ("uint8_t vehicle_vtol_state", "B"),
        "vehicle_status": ("uint8_t nav_state;bool failsafe", "2B"),
        "sensor_selection": ("uint32_t accel_device_id", "I"),
    }
    streams = read_ulog(
        tmp_path / "log", formats, {"MAV_TYPE": 22, "CA_AIRFRAME": 4},
        *((101, "vtol_vehicle_status", state) for state in (3, 1, 4)),
        *((102, "vehicle_status", 5, active) for active in (0, 1, 1)),
        *((103, "sensor_selection", device) for device in (11, 11, 0, 22)),
    )  # fmt: skip
    assert (texts(streams, "airframe"), texts(streams, "regime")) == (
        ["tailsitter"],
        ["hover", "transition", "wing"],
    )
    assert texts(streams, "failsafe") == ["Failsafe in AUTO.RTL"]
    assert texts(streams, "imu_change") == ["IMU 11 changed to IMU 22"]


def test_a_ulog_topic_is_read_wherever_its_stamp_is_or_else_is_named(tmp_path):
    formats = {
        "vehicle_air_data": ("float baro_pressure_pa", "f"),
        "sensor_combined": ("float[3] gyro_rad", "3f"),
    }
    start = ulog.start(formats).replace(
        b"uint64_t timestamp;float baro_pressure_pa", b"float baro_pressure_pa;uint64_t timestamp"
    )
    baro = ulog.data(101, "vehicle_air_data", f.BARO, formats=formats)
    imu = ulog.data(101, "sensor_combined", *f.GYRO, formats=formats)
    (tmp_path / "log").write_bytes(start + baro[:5] + baro[13:] + baro[5:13] + imu)
    streams = streams_of(tmp_path / "log")
    assert streams["baro"] == [(101, (f.BARO,))]
    assert texts(streams, "notice") == ["sensor_combined is not read: it has no field accelerometer_m_s2[0]"]


def test_a_dataflash_logs_packs_health_and_primary_filter(tmp_path):
    formats = {
        **dataflash.FORMATS,
        "MAG": ("QBhhhB", "TimeUS,I,MagX,MagY,MagZ,Health"),
        "XKF4": ("QBcccccb", "TimeUS,C,SV,SP,SH,SM,SVT,PI"),
        "ERR": ("QBB", "TimeUS,Subsys,ECode"),
    }
    rows = [
        *dataflash.definitions(formats),
        *(("BAT", 1, pack, 12 * (pack + 1), 1) for pack in (0, 1)),
        *(("MAG", 2, 0, 1, 2, 3, healthy) for healthy in (1, 1, 0)),
        *(("XKF4", 3, core, core + 1, 0, 0, 0, 0, primary) for primary in (0, 1) for core in (0, 1)),
        *(("ERR", 4, 9, code) for code in (2, 0)),
    ]
    (tmp_path / "log").write_bytes(b"".join(dataflash.binary(rows, formats)))
    streams = streams_of(tmp_path / "log")
    assert (texts(streams, "voltage"), texts(streams, "voltage2")) == ([12], [24])
    assert values(streams, "unhealthy") == [(), ("compass",)]
    assert (texts(streams, "innovation"), len(streams["imu_change"])) == ([1, 2], 1)
    assert texts(streams, "failsafe") == ["Fence failsafe: outside the circle"]


@pytest.mark.parametrize("has_beat", [True, False])
def test_a_text_log_with_no_row_times_is_timed_by_counting_or_says_why_not(tmp_path, has_beat):
    head = (
        "ArduCopter V3.0.1\nFMT, 4, 9, CTUN, hhe, ThrOut,AngBst,BarAlt\nFMT, 1, 9, ATT, ccC, Roll,Pitch,Yaw\n"
    )
    (tmp_path / "log").write_text(head + ("ATT, 1, 2, 3\n" + "CTUN, 500, 0, 9\n" * has_beat) * 100)
    streams = streams_of(tmp_path / "log")
    times = [time for time, _ in streams.get("attitude", [])]
    assert times == pytest.approx([n / 10 for n in range(100)] if has_beat else [], abs=0.25)
    assert ("timed by its CTUN" if has_beat else "not read") in texts(streams, "notice")[0]


def stamped(time, **fields):
    return Message(header=Message(stamp=Message(sec=int(time), nanosec=round(time % 1 * 1e9))), **fields)


def from_mavros(*messages):
    translator = RosTranslator(Config())
    samples = [
        s for topic, own in messages for s in translator.translate(f"/mavros/{topic}", stamped(9, **own))
    ]
    assert not translator.misfits
    return by_stream(samples)


PX4_STATE = ("state", {"connected": True, "armed": True, "mode": "AUTO.MISSION"})


def test_mavros_batteries_are_apart_by_location():
    packs = [
        ("battery", {"voltage": v, "current": -2, "location": at}) for at, v in (("id1", 12), ("id0", 24))
    ]
    streams = from_mavros(*packs * 2)
    assert (texts(streams, "voltage"), texts(streams, "voltage2")) == ([24, 24], [12, 12])


def test_what_mavros_passes_through_from_px4_is_read_in_its_units():
    pressures = [
        (f"imu/{topic}_pressure", {"fluid_pressure": hpa})
        for n in range(9)
        for topic, hpa in (("static", 950 - n / 10), ("diff", 3.5))
    ]
    outputs = [("rc/out", {"channels": [0] * 16 + [dshot + n] * 4}) for dshot in (110, 990) for n in range(9)]
    vibration = ("vibration/raw/vibration", {"vibration": Message(x=1, y=2, z=-3)})
    streams = from_mavros(PX4_STATE, *pressures, *outputs, vibration)
    assert values(streams, "vibration") == [(0, 0, 3)]
    assert texts(streams, "pitot")[-1] == 350
    assert values(streams, "output")[-1] == pytest.approx([-1] * 8 + [0.5] * 4, abs=0.01)


@pytest.mark.parametrize(
    ("words", "airframe"),
    [
        ("Normal helicopter with tail rotor.", "helicopter"),
        ("Hexarotor", "multirotor"),
        ("Tiltrotor VTOL", "vtol"),
        ("Quad-rotor VTOL using a V-shaped quad config in vertical operation. Tailsitter.", "tailsitter"),
    ],
)
def test_mavros_names_the_airframe_in_its_diagnostics(words, airframe):
    said = Message(values=[Message(key="Vehicle type", value=words)])
    hover = ("extended_state", {"vtol_state": 3, "landed_state": 2})
    assert texts(from_mavros(("diagnostics", {"status": [said]}), hover), "airframe") == [airframe]


def test_mavros_parameters_name_the_motors():
    own = {"param_id": "SERVO9_FUNCTION", "value": Message(integer=33, real=0.0)}
    assert roles(from_mavros(("param/param_value", own))) == {9: "motor 1"}


@pytest.mark.parametrize("step_s", [0, 0.3, -0.3, 1, -1, 1.5])
def test_steps_in_mavros_stamps_are_undone_and_delays_are_not_taken_for_them(step_s):
    translator, chance, received, times = (
        RosTranslator(Config()),
        random.Random(3),
        0,
        {"accel": [], "baro": []},
    )
    axes = Message(x=1, y=2, z=3)
    for tick in range(1000):
        time = 100 + tick / 50
        received = max(received, time + chance.uniform(0, 0.01) + 0.8 * (tick == 600))  # one stall
        stamp = time + step_s * (tick // 253 % 2)
        due = [("imu/data_raw", stamped(stamp, linear_acceleration=axes, angular_velocity=axes))]
        due += [("imu/static_pressure", stamped(stamp, fluid_pressure=f.BARO))] * (tick % 25 == 0)
        for topic, message in due:
            at, name, _ = translator.translate(f"/mavros/{topic}", message, received)[0]
            times[name].append(at)
    assert all(0 < b - a < 0.05 for a, b in pairwise(times["accel"]))
    assert times["baro"] == pytest.approx([100 + n / 2 for n in range(40)], abs=0.05)
