import pytest
from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.config import Config, CustomField
from flightwatch.errors import ConfigError, SourceError
from flightwatch.sources.recordings import read_recording
from tests.sources.reading import samples_of, streams_of, texts
from tests.sources.writers import flight as f
from tests.sources.writers.tlog import (
    attitude,
    heartbeat,
    highres_imu,
    messages,
    parameter,
    position,
    px4_parameter,
    raw_imu,
    record,
)

PLANE = heartbeat(mav_type=1)


@pytest.fixture
def write(tmp_path):
    """Takes whole records, or messages to record as the autopilot's."""

    def write(*parts):
        path = tmp_path / "flight.tlog"
        path.write_bytes(b"".join(part if isinstance(part, bytes) else record(0, part) for part in parts))
        return path

    return write


def times(streams, name):
    return [time for time, _ in streams[name]]


def test_each_vehicle_is_reported_and_no_other_sender(write):
    senders = [
        (1, 1, heartbeat()),
        (7, 1, PLANE),
        (255, 190, heartbeat(6)),
        (1, 154, heartbeat(26)),
        (9, 1, heartbeat(27)),
    ]
    records = [
        record(0, message, system, component)
        for system, component, own in senders
        for message in (attitude(component), own)
    ]
    batches = list(read_recording(write(*records), Config()))
    found = {
        b.vehicle: [s for s in b.samples if s[1] in ("airframe", "attitude")] for b in batches if b.samples
    }
    assert {name: [(s[0], s[1]) for s in own] for name, own in found.items()} == {
        name: [(1, "attitude"), (1, "airframe")] for name in ("mav1", "mav7")
    }
    assert found["mav7"][1][2] == ("plane",)


def test_a_tlog_with_no_autopilot_is_refused(write):
    with pytest.raises(SourceError, match="nothing from an autopilot"):
        samples_of(write(record(0, heartbeat(6, 8), 255, 190)))


def test_heartbeats_alone_give_a_vehicle_with_nothing_to_watch(write):
    assert list(streams_of(write(heartbeat(), heartbeat()))) == ["record_time"]


@pytest.mark.parametrize(
    "usec", [lambda us: us % 2**32, lambda us: us + f.UNIX_S * 10**6], ids=["wraps", "1970"]
)
def test_microseconds_follow_the_millisecond_clock(write, usec):
    seconds = [4294.9 + tick * 0.02 for tick in range(10)]
    path = write(*(m for time in seconds for m in (attitude(time), raw_imu(usec(round(time * 1e6))))))
    assert times(streams_of(path), "accel") == pytest.approx(seconds)


def test_a_position_stamped_with_an_old_fix_is_no_reboot(write):
    assert times(streams_of(write(attitude(500), position(20))), "height") == [500]


def test_record_time_follows_a_splice_and_ignores_one_bad_stamp(write):
    first = [record(9e6 if tick == 5 else tick * 0.2, attitude(100 + tick * 0.2)) for tick in range(10)]
    second = [record(3600 + tick * 0.2, attitude(5 + tick * 0.2)) for tick in range(10)]
    ties = streams_of(write(*first, *second))["record_time"]
    assert [(time, recorded) for time, (recorded,) in ties] == [(100, 0), (5, pytest.approx(3600))]


def test_junk_at_the_start_does_not_set_the_time(write):
    assert streams_of(write(b"junk" * 9, attitude(1), attitude(2), *[attitude(3)] * 20))["record_time"][
        0
    ] == (1, (0,))


def test_one_imu_message_is_used_when_two_are_sent(write):
    path = write(
        *(m for tick in range(5) for m in (highres_imu(1 + tick), raw_imu(1_500_000 + tick * 10**6)))
    )
    assert times(streams_of(path), "accel") == [1, 2, 3, 4, 5]


def test_highres_imu_gives_only_fresh_fields_in_either_unit(write):
    streams = streams_of(write(highres_imu(1, mag_unit=1e10), highres_imu(2, updated=0o77), highres_imu(3)))
    assert times(streams, "mag") == times(streams, "baro") == [1, 3]
    assert [values for _, values in streams["mag"]] == [pytest.approx(f.MAG)] * 2


