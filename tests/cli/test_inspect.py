import json
import shutil

import pytest
from click.testing import CliRunner
from pymavlink.dialects.v20 import ardupilotmega as dialect

from flightwatch.cli.inspect import command
from flightwatch.inspection.advice import SOURCES, what_to_log
from flightwatch.inspection.census import Census
from flightwatch.telemetry.streams import STREAMS
from flightwatch_models import DEMO_FLIGHT
from tests.sources.writers import flight as f
from tests.sources.writers import table, tlog, ulog


def inspect(*arguments):
    return CliRunner().invoke(
        command, list(map(str, arguments)), standalone_mode=False, catch_exceptions=False
    )


def test_vehicle_rates_and_coverage(tmp_path):
    ulog.write(tmp_path / "log", 12)
    found = json.loads(inspect(tmp_path / "log", "--json").stdout)
    assert (found["format"], found["vehicle"], found["airframe"]) == ("ULog", "mav1", "multirotor")
    assert (found["streams"]["accel"]["rate_hz"], found["streams"]["baro"]["rate_hz"]) == (50, 10)
    assert (found["duration_s"], found["gaps"], found["modes"]) == (12, [], ["POSCTL"])
    assert found["subsystems"]["airframe"]["state"] != "watched"
    assert "vehicle_imu_status" in found["advice"][0]


def test_gaps_and_reboots_do_not_count_against_a_rate(tmp_path):
    records = [
        tlog.record(recorded + tick / 10, tlog.attitude(boot + tick / 10))
        for recorded, boot in ((0, 100), (65, 165), (80, 3))
        for tick in range(51)
    ]
    (tmp_path / "log").write_bytes(b"".join(records))
    found = json.loads(inspect(tmp_path / "log", "--json").stdout)
    assert found["gaps"] == [{"at_s": 5, "length_s": 60}, {"at_s": 70, "length_s": None}]
    assert (found["streams"]["attitude"]["rate_hz"], found["duration_s"]) == (10, 15)
    assert "RAW_IMU" in found["advice"][0]


def test_an_unreadable_file_is_reported_and_the_others_are_shown(tmp_path):
    (tmp_path / "a.ulg").write_text("junk")
    table.write(tmp_path / "b.csv", 1)
    result = inspect(tmp_path)
    assert result.return_value == 2
    assert "a.ulg: it is not a tlog" in result.stderr
    assert "b.csv (CSV)" in result.stdout and "Add these columns" in result.stdout


def test_text_from_a_log_cannot_steer_the_terminal(tmp_path):
    warning = dialect.MAVLink_statustext_message(2, b"\x1b]0;title\x07")
    (tmp_path / "log").write_bytes(tlog.record(0, tlog.attitude(f.BOOT_S)) + tlog.record(0, warning))
    assert r"\x1b]0;title\x07" in inspect(tmp_path / "log").stdout


def test_there_is_advice_for_every_stream():
    assert SOURCES.keys() == STREAMS.keys()


def test_no_advice_to_log_a_stream_that_is_muted(tmp_path):
    shutil.copy(DEMO_FLIGHT, tmp_path / "log")
    (tmp_path / "mute.toml").write_text('mute = ["mag"]')
    found = json.loads(inspect(tmp_path / "log", "--json", "--config", tmp_path / "mute.toml").stdout)
    assert found["subsystems"]["compass"]["state"] != "watched"
    assert not any("compass" in sentence or "RAW_IMU" in sentence for sentence in found["advice"])


@pytest.mark.parametrize(
    ("mav_type", "name"),
    [(13, "multirotor"), (1, "plane"), (22, "VTOL"), (20, "tailsitter"), (4, "helicopter"), (10, "other")],
)
def test_the_airframe_is_named(tmp_path, mav_type, name):
    messages = (tlog.attitude(1), tlog.heartbeat(mav_type))
    (tmp_path / "log").write_bytes(b"".join(tlog.record(0, message) for message in messages))
    assert f"airframe {name}\n" in inspect(tmp_path / "log").stdout


def test_what_is_not_used_is_named_with_the_reason(tmp_path):
    (tmp_path / "a.csv").write_text(
        "time,baro,voltage\n" + "".join(f"{n / 10},9e4,15500\n" for n in range(9))
    )
    (tmp_path / "notes.txt").write_text("windy")
    result = inspect(tmp_path)
    assert "9 of 9 samples of voltage are not used: their values" in result.stdout
    assert "of baro" not in result.stdout
    assert "notes.txt: it is not a tlog" in result.stderr and result.return_value == 0


def test_a_stream_whose_stamps_are_dropped_is_named():
    census = Census()
    census.count([sample for n in range(20) for sample in ((n / 9, "baro", (9e4,)), (900, "height", (1,)))])
    assert [text.partition(": their stamps")[0] for text in census.unused()] == [
        "20 of 20 samples of height are not used"
    ]


def test_outputs_that_never_move_get_the_fix_for_px4s_second_bank():
    (advice,) = what_to_log(["output"], {"output": False}, "tlog")
    assert "SERVO_OUTPUT_RAW_1" in advice
    assert "SERVO_OUTPUT_RAW at" in what_to_log(["output"], {}, "tlog")[0]
