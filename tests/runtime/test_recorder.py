import errno
import logging
import os
import shutil
import threading
import time
from contextlib import closing

import pytest

from flightwatch.http.state import ServiceState
from flightwatch.runtime import recorder as recorder_module
from flightwatch.runtime.recorder import Recorder
from flightwatch.runtime.recording_store import RecordingStore
from flightwatch.runtime.source import RecordingFormat
from tests.runtime.process import until


@pytest.fixture
def board():
    return ServiceState(None, "test")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "recordings").mkdir()
    return tmp_path / "recordings"


@pytest.fixture
def record(folder, board, monkeypatch):
    monkeypatch.setattr(recorder_module, "SYNC_S", 0.005)

    def open_recorder(cap=10**9, floor=0):
        return closing(
            Recorder(
                RecordingStore(folder, cap, floor),
                RecordingFormat(".tlog", lambda records: b""),
                board.set_problem,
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


def test_only_the_time_around_each_armed_spell_is_kept(record, folder):
    with record() as recorder:
        for second in range(250):
            recorder.update(second, active=50 <= second < 70 or 150 <= second < 160)
            recorder.add(bytes([second]))
    first, second = (path.read_bytes() for path in sorted(folder.iterdir()))
    assert (first, second) == (bytes(range(39, 80)), bytes(range(139, 170)))


def test_flights_with_alarms_are_evicted_last_and_other_files_never(record, folder):
    (folder / "my notes.tlog").write_bytes(bytes(9000))
    for alarm in (True, False, True, False, False, False):
        fly(record, alarm, cap=4000)
    assert numbers(folder) == [1, 3, 5, 6]
    for _ in range(3):
        fly(record, True, cap=4000)
    assert all("alarm" in path.name for path in folder.glob("0*")) and numbers(folder) == [3, 7, 8, 9]
    assert (folder / "my notes.tlog").exists()


def test_one_endless_flight_stays_under_the_cap(record, folder):
    with record(cap=4000) as recorder:
        recorder.update(0, active=True)
        for number in range(1, 13):
            recorder.add(bytes(600))
            until(lambda: numbers(folder)[-1:] == [number], every_s=0.005)  # noqa: B023
    assert 3000 <= sum(path.stat().st_size for path in folder.iterdir()) <= 4000


def test_under_the_floor_it_says_so_and_deletes_nothing_in_vain(record, folder, board):
    fly(record)
    fly(record, floor=shutil.disk_usage(folder).total)
    assert numbers(folder) == [1] and "of the disk is free" in board.problems["recording"]


def test_it_resumes_in_a_new_file_after_the_disk_fails(record, folder, board, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    with record() as recorder:
        recorder.update(0, active=True)
        recorder.add(b"before")
        until(lambda: any(path.stat().st_size for path in folder.iterdir()))
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fail)
            recorder.add(b"torn")
            until(lambda: "Input/output" in board.problems.get("recording", ""))
        recorder.add(b"after")
    assert [path.read_bytes() for path in sorted(folder.iterdir())] == [b"beforetorn", b"after"]
    assert not board.problems


def test_a_hanging_disk_blocks_nothing_and_bounds_memory(record, folder, board, monkeypatch):
    answer = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda descriptor: answer.wait())
    with record() as recorder:
        recorder.update(0, active=True)
        for _ in range(100):
            recorder.add(bytes(1 << 20))
        assert "does not answer" in board.problems["recording"]
        answer.set()
    assert sum(path.stat().st_size for path in folder.iterdir()) <= 17 << 20


def test_only_what_it_wrote_and_nobody_renamed_is_deleted_and_each_is_logged(record, folder, caplog):
    for alarm in (True, False, True, False):
        fly(record, alarm)
    first, second, third, fourth = sorted(folder.iterdir())
    theirs = [first.with_suffix(suffix) for suffix in (".html", ".keep", ".zip", ".fwrec")]
    theirs.append(first.with_name("00000" + first.name[5:]))
    for path in theirs:
        shutil.copy2(first, path)
    theirs.append(second.rename(second.with_stem(second.stem + "-alarm")))
    theirs.append(third.rename(third.with_suffix(".bak")))
    with caplog.at_level(logging.INFO, "flightwatch"):
        for _ in range(4):
            fly(record, alarm=True, cap=4000)
    assert all(path.exists() for path in theirs)
    for path in (first, fourth):
        assert not path.exists() and f"Deleted {path}" in caplog.text


def test_recordings_of_release_0_1_are_taken_over_once_and_lookalikes_are_not(record, folder):
    def leave(number, suffix=".tlog", content=bytes(8) + b"\xfd", age_s=0):
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(time.time() - age_s))
        path = folder / f"{number:05}-{stamp}{suffix}"
        path.write_bytes(content.ljust(1000))
        return path

    ours = [leave(1), leave(2, "-alarm.fwrec", b"flightwatch recording 1\n")]
    theirs = [leave(3, "-alarm.html"), leave(4, content=b"notes"), leave(5, age_s=10**7)]
    fly(record)
    theirs.append(leave(7))
    for _ in range(5):
        fly(record, alarm=True, cap=4000)
    assert not any(path.exists() for path in ours) and all(path.exists() for path in theirs)


@pytest.mark.parametrize("content", ["", "[]", '{"version": 2}', '{"version": 1, "files": ["../x"]}'])
def test_an_unusable_index_deletes_nothing_and_recording_goes_on(record, folder, content):
    fly(record)
    folder.with_suffix(".json").write_text(content)
    (folder.parent / "x").write_bytes(bytes(9000))
    for _ in range(5):
        fly(record, cap=4000)
    assert numbers(folder) == [1, 3, 4, 5, 6] and (folder.parent / "x").exists()
