"""Find recordings, and open one of any format. The format is told from the content, never from the name."""

import contextlib
import importlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from flightwatch.config import Config, CustomField, Origin
from flightwatch.errors import SourceError
from flightwatch.sources import zips
from flightwatch.sources.files import Progress
from flightwatch.sources.mavlink.frames import holds_tlog_records
from flightwatch.sources.packed import head_of, open_log, plain_name
from flightwatch.sources.ros.parts import BagFiles, bag_at, bags_in
from flightwatch.telemetry.samples import NOTICE, Batch

_HEAD_BYTES = 1 << 16
_USUAL_SUFFIXES = (".tlog", ".ulg", ".ulge", ".bin", ".bag", ".bag.active", ".db3", ".mcap", ".fwrec")
_BAG_READER = "ros.bags:read_bag"
"""It opens its files itself. The other readers are given an open one."""
_LOCKED = {
    rb"ULogEnc": "it is an encrypted ULog; decrypt it with PX4's decrypt_ulog.py and the private key",
    rb"#ROS(BAG|RECORD) V1": "it is a ROS bag of format 1; convert it with `rosbag fix`",
    rb".{257}ustar": "it is a tar archive; unpack it, or zip its logs",
    rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18": "it is packed as 7z, rar or lz4; unpack it",
    rb"PK\x03\x04": "it is a zip file within a packed file; unpack it",
}
"""What is a log, or may hold some, and cannot be read as it is."""
_NO_LOG_IN_ZIP = "it is a zip file or a workbook with no recording in it; save a workbook as CSV"


class NotARecording(SourceError):
    """Nothing in it says that it was meant as one."""


@dataclass(frozen=True)
class Format:
    name: str
    matches: Callable[[bytes], object]
    """Takes the start of a file."""
    reader: str
    """`module:function`, imported only when needed: start-up time counts."""
    origin: Origin | None = None
    """Under which name the config file gives its custom fields."""


def _starts(pattern: bytes) -> Callable[[bytes], object]:
    return lambda head: re.match(pattern, head, re.DOTALL)


def _is_table(head: bytes) -> bool:
    from flightwatch.sources.table.header import has_time_column

    return has_time_column(head)


_ROS2_BAG = Format(
    "ROS 2 bag", _starts(rb"\x89MCAP0\r\n|SQLite format 3\0.*CREATE TABLE topics"), _BAG_READER, "ros"
)
_FORMATS = (
    Format("ULog", _starts(rb"ULog\x01\x12\x35"), "px4.ulog:read_ulog", "ulog"),
    Format("ROS 1 bag", _starts(rb"#ROSBAG V2\.0\n"), _BAG_READER, "ros"),
    _ROS2_BAG,
    Format("flightwatch recording", _starts(rb"flightwatch recording "), "recorded:read_recorded"),
    Format("DataFlash", _starts(rb"\xa3\x95\x80"), "dataflash.binary:read_binary_dataflash", "dataflash"),
    Format("tlog", holds_tlog_records, "mavlink.tlog:read_tlog", "mavlink"),
    Format(
        "DataFlash",
        _starts(rb".*?\xa3\x95\x80.{86}\xa3\x95\x80"),
        "dataflash.binary:read_binary_dataflash",
        "dataflash",
    ),
    Format(
        "DataFlash text",
        _starts(rb".{0,4096}?\bFMT, ?\d+, ?\d+, ?\w+,"),
        "dataflash.text:read_text_dataflash",
        "dataflash",
    ),
    Format("CSV", _is_table, "table.reader:read_csv"),
)


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str


@dataclass
class Found:
    recordings: list[Path] = field(default_factory=list)
    """With whatever was meant as one, so that reading it says what is wrong."""
    skipped: list[Skipped] = field(default_factory=list)
    """The other files of the folders."""


def search(paths: Iterable[Path]) -> Found:
    """Each file as it is given, and every recording in each folder or zip file. A ROS 2 bag is one."""
    found = Found()
    for path in paths:
        count = len(found.recordings)
        if _is_folder(path):
            _search_within(path, found, set())
        if len(found.recordings) == count:  # reading an empty folder reports it, and the others go on
            found.skipped = [skipped for skipped in found.skipped if skipped.path != path]
            found.recordings.append(path)
    return found


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    return search(paths).recordings


def _is_folder(path: Path) -> bool:
    try:
        return zips.is_folder(path)
    except (OSError, SourceError):
        return False


