import math

import pytest
from pyulog import ULog

from flightwatch.config import Config, CustomField
from flightwatch.errors import SourceError
from flightwatch.sources.px4.outputs import OutputBanks
from flightwatch.sources.px4.setup import Px4Setup
from tests.sources.reading import samples_of, streams_of
from tests.sources.writers import flight as f
from tests.sources.writers import ulog


def imu(time):
    return ulog.data(time, "sensor_combined", *f.GYRO, *f.ACCEL)


def read(tmp_path, *parts):
    (tmp_path / "log").write_bytes(b"".join(parts))
    return streams_of(tmp_path / "log")


def test_a_record_that_lost_its_tail_is_dropped(tmp_path):
    streams = read(tmp_path, ulog.start(), imu(101), imu(102)[:-9], imu(103), imu(104))
    assert [time for time, _ in streams["accel"]] == [101, 103, 104]


def test_garbage_and_stale_stamps(tmp_path):
    streams = read(tmp_path, ulog.start(), imu(3), imu(1.6e13), imu(101))
    assert [time for time, _ in streams["accel"]] == [f.BOOT_S, 101]


def test_times_count_from_the_header_even_if_logging_starts_late(tmp_path):
    streams = read(tmp_path, ulog.start(), imu(1100))
    assert streams["record_time"] == [(1100, (1000,))]
    assert streams["airframe"] == [(1100, ("multirotor",))]


def test_every_cut_of_the_header_ends(tmp_path):
    start, refused = ulog.start(), 0
    for length in range(7, len(start), 5):
        try:
            assert "accel" not in read(tmp_path, start[:length])
        except SourceError as error:
            refused += "cut or damaged" in str(error)
    assert refused


def test_a_type_that_holds_itself_is_skipped(tmp_path):
    formats = {
        "vehicle_attitude": ("vehicle_attitude[9] q", "4f"),
        "sensor_combined": ulog.FORMATS["sensor_combined"],
    }
    records = [
        ulog.data(101, name, *[0] * int(code[0]), formats=formats) for name, (_, code) in formats.items()
    ]
    assert {"accel", "attitude"} & set(read(tmp_path, ulog.start(formats), *records)) == {"accel"}


def test_a_planes_outputs_are_its_motor_then_its_servos(tmp_path):
    formats = {"actuator_servos": ("float[8] control", "8f"), "actuator_motors": ("float[12] control", "12f")}
    parameters = {"MAV_TYPE": 1, "CA_ROTOR_COUNT": 1, "CA_SV_CS0_TYPE": 5, "CA_SV_CS1_TYPE": 6}.items()
    streams = read(
        tmp_path,
        ulog.start(formats, parameters),
        ulog.data(101, "actuator_servos", -1, 0.5, *[math.nan] * 6, formats=formats),
        ulog.data(101, "actuator_motors", 0.25, *[math.nan] * 11, formats=formats),
    )
    assert streams["output"][0][1][:4] == (0.25, 0, 0.75, -1)
    assert dict(role for _, role in streams["output_role"]) == {
        1: "throttle",
        2: "elevon left",
        3: "elevon right",
    }


@pytest.mark.parametrize(
    ("idle", "half"), [(1000, 1500), (110, 1000), (300, 4096)], ids=["PWM", "DShot", "DroneCAN"]
)
def test_the_bank_that_moves_is_outputs_9_to_16_in_its_own_scale(idle, half):
    banks, samples = OutputBanks(Px4Setup()), []
    for tick in range(10):
        samples += banks.outputs(tick, 0, [0] * 4)
        samples += banks.outputs(tick, 1, [(idle if tick < 6 else half) + tick] * 4)
        samples += banks.outputs(tick, 2, [1500, 1000 + tick, 1000, 1000])
    assert [time for time, _, _ in samples] == sorted([*range(10), 3])
    assert samples[-1][2] == pytest.approx([-1] * 8 + [0.5] * 4, abs=0.01)


def test_custom_channels(tmp_path):
    ulog.write(tmp_path / "log", 1)
    fields = (
        CustomField("custom.bus", "ulog", "generator_status", "bus_voltage"),
        CustomField("custom.rpm", "ulog", "esc_status", "esc[1].esc_rpm"),
        CustomField("custom.other", "ulog", "generator_status", "bus_voltage", where=(("instance", 1.0),)),
    )
    streams = streams_of(tmp_path / "log", Config(custom_fields=fields))
    assert (streams["custom.bus"][0][1], streams["custom.rpm"][0][1]) == ((48,), (6100,))
    assert "custom.other" not in streams
    assert ["custom.other" in values[0] for _, values in streams["notice"]] == [True]


def test_it_agrees_with_pyulog_on_real_logs(data):
    for path in sorted(data.glob("field/ulog/*/*"))[::2]:
        reference = ULog(str(path), ["sensor_combined"])
        for topic in reference.data_list:
            stamps = (topic.data["timestamp"].clip(reference.start_timestamp) * 1e-6).tolist()
            expected = set(zip(stamps, topic.data["accelerometer_m_s2[2]"].tolist(), strict=True))
            found = {(time, values[2]) for time, name, values in samples_of(path) if name == "accel"}
            # After damage pyulog keeps torn records, and skips sound ones up to the next sync mark.
            assert len(expected - found) < 5, path
            assert reference.file_corruption or found <= expected, path
