from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources import recorded
from flightwatch.sources.recordings import read_recording
from flightwatch.telemetry.samples import Batch

VERSION_1 = Path(__file__).with_name("version_1.fwrec")
BATCHES = [
    Batch("uav1", [(5.0, "airframe", ("plane",)), (5.0, "output_role", (3, "throttle"))]),
    Batch("uav1", [(5.02, "accel", (0.1, 0.2, -9.8)), (5.02, "output", (0.5, 0.25))]),
    Batch("uav1", [(6.0, "custom.bus", (48.5,))]),
]


def read(path):
    return list(read_recording(path, Config()))


def test_version_1_opens():
    assert read(VERSION_1) == BATCHES


def test_what_is_written_is_read_and_a_torn_tail_loses_only_itself(tmp_path):
    data = recorded.HEADER + b"".join(recorded.pack(recorded.encode(batch)) for batch in BATCHES)
    for content, whole in ((data, 3), (data + bytes(100), 3), (data[:-30], 2)):
        (tmp_path / "flight").write_bytes(content)
        assert read(tmp_path / "flight") == BATCHES[:whole]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"flightwatch recording 2\n", "format '2'"),
        (recorded.HEADER, "no sample"),
        (recorded.HEADER + recorded.pack(b'["uav1",[[1,"accel",[1]]]]\n'), "no sample"),
    ],
)
def test_refusals(tmp_path, content, cause):
    (tmp_path / "flight").write_bytes(content)
    with pytest.raises(SourceError, match=cause):
        read(tmp_path / "flight")


@given(st.integers(0, 200), st.binary(min_size=1, max_size=4))
def test_damage_gives_batches_or_a_refusal(tmp_path_factory, at, junk):
    data, path = VERSION_1.read_bytes(), tmp_path_factory.getbasetemp() / "damaged.fwrec"
    path.write_bytes(data[:at] + junk + data[at + len(junk) :])
    try:
        assert 0 < len(read(path)) <= len(BATCHES)
    except SourceError as error:
        assert "\n" not in str(error)
