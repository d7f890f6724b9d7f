import math

import pytest
from pymavlink import DFReader

from flightwatch.config import Config, CustomField
from flightwatch.sources.recordings import read_recording
from tests.sources.reading import streams_of, texts
from tests.sources.writers import dataflash
from tests.sources.writers import flight as f

OLD = {
    "FMT": dataflash.FORMATS["FMT"],
    "MSG": ("Z", "Message"),
    "EV": ("B", "Id"),
    "MAG": ("hhh", "MagX,MagY,MagZ"),
    "CURR": ("Ihhh", "TimeMS,Volt,Curr,Vcc"),
    "RATE": ("Iffffff", "TimeMS,RDes,R,PDes,P,YDes,Y"),
    "GPS": ("BIHBcLLeeeI", "Status,TimeMS,Week,NSats,HDop,Lat,Lng,Alt,Spd,GCrs,T"),
}
BANNER = ("MSG", "APM:Copter V3.3 (abc)")


def write(tmp_path, rows, formats=dataflash.FORMATS, tail=b""):
    path = tmp_path / "log"
    path.write_bytes(b"".join(dataflash.binary([*dataflash.definitions(formats), *rows], formats)) + tail)
    return path


def battery(ms):
    return "CURR", ms, 1550, 1200, 5000


def test_old_units_and_clocks(tmp_path):
    rows = [
        BANNER,
        battery(1000),
        ("RATE", 1100, *[9000] * 6),
        ("GPS", 3, 9_999_999, 1800, 9, 1, *f.GPS, 0, 0, 1200),
    ]
    streams = streams_of(write(tmp_path, rows, OLD))
    assert streams["voltage"] == [(1, (15.5,))]
    assert streams["rate"][0][1] == pytest.approx([math.pi / 2] * 3)
    assert streams["gps"][0][0] == 1.2


def test_rows_without_a_stamp_are_spread_between_two(tmp_path):
    rows = [battery(1000), *[("MAG", 1, 2, 3)] * 3, battery(1400)]
    assert [time for time, _ in streams_of(write(tmp_path, rows, OLD))["mag"]] == pytest.approx(
        [1.1, 1.2, 1.3]
    )


def test_a_disarming_comes_before_a_pause_and_an_arming_after(tmp_path):
    rows = [BANNER, battery(1000), ("EV", 11), ("EV", 10), battery(60_000)]
    assert streams_of(write(tmp_path, rows, OLD))["armed"] == [(1, (0,)), (60, (1,))]


@pytest.mark.parametrize("padding", [b"\xff" * 3000, bytes(3000)])
def test_padding_keeps_the_last_row(tmp_path, padding, capfd):
    assert len(streams_of(write(tmp_path, [battery(1), battery(2)], OLD, padding))["voltage"]) == 2
    assert capfd.readouterr() == ("", "")


def test_attitude_never_alternates_between_two_messages(tmp_path):
    formats = {**dataflash.FORMATS, "AHR2": ("QccC", "TimeUS,Roll,Pitch,Yaw")}
    rows = [row for us in (1, 2, 3) for row in (("AHR2", us, 0, 0, 0), ("ATT", us, 0, 9, 0, 0, 0, 0))]
    rolls = [
        round(math.degrees(values[0])) for _, values in streams_of(write(tmp_path, rows, formats))["attitude"]
    ]
    assert rolls == [0, 9, 9, 9]


def test_name_wiring_and_errors(tmp_path):
    formats = {**dataflash.FORMATS, "ERR": ("QBB", "TimeUS,Subsys,ECode")}
    rows = [
        ("PARM", 1, "SERVO2_FUNCTION", 36),
        ("PARM", 2, "SYSID_THISMAV", 42),
        ("ERR", 3, 12, 1),
        ("ERR", 4, 12, 0),
    ]
    path = write(tmp_path, rows, formats)
    assert {batch.vehicle for batch in read_recording(path, Config())} == {"mav42"}
    assert streams_of(path)["output_role"][0][1] == (2, "motor 4")
    assert texts(streams_of(path), "autopilot_warning") == ["Crash check: crashed"]


@pytest.mark.parametrize("writer", [dataflash.write_binary, dataflash.write_text])
def test_custom_channels(tmp_path, writer):
    writer(tmp_path / "log", 0.1)
    fields = (
        CustomField("custom.esc", "dataflash", "ESC", "Temp", where=(("Instance", 2.0),)),
        CustomField("custom.wire", "dataflash", "PARM", "Value", where=(("Name", "SERVO3_FUNCTION"),)),
        CustomField("custom.absent", "dataflash", "GEN", "Volt"),
    )
    streams = streams_of(tmp_path / "log", Config(custom_fields=fields))
    assert (texts(streams, "custom.esc"), texts(streams, "custom.wire")) == ([42], [35])
    assert texts(streams, "notice") == ["custom.absent is not read: the recording has no GEN.Volt"]


@pytest.mark.parametrize("vehicle", ["bagel-plane", "beastayyg-sample-quad", "h3ct0r-octo"])
def test_it_agrees_with_pymavlink_on_real_logs(data, vehicle):
    (path,) = (data / "field/dataflash" / vehicle).iterdir()
    reference, streams = DFReader.DFReader_binary(str(path)), streams_of(path)
    rows = list(iter(lambda: reference.recv_match(type=["IMU", "GPS"]), None))
    imu = [
        (row.AccX, row.AccY, row.AccZ) for row in rows if row.get_type() == "IMU" and not getattr(row, "I", 0)
    ]
    latitudes = [row.Lat for row in rows if row.get_type() == "GPS" and row.Status >= 3]
    assert [values for _, values in streams["accel"]] == imu
    assert texts(streams, "gps") == pytest.approx(latitudes, abs=1e-9)
