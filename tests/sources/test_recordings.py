import gzip
import os
import subprocess
import sys

import pytest

from flightwatch.errors import SourceError
from flightwatch.sources.recordings import find_recordings, format_of
from tests.sources.reading import samples_of
from tests.sources.writers import tlog, ulog


def test_the_format_comes_from_the_content(tmp_path):
    ulog.write(tmp_path / "FLIGHT.TLOG", 0.1)
    assert format_of(tmp_path / "FLIGHT.TLOG").name == "ULog"


def test_a_folder_gives_its_recordings_and_nothing_else(tmp_path):
    (tmp_path / "day 2").mkdir()
    tlog.write_ardupilot(tmp_path / "day 2/renamed.dat", 0.1)
    (tmp_path / "day 2/loop").symlink_to(tmp_path)
    (tmp_path / "broken.ULG").write_text("not a log")
    (tmp_path / "._broken.ULG").write_text("what macOS leaves")
    (tmp_path / "labels.csv").write_text("file,onset_s\na,1\n")
    (tmp_path / "raw.rlog").write_bytes(b"".join(tlog.record(0, m)[8:] for _, m in tlog.messages(1)))
    os.mkfifo(tmp_path / "pipe")
    assert find_recordings([tmp_path]) == [tmp_path / "broken.ULG", tmp_path / "day 2/renamed.dat"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (bytes(range(256)) * 99, "not a tlog"),
        (gzip.compress(b"log"), "not a tlog"),
        (b"#ROSBAG V2.0\n\1\2", "cut or damaged"),
        (b"\x89MCAP0\r\n", "cut or damaged"),
        (b"\xa3\x95\x80\1", "cut or damaged"),
        (b"\x28\xb5\x2f\xfd\1", "cut or damaged"),
        (b"ULogEnc\1" + bytes(99), "encrypted"),
        (b"PK\3\4" + bytes(99), "cut or damaged"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "log").write_bytes(content)
    with pytest.raises(SourceError, match=cause):
        samples_of(tmp_path / "log")


def test_an_empty_folder_is_reported(tmp_path):
    (found,) = find_recordings([tmp_path])
    with pytest.raises(SourceError, match="holds no recording"):
        samples_of(found)


def test_reading_a_tlog_imports_no_other_formats_library(tmp_path):
    tlog.write_ardupilot(tmp_path / "log", 0.1)
    script = (
        "import sys, pathlib; from flightwatch.config import Config;"
        "from flightwatch.sources.recordings import read_recording;"
        "list(read_recording(pathlib.Path(sys.argv[1]), Config()));"
        "print(*{'rosbags', 'pyulog', 'pymavlink.mavutil', 'sqlite3'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "log"]).strip() == b""