def test_an_old_copters_upward_speed_is_turned_over(write):
    path = write(heartbeat(), *(position(f.BOOT_S + tick * 0.2, down=0.5) for tick in range(60)))
    assert streams_of(path)["velocity"][-1][1][2] == -0.5


@pytest.mark.parametrize(
    ("is_pitot", "differential"), [(True, lambda tick: 1.5), (False, lambda tick: -0.1 * tick)]
)
def test_the_barometers_change_is_not_taken_for_a_pitot(write, is_pitot, differential):
    pressures = [
        dialect.MAVLink_scaled_pressure_message(n * 100, 950 - 0.1 * n, differential(n), 0) for n in range(20)
    ]
    assert ("pitot" in streams_of(write(PLANE, *pressures))) == is_pitot


def test_a_thrust_that_is_never_filled_in_leaves_the_throttle_to_the_hud(write):
    hud = dialect.MAVLink_vfr_hud_message(0, 0, 0, 40, 0, 0)
    unset, usual = (dialect.MAVLink_attitude_target_message(1, 0, [1, 0, 0, 0], 0, 0, 0, t) for t in (0, 0.5))
    assert texts(streams_of(write(unset, hud, usual, hud, unset)), "throttle") == [0.4, 0.5, 0]


def test_what_comes_before_the_first_stamp_is_kept(write):
    banner = dialect.MAVLink_statustext_message(6, b"ArduPlane V4.5.1 (abc)")
    wiring = [parameter("SERVO1_FUNCTION", 77), parameter("SERVO5_FUNCTION", 34), parameter("Q_ENABLE", 1)]
    streams = streams_of(write(PLANE, banner, *wiring, PLANE, attitude(3)))
    assert streams["firmware"] == [(3, ("ArduPlane V4.5.1 (abc)",))]
    assert dict(values for _, values in streams["output_role"]) == {1: "elevon left", 5: "motor 2"}
    assert texts(streams, "airframe")[-1] == "vtol"
    assert texts(streams, "mode")[-1] == "FBWA"


def test_px4_wiring_comes_from_integer_parameters(write):
    wiring = [
        px4_parameter(name, value)
        for name, value in (("PWM_MAIN_FUNC1", 202), ("PWM_MAIN_FUNC3", 101), ("CA_SV_CS1_TYPE", 3))
    ]
    streams = streams_of(write(attitude(1), heartbeat(1, 12), *wiring))
    assert dict(values for _, values in streams["output_role"]) == {1: "elevator", 3: "throttle"}


def test_a_long_warning_is_put_together(write):
    pieces = [dialect.MAVLink_statustext_message(3, text, 7, n) for n, text in enumerate((b"a" * 50, b"bc"))]
    assert texts(streams_of(write(attitude(1), *pieces)), "autopilot_warning") == ["a" * 50 + "bc"]


def test_custom_channels_leave_the_usual_ones_alone(write):
    fields = (
        CustomField("custom.fuel", "mavlink", "NAMED_VALUE_FLOAT", "value", 2, 1, (("name", "FUEL"),)),
        CustomField("custom.esc", "mavlink", "ESC_TELEMETRY_1_TO_4", "temperature[2]"),
        CustomField("custom.roll", "mavlink", "ATTITUDE", "roll"),
    )
    named = [dialect.MAVLink_named_value_float_message(0, name, 4) for name in (b"FUEL", b"OIL")]
    path = write(*(message for _, message in messages(0.1)), *named)
    streams = streams_of(path, Config(custom_fields=fields))
    found = [streams.pop(field.stream) for field in fields]
    assert [own[-1][1] for own in found] == [(9,), (42,), pytest.approx((0.1,))]
    assert len(found[0]) == 1
    assert streams == streams_of(path)


@pytest.mark.parametrize(
    ("message", "field", "cause"),
    [
        ("ATITUDE", "roll", "did you mean 'ATTITUDE'"),
        ("ATTITUDE", "rol", "did you mean 'roll'"),
        ("STATUSTEXT", "text", "is text"),
    ],
)
def test_a_custom_channel_must_exist(write, message, field, cause):
    with pytest.raises(ConfigError, match=cause):
        samples_of(
            write(attitude(1)), Config(custom_fields=(CustomField("custom.x", "mavlink", message, field),))
        )