def _search(folder: Path, found: Found, visited: set[str]) -> None:
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    try:
        entries = zips.entries(folder)
        bags = bags_in(folder, entries)
    except (OSError, SourceError):
        found.recordings.append(folder)
        return
    in_bags = {file for bag in bags for file in bag.files}
    found.recordings += [bag.path for bag in bags]
    for entry in entries:
        if entry in in_bags or entry.name.startswith(("._", "__MACOSX", ".DS_Store")):  # macOS's own
            continue
        if entry.name.startswith("."):
            found.skipped.append(Skipped(entry, "it is hidden"))
        elif _is_folder(entry):
            _search_within(entry, found, visited)
        elif reason := _why_no_recording(entry):
            found.skipped.append(Skipped(entry, reason))
        else:
            found.recordings.append(entry)


def _search_within(folder: Path, found: Found, visited: set[str]) -> None:
    """A zip file with one log stands for that log. One with none, such as a workbook, is one skipped file."""
    recordings, skipped = len(found.recordings), len(found.skipped)
    _search(folder, found, visited)
    if folder.is_file() and len(found.recordings) == recordings:
        found.skipped[skipped:] = [Skipped(folder, _NO_LOG_IN_ZIP)]
    elif folder.is_file() and len(found.recordings) == recordings + 1:
        found.recordings[recordings] = folder


def _why_no_recording(path: Path) -> str | None:
    try:
        _format_of_file(path)
    except NotARecording as error:
        return None if plain_name(path.name).endswith(_USUAL_SUFFIXES) else str(error)
    except (OSError, SourceError):
        pass
    return None


def _format_of_file(path: Path) -> Format:
    if os.path.exists(path) and not path.is_file():  # noqa: PTH110 (it never raises)
        raise NotARecording("it is not a regular file")
    head = head_of(path, _HEAD_BYTES)
    if not head:
        raise NotARecording("the file is empty")
    for pattern, reason in _LOCKED.items():
        if _starts(pattern)(head):
            raise SourceError(reason)
    for candidate in _FORMATS:
        if candidate.matches(head):
            return candidate
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise NotARecording("it is UTF-16 text; save it as UTF-8")
    raise NotARecording("it is not a tlog, ULog, DataFlash log, ROS bag, or CSV file with a time column")


def _identify(path: Path) -> tuple[Format, BagFiles]:
    """With its files: one, unless it is a ROS 2 bag."""
    if bag := bag_at(path):
        return _ROS2_BAG, bag
    if not zips.is_folder(path):
        return _format_of_file(path), BagFiles(path, [[path]])
    inside = Found()
    _search(path, inside, set())
    if len(inside.recordings) == 1 and path.is_file():
        return _identify(inside.recordings[0])
    if inside.recordings:
        raise SourceError(
            f"it is a {'zip file of several' if path.is_file() else 'folder'}; name one recording in it"
        )
    raise SourceError(_NO_LOG_IN_ZIP if path.is_file() else "this folder holds no recording")


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror or error}") from error
    except SourceError as error:
        raise SourceError(f"{path}: {error}") from error


def format_of(path: Path) -> Format:
    with _naming(path):
        return _identify(path)[0]


def size_of(path: Path) -> int:
    """The bytes that a recording takes as it is stored, or 0 if it cannot be opened."""
    try:
        files = _identify(path)[1].files
        places = [(file, zips.locate(file)) for file in files]
        return sum(at[0].files[at[1]].compress_size if at else file.stat().st_size for file, at in places)
    except (OSError, SourceError):
        return 0


def read_recording(path: Path, config: Config, progress: Progress | None = None) -> Iterator[Batch]:
    """Gives at least one sample, or raises a SourceError that starts with the path."""
    notices: list[str] = []
    with _naming(path), contextlib.ExitStack() as stack:
        found, files = _identify(path)
        module, function = found.reader.split(":")
        read = getattr(importlib.import_module(f"flightwatch.sources.{module}"), function)
        opened = files if found.reader == _BAG_READER else stack.enter_context(open_log(files.path, notices))
        expected = [custom for custom in config.custom_fields if custom.origin == found.origin]
        yield from _with_notices(read(opened, config, progress or (lambda fraction: None)), expected, notices)


def _with_notices(
    batches: Iterable[Batch], expected: list[CustomField], notices: list[str]
) -> Iterator[Batch]:
    """A slip in the config file must not pass for a channel that is watched and well."""
    last = None
    for batch in batches:
        if batch.samples:
            last = (batch.vehicle, batch.samples[-1][0])
            if expected:
                names = {name for _, name, _ in batch.samples}
                expected = [custom for custom in expected if custom.stream not in names]
        yield batch
    notices += [f"{f.stream} is not read: the recording has no {f.message}.{f.path}" for f in expected]
    if last and notices:
        yield Batch(last[0], [(last[1], NOTICE, (text,)) for text in notices])
