import errno
import os
import shutil
import threading
from contextlib import closing

import pytest

from flightwatch.http.state import ServiceState
from flightwatch.runtime import recorder as recorder_module
from flightwatch.runtime.recorder import Recorder
from flightwatch.runtime.shelf import Shelf
from flightwatch.runtime.source import RecordingFormat
from tests.runtime.process import until


@pytest.fixture
def board():
    return ServiceState(None, "test")


@pytest.fixture
def record(tmp_path, board, monkeypatch):
    monkeypatch.setattr(recorder_module, "SYNC_S", 0.005)

    def open_recorder(cap=10**9, floor=0):
        return closing(
            Recorder(
                Shelf(tmp_path, cap, floor), RecordingFormat(".tlog", lambda records: b""), board.set_problem
            )
        )

    return open_recorder


def fly(record, alarm=False, size=1000, **limits):
    with record(**limits) as recorder:
        recorder.update(0, active=True)
        recorder.add(bytes(size))
        if alarm:
            recorder.mark_alarm()


def numbers(folder):
    return [int(path.name[:5]) for path in sorted(folder.glob("0*"))]


def test_only_the_time_around_each_armed_spell_is_kept(record, tmp_path):
    with record() as recorder:
        for second in range(250):
            recorder.update(second, active=50 <= second < 70 or 150 <= second < 160)
            recorder.add(bytes([second]))
    first, second = (path.read_bytes() for path in sorted(tmp_path.iterdir()))
    assert (first, second) == (bytes(range(39, 80)), bytes(range(139, 170)))


def test_flights_with_alarms_are_evicted_last_and_other_files_never(record, tmp_path):
    (tmp_path / "my notes.tlog").write_bytes(bytes(9000))
    for alarm in (True, False, True, False, False, False):
        fly(record, alarm, cap=4000)
    assert numbers(tmp_path) == [1, 3, 5, 6]
    for _ in range(3):
        fly(record, True, cap=4000)
    assert all("alarm" in path.name for path in tmp_path.glob("0*")) and numbers(tmp_path) == [3, 7, 8, 9]
    assert (tmp_path / "my notes.tlog").exists()


def test_one_endless_flight_stays_under_the_cap(record, tmp_path):
    with record(cap=4000) as recorder:
        recorder.update(0, active=True)
        for number in range(1, 13):
            recorder.add(bytes(600))
            until(lambda: numbers(tmp_path)[-1:] == [number], every_s=0.005)  # noqa: B023
    assert 3000 <= sum(path.stat().st_size for path in tmp_path.iterdir()) <= 4000


def test_under_the_floor_it_says_so_and_deletes_nothing_in_vain(record, tmp_path, board):
    fly(record)
    fly(record, floor=shutil.disk_usage(tmp_path).total)
    assert numbers(tmp_path) == [1] and "of the disk is free" in board.problems["recording"]


def test_it_resumes_in_a_new_file_after_the_disk_fails(record, tmp_path, board, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    with record() as recorder:
        recorder.update(0, active=True)
        recorder.add(b"before")
        until(lambda: any(path.stat().st_size for path in tmp_path.iterdir()))
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fail)
            recorder.add(b"torn")
            until(lambda: "Input/output" in board.problems.get("recording", ""))
        recorder.add(b"after")
    assert [path.read_bytes() for path in sorted(tmp_path.iterdir())] == [b"beforetorn", b"after"]
    assert not board.problems


def test_a_hanging_disk_blocks_nothing_and_bounds_memory(record, tmp_path, board, monkeypatch):
    answer = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda descriptor: answer.wait())
    with record() as recorder:
        recorder.update(0, active=True)
        for _ in range(100):
            recorder.add(bytes(1 << 20))
        assert "does not answer" in board.problems["recording"]
        answer.set()
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 17 << 20
