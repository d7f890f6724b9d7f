"""Packed logs, zip files, folders, and the bounds on what may be unpacked."""

import bz2
import gzip
import lzma
import os
import resource
import signal
import struct
import subprocess
import sys
import tarfile
import zipfile

import lz4.frame
import pytest

from flightwatch.errors import SourceError
from flightwatch.sources.compression import zstd
from flightwatch.sources.recordings import find_recordings, search, size_of
from tests.sources.reading import samples_of, streams_of, texts
from tests.sources.writers import WRITERS, ros, tlog
from tests.sources.writers.packing import PACKERS, zipped

MB = 1 << 20


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("packed") / "log"
    tlog.write_ardupilot(path, 6)
    return path


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("source", WRITERS)
def test_every_format_reads_the_same_however_it_is_packed(tmp_path, source):
    WRITERS[source](plain := tmp_path / "plain", 0.2)
    expected = samples_of(plain)
    for suffix, pack in PACKERS.items():
        path = write(tmp_path / f"log.{suffix}", pack(plain.read_bytes()))
        assert find_recordings([path]) == [path]
        assert samples_of(path) == expected, suffix


def test_a_cut_packed_log_gives_its_start_and_says_so(tmp_path, log):
    packed = gzip.compress(log.read_bytes())
    *samples, notice = samples_of(write(tmp_path / "a.gz", packed[: len(packed) // 2]))
    assert len(samples) > 500 and samples == samples_of(log)[: len(samples)]
    assert "cut or damaged" in notice[2][0]


def test_a_zip_file_gives_each_of_its_logs(tmp_path, log):
    data = log.read_bytes()
    files = {
        "a.tlog": data,
        "b/c.tlog.gz": gzip.compress(data),
        "/../d": data,
        "__MACOSX/._a": b"",
        "e": b"?",
    }
    archive = write(tmp_path / "logs.zip", zipped(files))
    found = search([tmp_path])
    assert found.recordings == [archive / "a.tlog", archive / "b/c.tlog.gz", archive / "d"]
    assert [skipped.path for skipped in found.skipped] == [archive / "e"]
    assert all(samples_of(path) == samples_of(log) for path in found.recordings)
    assert 0 < size_of(found.recordings[0]) < len(data)
    with pytest.raises(SourceError, match="name one recording"):
        samples_of(archive)


def test_a_zipped_ros2_bag_is_one_recording(tmp_path):
    ros.write_ros2(tmp_path / "bag", ros.mavros(0.2))
    files = {f"bag/{file.name}": file.read_bytes() for file in (tmp_path / "bag").iterdir()}
    archive = write(tmp_path / "bag.zip", zipped(files))
    assert find_recordings([archive]) == [archive]
    assert samples_of(archive) == samples_of(tmp_path / "bag")


def test_no_file_of_a_folder_is_passed_over_without_a_word(tmp_path, log):
    with tarfile.open(tmp_path / "logs.tar.gz", "w:gz") as archive:
        archive.add(log, "a.tlog")
    unreadable = {
        "crash.bin.gz": (gzip.compress(b"junk"), "not a tlog"),
        "crash.xz": (lzma.compress(log.read_bytes())[:40], "cut or damaged"),
        "cut.zip": (zipped({"a.tlog": log.read_bytes()})[:-99], "cut or damaged"),
        "logs.7z": (b"7z\xbc\xaf\x27\x1c", "unpack it"),
        "odd.zip": (zipped({"a.tlog": log.read_bytes()}, zipfile.ZIP_BZIP2), "unpack the zip"),
        "logs.tar.gz": ((tmp_path / "logs.tar.gz").read_bytes(), "tar archive"),
    }
    others = {
        "notes.txt.gz": gzip.compress(b"windy"),
        "plan.xlsx": zipped({"a": b"1", "b": b"2"}),
        ".b.tlog": b"",
    }
    for name, content in {**others, **{name: entry[0] for name, entry in unreadable.items()}}.items():
        write(tmp_path / name, content)
    found = search([tmp_path])
    assert {path.name for path in found.recordings} == unreadable.keys()
    assert {skipped.path.name for skipped in found.skipped if skipped.reason} == others.keys()
    for path in found.recordings:
        with pytest.raises(SourceError, match=unreadable[path.name][1]):
            samples_of(path)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    """A bag's three parts, and the samples of the whole."""
    folder, messages = tmp_path_factory.mktemp("parts"), list(ros.mavros(0.6))
    for name, own in enumerate((messages[:36], messages[36:72], messages[72:], messages)):
        ros.write_ros2(folder / str(name), own)
    return [(folder / f"{n}/{n}.db3").read_bytes() for n in range(3)], samples_of(folder / "3")


LISTED = b"relative_file_paths:\n  - bag/a_0.db3\n  - bag/a_1.db3\n"
LAYOUTS = {
    "no metadata": (lambda a, b, c: {"a_0.db3": a, "a_1.db3": b, "a_2.db3": c}, None),
    "stale metadata": (
        lambda a, b, c: {"a_0.db3": a, "a_1.db3": b, "a_2.db3": c, "metadata.yaml": LISTED},
        None,
    ),
    "empty metadata": (
        lambda a, b, c: {"a_0.db3": a, "a_1.db3": b, "a_2.db3": c, "metadata.yaml": b""},
        None,
    ),
    "past nine": (lambda a, b, c: {"bag_9.db3": a, "bag_10.db3": b, "bag_11.db3": c}, None),
    "packed but the last": (
        lambda a, b, c: {"a_0.db3.zstd": zstd.compress(a), "a_1.db3.zstd": zstd.compress(b), "a_2.db3": c},
        None,
    ),
    "doubled, one copy cut": (
        lambda a, b, c: {
            **{"a_0.db3": a, "a_0.db3.zstd": zstd.compress(a)[:-99], "a_2.db3": c},
            **{"a_1.db3": b[:5000], "a_1.db3.zstd": zstd.compress(b)},
        },
        None,
    ),
    "repeated": (
        lambda a, b, c: {"a_0.db3": a, "a_1.db3": b, "a_2.db3": b, "a_3.db3": c},
        "a_2.db3 is not read",
    ),
    "empty": (
        lambda a, b, c: {"a_0.db3": a, "a_1.db3": b, "a_2.db3": c, "a_3.db3": b""},
        "a_3.db3 is not read",
    ),
    "empty first": (
        lambda a, b, c: {"a_0.db3": b"", "a_1.db3": a, "a_2.db3": b, "a_3.db3": c},
        "it is empty",
    ),
    "missing": (lambda a, b, c: {"a_0.db3": a, "a_1.db3": b, "a_3.db3": c}, "lacks its part a_2"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_ros2_bag_is_one_recording(tmp_path, parts, layout):
    (files, note), (contents, whole) = LAYOUTS[layout], parts
    for name, content in files(*contents).items():
        write(tmp_path / "bag" / name, content)
    found = search([tmp_path])
    assert (found.recordings, found.skipped) == ([tmp_path / "bag"], [])
    samples = samples_of(tmp_path / "bag")
    assert samples[: len(whole)] == whole
    assert [note in text for _, _, (text,) in samples[len(whole) :]] == [True] * bool(note)


def test_bags_that_share_a_folder_stay_apart(tmp_path, parts):
    contents, whole = parts
    for number, content in enumerate(contents):
        for name in (f"A_{number}.db3", f"b_{number}.db3", f"flight_{number + 1}.db3"):
            write(tmp_path / name, content)
    found = find_recordings([tmp_path])
    assert [path.name for path in found] == ["A_*", "b_*", "flight_1.db3", "flight_2.db3", "flight_3.db3"]
    assert samples_of(found[0]) == samples_of(found[1]) == whole


def bag1_record(data, **fields):
    header = b"".join(
        struct.pack("<I", len(k) + 1 + len(v)) + k.encode() + b"=" + v for k, v in fields.items()
    )
    return struct.pack("<I", len(header)) + header + struct.pack("<I", len(data)) + data


def bag1(method, packed, chunks=1):
    return b"#ROSBAG V2.0\n" + bag1_record(packed, op=b"\5", compression=method, size=bytes(4)) * chunks


def mcap(packed):
    body = struct.pack("<QQQII", 1, 1, 0, 0, 4) + b"zstd" + struct.pack("<Q", len(packed)) + packed
    return b"\x89MCAP0\r\n" + struct.pack("<BQ", 6, len(body)) + body


def repeated(pack, head, count=2000):
    """Each of these formats may hold many streams, one after another."""
    return pack(head) + pack(bytes(MB)) * count


TINY_MESSAGE = bag1_record(b"", op=b"\2", conn=bytes(4), time=bytes(8))
SQLITE = b"SQLite format 3\0 CREATE TABLE topics"
BOMBS = {
    "bz2 bag": lambda: bag1(b"bz2", bz2.compress(bytes(70 * MB))),
    "lz4 bag of many chunks": lambda: bag1(b"lz4", lz4.frame.compress(bytes(8 * MB)), 100),
    "lz4 bag of tiny messages": lambda: bag1(b"lz4", lz4.frame.compress(TINY_MESSAGE * 1_000_000), 20),
    "zstd mcap": lambda: mcap(zstd.compress(bytes(70 * MB), 1)),
    "zstd db3": lambda: repeated(zstd.compress, SQLITE),
    **{name: lambda name=name: repeated(PACKERS[name], b"time,baro\n") for name in ("gz", "xz", "bz2")},
    "zip": lambda: zipped({"a.gz": repeated(gzip.compress, b"time,baro\n")}),
    "fwrec": lambda: b"flightwatch recording 1\n" + gzip.compress(b'["a",[]]' + b" " * MB + b"\n") * 2000,
}
READ = """
import sys, pathlib
from flightwatch.config import Config
from flightwatch.errors import SourceError
from flightwatch.sources.recordings import read_recording
for name in sys.argv[1:]:
    try:
        for batch in read_recording(pathlib.Path(name), Config()):
            if name.endswith("held"):
                print(flush=True), sys.stdin.read()
    except SourceError as error:
        print(error)
"""


def test_bombs_are_refused_under_caps_on_memory_time_and_disk(tmp_path):
    def cap():
        for kind, most in (
            (resource.RLIMIT_DATA, 400 * MB),
            (resource.RLIMIT_CPU, 30),
            (resource.RLIMIT_FSIZE, 100 * MB),
        ):
            resource.setrlimit(kind, (most, most))

    paths = [write(tmp_path / name, make()) for name, make in BOMBS.items()]
    (scratch := tmp_path / "scratch").mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch), "OPENBLAS_NUM_THREADS": "1"}
    lines = subprocess.check_output(
        [sys.executable, "-c", READ, *paths], env=environment, preexec_fn=cap, text=True
    )
    assert [line.partition(": ")[0] for line in lines.splitlines() if "limit" in line] == list(
        map(str, paths)
    )
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("source", ["db3-mavros", "tlog-px4"])
def test_no_temporary_file_outlives_a_process_that_is_stopped(tmp_path, source):
    WRITERS[source](tmp_path / "plain", 0.2)
    path = write(tmp_path / "held", zstd.compress((tmp_path / "plain").read_bytes()))
    (scratch := tmp_path / "scratch").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", READ, path], env={**os.environ, "TMPDIR": str(scratch)}, **pipes
    ) as child:
        assert child.stdout.readline() == b"\n"
        child.send_signal(signal.SIGTERM)
        assert child.wait() == -signal.SIGTERM
    assert not list(scratch.iterdir())


def test_a_full_temporary_folder_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("flightwatch.sources.packed._SPARE_DISK_BYTES", 1 << 60)
    with pytest.raises(SourceError, match="set TMPDIR"):
        samples_of(write(tmp_path / "a.gz", gzip.compress(b"time,baro\n" + b"1,2\n" * MB)))


def test_a_bag_of_other_topics_says_so(tmp_path):
    messages = [
        (time, "/camera/pose", *rest) for time, topic, *rest in ros.mavros(0.1) if topic.endswith("pose")
    ]
    ros.write_ros1(tmp_path / "a.bag", messages)
    assert "None of the bag's topics (/camera/pose)" in texts(streams_of(tmp_path / "a.bag"), "notice")[0]
